#include "gegl/property.h"

#define FLAGS (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | GEGL_PARAM_PAD_INPUT)

typedef struct {
    const char *name, *label, *help, *initial;
    double min, max;
} declaration;

static char *property_name(const char *parameter)
{
    /* What a node, a pad, gegl's command line or this plug-in already means by the name. */
    static const char *const taken[] = {"aux",    "cache-policy", "device", "dont-cache", "gegl-operation",
                                        "id",     "input",        "name",   "operation",  "opi",
                                        "output", "passthrough",  "ref",    "use-opencl", NULL};
    g_autofree char *name = g_strdelimit(g_strdup(parameter), "_", '-');
    return g_strconcat(g_strv_contains(taken, name) ? "module-" : "", name, NULL);
}

static GParamSpec *number_property(const declaration *from, bool in_pixels)
{
    double slider_gamma = in_pixels && from->min >= 0 ? 2 : 1;
    GParamSpec *spec =
        gegl_param_spec_double(from->name, from->label, from->help, from->min, from->max,
                               g_ascii_strtod(from->initial, NULL), from->min, from->max, slider_gamma, FLAGS);
    double step = from->max - from->min > 50 ? 0.1 : 0.01;
    gegl_param_spec_double_set_steps(GEGL_PARAM_SPEC_DOUBLE(spec), step, 10 * step);
    gegl_param_spec_double_set_digits(GEGL_PARAM_SPEC_DOUBLE(spec), 3);
    if (in_pixels)
        gegl_param_spec_set_property_key(spec, "unit", "pixel-distance");
    return spec;
}

static GParamSpec *choice_property(const declaration *from, const char *type_name, json_object *choices)
{
    GEnumValue *values = g_new0(GEnumValue, json_length(choices) + 1); /* GObject keeps them */
    int initial = 0;
    for (int i = 0; i < (int)json_length(choices); i++) {
        const char *choice = json_object_get_string(json_object_array_get_idx(choices, i));
        values[i] = (GEnumValue){i, choice, choice};
        if (g_ascii_strcasecmp(choice, from->initial) == 0)
            initial = i;
    }
    g_autofree char *enum_name = g_strconcat(type_name, "+", from->name, NULL);
    return gegl_param_spec_enum(from->name, from->label, from->help, g_enum_register_static(enum_name, values), initial,
                                FLAGS);
}

GParamSpec *property_of_parameter(const char *type_name, const json_object *parameter)
{
    const char *type = json_string(parameter, "type", "");
    g_autofree char *name = property_name(json_string(parameter, "name", ""));
    g_autofree char *label = g_strdelimit(g_strdup(json_string(parameter, "name", "")), "_", ' ');
    label[0] = g_ascii_toupper(label[0]);
    declaration from = {name,
                        label,
                        json_string(parameter, "help", ""),
                        json_string(parameter, "default", ""),
                        json_number(parameter, "min", 0),
                        json_number(parameter, "max", 0)};
    if (g_str_equal(type, "choice"))
        return choice_property(&from, type_name, json_member(parameter, "choices", json_type_array));
    if (g_str_equal(type, "list") || g_str_equal(from.initial, "auto")) /* no slider can say these */
        return g_param_spec_string(name, label, from.help, from.initial, FLAGS);
    if (g_str_equal(type, "integer"))
        return gegl_param_spec_int(name, label, from.help, (int)from.min, (int)from.max,
                                   (int)g_ascii_strtod(from.initial, NULL), (int)from.min, (int)from.max, 1, FLAGS);
    return number_property(&from, g_str_equal(type, "pixels"));
}

static const GEnumValue devices[] = {{0, "auto", "auto"}, {1, "cpu", "cpu"}, {2, "opencl", "opencl"}, {0}};

GParamSpec *property_of_device(const char *type_name)
{
    g_autofree char *enum_name = g_strconcat(type_name, "+device", NULL);
    return gegl_param_spec_enum("device", "Device", "Where to run it; gpuctl's rules hold in any case",
                                g_enum_register_static(enum_name, devices), 0, FLAGS);
}

const char *property_device(const GValue *value)
{
    return devices[g_value_get_enum(value)].value_nick;
}

void property_append_setting(GString *settings, const json_object *parameter, const GValue *value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    const char *text;
    if (G_VALUE_HOLDS_STRING(value))
        text = g_value_get_string(value);
    else if (G_VALUE_HOLDS_ENUM(value))
        text = json_object_get_string(
            json_object_array_get_idx(json_member(parameter, "choices", json_type_array), g_value_get_enum(value)));
    else
        text = g_ascii_dtostr(number, sizeof number,
                              G_VALUE_HOLDS_INT(value) ? g_value_get_int(value) : g_value_get_double(value));
    if (text && *text) /* an emptied field means the default */
        g_string_append_printf(settings, "%s%s=%s", settings->len ? "," : "", json_string(parameter, "name", ""), text);
}
