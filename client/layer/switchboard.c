#include "layer/switchboard.h"

#include <string.h>

static const struct {
    const char *program, *theirs, *ours;
} twins[] = {
    {"darktable", "bilat", "locallaplacian"},   {"darktable", "demosaic", "demosaic_ppg"},
    {"darktable", "finalscale", "resize"},      {"OpenCV", "GaussianBlur", "gaussian"},
    {"OpenCV", "bilateralFilter", "bilateral"}, {"OpenCV", "fastNlMeansDenoising", "nlmeans"},
    {"GEGL", "gaussian-blur", "gaussian"},      {"GEGL", "bilateral-filter", "bilateral"},
};

const char *switchboard_rule_name(const char *module)
{
    for (size_t i = 0; i < sizeof twins / sizeof *twins; i++)
        if (strcmp(twins[i].theirs, module) == 0)
            return twins[i].ours;
    return module;
}

const char *switchboard_module_name(const char *program, const char *rule)
{
    for (size_t i = 0; i < sizeof twins / sizeof *twins; i++)
        if (strcmp(twins[i].program, program) == 0 && strcmp(twins[i].ours, rule) == 0)
            return twins[i].theirs;
    return rule;
}
