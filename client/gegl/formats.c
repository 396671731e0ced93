#include "gegl/formats.h"

#include <glib.h>

static const Babl *floats(const char *model, const Babl *space)
{
    g_autofree char *name = g_strconcat(model, " float", NULL);
    return babl_format_with_space(name, space);
}

formats formats_choose(const json_object *module, const Babl *source, int result_channels)
{
    const char *name = json_string(module, "name", "");
    const Babl *own = source ? babl_format_get_space(source) : NULL, *working = babl_space("Rec2020");
    bool alpha = !source || babl_format_has_alpha(source);
    const char *linear = alpha ? "RGBA" : "RGB", *encoded = alpha ? "R'G'B'A" : "R'G'B'";
    formats chosen = {floats(linear, working), floats(linear, working), floats(linear, own)};

    if (g_str_equal(json_string(module, "takes", ""), "mosaic")) { /* a sensor's numbers have no curve to undo */
        chosen.read = floats(source && babl_get_model_flags(source) & BABL_MODEL_FLAG_LINEAR ? "Y" : "Y'", own);
        chosen.written = result_channels == 1 ? chosen.read : floats("RGB", working);
        chosen.stored = result_channels == 1 ? chosen.read : floats("RGB", own);
    } else if (g_str_equal(name, "colorin")) {
        chosen.read = floats(encoded, own);
    } else if (g_str_equal(name, "colorout")) {
        chosen.written = chosen.stored = floats(encoded, own);
    }
    return chosen;
}
