#include "lib/info.h"

#include <string.h>

const gpc_info *gpc_info_get(const gpc_info *info, const char *key)
{
    return key ? info_from_json(json_object_object_get(info_to_json(info), key)) : info;
}

size_t gpc_info_length(const gpc_info *list)
{
    return json_length(info_to_json(list));
}

const gpc_info *gpc_info_at(const gpc_info *list, size_t index)
{
    return index < gpc_info_length(list) ? info_from_json(json_object_array_get_idx(info_to_json(list), index)) : NULL;
}

static json_object *value_of_type(const gpc_info *info, const char *key, json_type type)
{
    json_object *value = info_to_json(gpc_info_get(info, key));
    return json_object_is_type(value, type) ? value : NULL;
}

const char *gpc_info_text(const gpc_info *info, const char *key)
{
    return json_object_get_string(value_of_type(info, key, json_type_string));
}

double gpc_info_number(const gpc_info *info, const char *key)
{
    json_object *real = value_of_type(info, key, json_type_double);
    return json_object_get_double(real ? real : value_of_type(info, key, json_type_int));
}

bool gpc_info_flag(const gpc_info *info, const char *key)
{
    return json_object_get_boolean(value_of_type(info, key, json_type_boolean));
}

char *gpc_info_json(const gpc_info *info)
{
    /* json-c prints into a buffer in the object, and another thread may be reading the same tree. */
    AUTO_JSON *copy = NULL;
    if (info && json_object_deep_copy(info_to_json(info), &copy, NULL) < 0)
        return NULL;
    const char *text = json_object_to_json_string_ext(copy, JSON_C_TO_STRING_NOSLASHESCAPE);
    return text ? strdup(text) : NULL;
}

void gpc_info_free(gpc_info *info)
{
    json_object_put(info_to_json(info));
}
