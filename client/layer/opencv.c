/* OpenCV: a module is the function of namespace cv that the program called. It makes its kernels anew for each call,
 * and falls back in silence if that fails, whereas it would report a refused launch on the program's stdout. */
#include <stdlib.h>
#include <string.h>

#include "layer/caller.h"

#define TESTED_LIBRARY "libopencv_core.so.406"

/* _ZN2cv12GaussianBlurE... is cv::GaussianBlur(), whereas a method or an inner namespace has a further name before the
 * E. Functions whose names end in an underscore are OpenCV's own. */
static const char *function_in(const char *symbol)
{
    if (!symbol || !g_str_has_prefix(symbol, "_ZN2cv"))
        return NULL;
    char *start;
    size_t length = strtoul(symbol + strlen("_ZN2cv"), &start, 10);
    if (length == 0 || length >= strlen(start) || start[length] != 'E' || start[length - 1] == '_')
        return NULL;
    g_autofree char *name = g_strndup(start, length);
    return g_intern_string(name);
}

static bool owns(const Dl_info *code, const char **module)
{
    bool is_opencv = g_str_has_prefix(code_file(code), "libopencv_");
    *module = is_opencv ? function_in(code->dli_sname) : NULL;
    return is_opencv;
}

static char *find_objection(G_GNUC_UNUSED cl_device_id device)
{
    if (!code_symbol(TESTED_LIBRARY, "cvAlloc"))
        return g_strdup("its fallback has been tested in release 4.6 only");
    return g_getenv("OPENCV_OPENCL_RAISE_ERROR")
               ? g_strdup("OPENCV_OPENCL_RAISE_ERROR is set, which can make a refusal an exception")
               : NULL;
}

/* Each function has a fallback of its own making. */
static bool is_tested(const char *module)
{
    static const char *const functions[] = {
        "GaussianBlur",    "Laplacian", "Sobel", "addWeighted", "bilateralFilter",      "blur",      "boxFilter",
        "cvtColor",        "dilate",    "erode", "filter2D",    "fastNlMeansDenoising", "flip",      "medianBlur",
        "pyrDown",         "pyrUp",     "remap", "resize",      "sepFilter2D",          "threshold", "warpAffine",
        "warpPerspective", NULL};
    return g_strv_contains(functions, module);
}

const host opencv_host = {
    .name = "OpenCV",
    .refusal = REFUSE_KERNEL,
    .owns = owns,
    .outermost_counts = true,
    .module_of_kernel = module_named_as_kernel,
    .find_objection = find_objection,
    .is_tested = is_tested,
};
