#include "model/load.h"

#include <glib.h>
#include <math.h>

#include "model/extent.h"

static double area_of(const json_object *image)
{
    return (double)json_integer(image, "width", 0) * (double)json_integer(image, "height", 0);
}

double load_pixels(const json_object *job)
{
    json_object *output = json_member(job, "output", json_type_object);
    bool is_tile = json_object_object_get(output, "x") || json_object_object_get(output, "y");
    double written = area_of(output), read = is_tile ? 0 : area_of(json_member(job, "input", json_type_object));
    return fmax(fmax(written, read), 1);
}

static double bytes_of(const json_object *image, double most_pixels)
{
    return fmin(area_of(image), most_pixels) * (double)extent_pixel_bytes(json_string(image, "format", ""));
}

static uint32_t half_octave(double value)
{
    return isfinite(value) ? (uint32_t)lround(2 * log2(1 + fabs(value))) : 0;
}

/* Small tiles cost a job more than its pixels do, and so does the analysis of more pixels than it works on. */
static uint32_t manner_of(const json_object *job, double pixels, bool analyses)
{
    double analysed = analyses && !json_object_object_get(job, "statistics")
                          ? area_of(json_member(job, "input", json_type_object))
                          : 0;
    return load_mix(load_mix(0, half_octave(fmax((double)json_integer(job, "tile", 0), 0))),
                    half_octave(fmax(analysed / pixels - 1, 0)));
}

void load_begin(load *self, const json_object *job, bool analyses)
{
    self->pixels = load_pixels(job);
    double bytes = bytes_of(json_member(job, "input", json_type_object), self->pixels) +
                   bytes_of(json_member(job, "output", json_type_object), self->pixels);
    self->depth = (int)lround(fmax(bytes / self->pixels, 1));
    self->count = 0;
    self->manner = manner_of(job, self->pixels, analyses);
}

uint32_t load_mix(uint32_t hash, uint32_t more)
{
    hash = (hash ^ more) * UINT32_C(0x9e3779b1);
    return hash ^ hash >> 15;
}

/* The worker refuses what is malformed, so here anything goes. */
static const char *value_of(char **settings, const json_object *parameter)
{
    const char *name = json_string(parameter, "name", "");
    for (size_t length = strlen(name); *settings; settings++) {
        const char *rest = g_ascii_strncasecmp(*settings, name, length) == 0 ? *settings + length : "";
        rest += strspn(rest, " ");
        if (*rest == '=')
            return rest + 1 + strspn(rest + 1, " ");
    }
    return json_string(parameter, "default", "");
}

load_node load_weigh(const json_object *module, const char *parameters, double scale)
{
    load_node weighed = {
        .module = load_mix(g_str_hash(json_string(module, "name", "")), g_str_hash(json_string(module, "hash", "")))};
    g_autofree char *lower = g_ascii_strdown(parameters, -1);
    g_auto(GStrv) settings = g_strsplit(lower, ",", -1);
    for (char **setting = settings; *setting; setting++)
        g_strstrip(*setting);

    json_object *declared = json_member(module, "parameters", json_type_array);
    for (size_t i = 0; i < json_length(declared); i++) {
        json_object *parameter = json_object_array_get_idx(declared, i);
        const char *type = json_string(parameter, "type", "");
        if (g_str_equal(type, "choice"))
            weighed.weight = load_mix(weighed.weight, g_str_hash(value_of(settings, parameter)));
        else if (g_str_equal(type, "pixels") || g_str_equal(type, "integer"))
            weighed.weight = load_mix(weighed.weight, half_octave(g_ascii_strtod(value_of(settings, parameter), NULL) *
                                                                  (g_str_equal(type, "pixels") ? scale : 1)));
    }
    return weighed;
}
