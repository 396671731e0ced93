/* GEGL: a module is an operation. They share a few libraries and export nothing, so only its kernels tell one. */
#include "layer/caller.h"

#define LIBRARY "libgegl-0.4.so.0"

/* The operations whose fallback has been tested, by their kernels. */
static const char *const operations[][2] = {
    {"bilateral_filter", "bilateral-filter"},
    {"fir_hor_blur", "gaussian-blur"},
    {"fir_ver_blur", "gaussian-blur"},
    {"gegl_brightness_contrast", "brightness-contrast"},
    {"gegl_color_temperature", "color-temperature"},
    {"gegl_hue_chroma", "hue-chroma"},
    {"gegl_invert_linear", "invert-linear"},
    {"gegl_mono_mixer", "mono-mixer"},
    {"gegl_value_invert", "value-invert"},
    {"kernel_blur_hor", "box-blur"},
    {"kernel_blur_ver", "box-blur"},
    {"kernel_exposure_rgb", "exposure"},
    {"kernel_exposure_rgba", "exposure"},
    {"kernel_exposure_y", "exposure"},
    {"kernel_exposure_ya", "exposure"},
    {"kernel_levels", "levels"},
    {"motion_blur_linear", "motion-blur-linear"},
    {"noise_reduction_cl", "noise-reduction"},
    {"snn_mean", "snn-mean"},
    {"transfer", "noise-reduction"},
    {"vignette_cl", "vignette"},
};

static bool owns(const Dl_info *code, const char **module)
{
    *module = NULL;
    return g_str_has_prefix(code_file(code), "libgegl-") || g_str_has_prefix(code_file(code), "gegl-common");
}

static const char *module_of_kernel(const char *kernel)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (g_str_equal(operations[i][0], kernel))
            return g_intern_static_string(operations[i][1]);
    return kernel;
}

static char *find_objection(G_GNUC_UNUSED cl_device_id device)
{
    if (!code_symbol(LIBRARY, "gegl_get_version"))
        return g_strdup("its fallback has been tested in the 0.4 series only");
    const char *debug = g_getenv("G_DEBUG");
    return debug && strstr(debug, "fatal") ? g_strdup("G_DEBUG makes its warning about a refused kernel fatal") : NULL;
}

static bool is_tested(const char *module)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (g_str_equal(operations[i][1], module))
            return true;
    return false;
}

const host gegl_host = {
    .name = "GEGL",
    .refusal = REFUSE_KERNEL,
    .owns = owns,
    .module_of_kernel = module_of_kernel,
    .find_objection = find_objection,
    .is_tested = is_tested,
};
