/* GEGL: a module is an operation. Nothing is refused: its way back from a failed kernel frees the previous operation's
 * result while that is still needed. Instead each node of a disabled operation gets its own "use-opencl" property
 * turned off, whenever the node is connected or changed. */
#include <glib-object.h>
#include <string.h>

#include "layer/link.h"

#define LIBRARY "libgegl-0.4.so.0"
#define TURNED_OFF "gpucompute-turned-off"

/* Operations share a few libraries and export nothing, so only a kernel's name tells which one launched it.
 * kernel_noise is missing because two operations have a kernel of that name. */
static const char *const operations[][2] = {
    {"bilateral_filter", "bilateral-filter"},
    {"c2g", "c2g"},
    {"calc_block_color", "pixelize"},
    {"cl_alien_map", "alien-map"},
    {"cl_color_exchange", "color-exchange"},
    {"cl_contrast_curve", "contrast-curve"},
    {"cl_copy_weigthed_blend", "weighted-blend"},
    {"cl_noise_hsv", "noise-hsv"},
    {"cl_noise_hurl", "noise-hurl"},
    {"cl_posterize", "posterize"},
    {"cl_red_eye_removal", "red-eye-removal"},
    {"cl_stretch_contrast", "stretch-contrast"},
    {"cl_texturize_canvas", "texturize-canvas"},
    {"cl_weighted_blend", "weighted-blend"},
    {"fir_", "gaussian-blur"},
    {"gegl_brightness_contrast", "brightness-contrast"},
    {"gegl_color_temperature", "color-temperature"},
    {"gegl_hue_chroma", "hue-chroma"},
    {"gegl_invert_linear", "invert-linear"},
    {"gegl_mono_mixer", "mono-mixer"},
    {"gegl_opacity", "opacity"},
    {"gegl_threshold", "threshold"},
    {"gegl_value_invert", "value-invert"},
    {"gegl_video_degradation", "video-degradation"},
    {"global_min_max_reduce", "stretch-contrast"},
    {"init_stretch", "stretch-contrast"},
    {"kernel_blur_", "box-blur"},
    {"kernel_checkerboard", "checkerboard"},
    {"kernel_exposure", "exposure"},
    {"kernel_levels", "levels"},
    {"kernel_oilify", "oilify"},
    {"kernel_pixelize", "pixelize"},
    {"knl_edgelaplace", "edge-laplace"},
    {"motion_blur_linear", "motion-blur-linear"},
    {"noise_reduction_cl", "noise-reduction"},
    {"pre_edgelaplace", "edge-laplace"},
    {"shadows_highlights", "shadows-highlights"},
    {"snn_mean", "snn-mean"},
    {"svg_src_over", "src-over"},
    {"transfer", "noise-reduction"},
    {"two_stages_local_min_max_reduce", "stretch-contrast"},
    {"vignette_cl", "vignette"},
};

static struct {
    GType (*node_type)(void);
    GObject *(*parent_of)(GObject *node);
    const char *(*operation_of)(GObject *node);
    cl_device_id (*device)(void);
    void (*constructed)(GObject *node);
} gegl;

static bool owns(const Dl_info *code, const char **module)
{
    *module = NULL;
    return g_str_has_prefix(code_file(code), "libgegl-") || strstr(code->dli_fname, "/gegl-0.");
}

/* Conversions between pixel formats, FORMAT_to_FORMAT, are no operation's. */
static const char *module_of_kernel(const char *kernel)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (g_str_has_prefix(kernel, operations[i][0]))
            return g_intern_static_string(operations[i][1]);
    return strstr(kernel, "_to_") ? NULL : kernel;
}

static char *find_objection(G_GNUC_UNUSED cl_device_id device)
{
    return code_symbol(LIBRARY, "gegl_node_get_type") ? NULL : g_strdup("only the 0.4 series has been tested");
}

/* "" for a mere graph. */
static const char *module_of(GObject *node)
{
    const char *name = gegl.operation_of(node), *colon = name ? strchr(name, ':') : NULL;
    return g_intern_string(colon ? colon + 1 : "");
}

static bool has_kernels(const char *module)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (g_str_equal(operations[i][1], module))
            return true;
    return false;
}

/* An operation such as gaussian-blur does its work in child nodes. */
static bool is_disabled(GObject *node)
{
    for (; node; node = gegl.parent_of(node)) {
        caller who = {&gegl_host, module_of(node), gegl.device()};
        if (!*who.module || !link_is_disabled(who.module, device_name(who.device)))
            continue;
        if (has_kernels(who.module))
            link_note_run(NOTE_REFUSED, &who, 0,
                          "it was kept off the device; whether it was then computed does not show");
        return true;
    }
    return false;
}

/* A node that the program itself keeps off OpenCL stays so. */
static void on_invalidated(GObject *node)
{
    gboolean is_on, is_to_be_off = is_disabled(node);
    g_object_get(node, "use-opencl", &is_on, NULL);
    if (is_to_be_off ? is_on : g_object_get_data(node, TURNED_OFF) != NULL) {
        g_object_set_data(node, TURNED_OFF, is_to_be_off ? node : NULL);
        g_object_set(node, "use-opencl", !is_to_be_off, NULL);
    }
}

/* A handler for the whole class will not do, since a node emits the signal even while it is finalised. */
static void on_constructed(GObject *node)
{
    gegl.constructed(node);
    g_signal_connect(node, "invalidated", G_CALLBACK(on_invalidated), NULL);
}

/* GEGL builds its conversions as soon as it has opened a device. */
static void watch_nodes(void)
{
    static atomic_flag is_done = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_done))
        return;
    gegl.node_type = code_symbol(LIBRARY, "gegl_node_get_type");
    gegl.parent_of = code_symbol(LIBRARY, "gegl_node_get_parent");
    gegl.operation_of = code_symbol(LIBRARY, "gegl_node_get_operation");
    gegl.device = code_symbol(LIBRARY, "gegl_cl_get_device");
    if (!gegl.node_type || !gegl.parent_of || !gegl.operation_of || !gegl.device)
        return;
    GObjectClass *nodes = g_type_class_ref(gegl.node_type());
    gegl.constructed = nodes->constructed;
    nodes->constructed = on_constructed;
}

const host gegl_host = {
    .name = "GEGL",
    .refusal = REFUSE_NOTHING,
    .owns = owns,
    .module_of_kernel = module_of_kernel,
    .find_objection = find_objection,
    .is_tested = has_kernels,
    .before_build = watch_nodes,
};
