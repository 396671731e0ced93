#include "model/names.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

enum {
    LONGEST_NAME = 64,
    FAR = LONGEST_NAME,
};

typedef struct {
    char text[LONGEST_NAME + 1];
    size_t length;
} folded_name;

static folded_name fold(const char *name)
{
    folded_name folded = {0};
    size_t length = strlen(name);
    if (length > 3 && g_ascii_strcasecmp(name + length - 3, ".cl") == 0)
        length -= 3;
    for (size_t i = 0; i < length && folded.length < LONGEST_NAME; i++)
        if (g_ascii_isalnum(name[i]))
            folded.text[folded.length++] = g_ascii_tolower(name[i]);
    return folded;
}

/* Levenshtein's. */
static size_t edit_distance(const folded_name *a, const folded_name *b)
{
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= LONGEST_NAME; j++)
        row[j] = j;
    for (size_t i = 0; i < a->length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b->length; j++) {
            size_t replaced = diagonal + (a->text[i] != b->text[j]), added = MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, added);
        }
    }
    return row[b->length];
}

/* 0 for the same name, FAR for one not worth suggesting. */
static size_t distance(const folded_name *typed, const char *name)
{
    folded_name known = fold(name ? name : "");
    if (known.length == 0)
        return FAR;
    size_t edits = edit_distance(typed, &known);
    if (edits <= MAX(known.length, 3) / 3)
        return edits;
    return typed->length >= 3 && strstr(known.text, typed->text) ? MIN(edits, 3) : FAR;
}

static size_t distance_to_module(const folded_name *typed, const json_object *module)
{
    size_t by_name = distance(typed, json_string(module, "name", NULL));
    size_t nearest = distance(typed, json_string(module, "title", NULL));
    json_object *aliases = json_member(module, "aliases", json_type_array);
    for (size_t i = 0; i < json_length(aliases); i++) {
        size_t by_alias = distance(typed, json_object_get_string(json_object_array_get_idx(aliases, i)));
        nearest = MIN(nearest, by_alias);
    }
    return MIN(2 * by_name, 2 * nearest + 1); /* a module's own name goes before another's alias */
}

int names_find_module(const json_object *modules, const char *typed, json_object **module, failure *why)
{
    *module = json_object_object_get(modules, typed);
    if (*module)
        return 0;

    folded_name folded = fold(typed);
    size_t least = FAR;
    const char *nearest = NULL;
    json_object_object_foreach (modules, name, candidate) {
        size_t away = distance_to_module(&folded, candidate);
        if (away < least) {
            least = away;
            nearest = name;
        }
    }
    if (!nearest)
        return fail(why, ERROR_UNKNOWN_MODULE, "unknown module '%.64s'; `gpuctl modules` lists them", typed);
    if (least > 1)
        return fail(why, ERROR_UNKNOWN_MODULE, "unknown module '%.64s'; did you mean '%s'?", typed, nearest);
    *module = json_object_object_get(modules, nearest);
    return 0;
}

json_object *names_parse_foreign(const char *typed)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\A([\\w.+-]{1,71}):([\\w-]{1,71})\\z", typed, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 3 || !g_str_is_ascii(typed) || g_ascii_strcasecmp(parts[2], "all") == 0)
        return NULL;
    json_object *declaration = json_object_new_object();
    json_set_string(declaration, "program", parts[1]);
    json_set_string(declaration, "name", parts[2]);
    return declaration;
}

int names_find_device(const json_object *devices, const char *typed, failure *why)
{
    g_autoptr(GString) matches = g_string_new(NULL), all = g_string_new(NULL);
    int found = -1, count = 0;
    for (size_t i = 0; i < json_length(devices); i++) {
        json_object *device = json_object_array_get_idx(devices, i);
        const char *id = json_string(device, "id", "");
        if (g_ascii_strcasecmp(id, typed) == 0)
            return (int)i;
        g_string_append_printf(all, "%s%s", i ? ", " : "", id);
        if (strcasestr(id, typed) || strcasestr(json_string(device, "name", ""), typed)) {
            g_string_append_printf(matches, "%s%s", count++ ? ", " : "", id);
            found = (int)i;
        }
    }
    if (count == 0)
        return fail(why, ERROR_UNKNOWN_DEVICE, "unknown device '%.64s'; the devices are: %s", typed, all->str);
    if (count == 1)
        return found;
    fail(why, ERROR_UNKNOWN_DEVICE, "'%.64s' fits several devices; name one of: %s", typed, matches->str);
    return -ENOTUNIQ;
}
