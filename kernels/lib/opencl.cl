/* The OpenCL side of the dialect that dialect.h describes. The worker defines GPC_RUN, the pixels of a row that one
 * work-item computes, and appends an entry point for each kernel. */

#include "gpucompute/types.cl"

/* OpenCL C 1.1 has no `static`, and a plain `inline` fails to link on some drivers. */
#if __OPENCL_C_VERSION__ >= 120
#define FUNCTION static __attribute__((always_inline, unused))
#else
#define FUNCTION __attribute__((always_inline))
#endif

#define PLANES const gpc_planes *k
#define GLOBAL __global
#define UNROLLED_FOR _Pragma("unroll") for

#define bits_of as_int
#define float_of as_float
#define opaque(value) (value)
#define absolute fabs
#define rounded_down floor
#define square_root sqrt

/* These mirror gpucompute/kernel.h. */
typedef struct {
    __global float *data;
    gpc_rect window;
} gpc_view;

typedef struct {
    __global unsigned char *data;
    int stride, x0, y0;
} gpc_pixels;

typedef struct {
    gpc_view in[GPC_MAX_PLANES], out[GPC_MAX_PLANES];
    gpc_pixels pixels;
} gpc_planes;

/* On a device, a window's rows follow each other with no gap. */
#define GPC_ROW(view, y) (((y) - (view).window.y0) * ((view).window.x1 - (view).window.x0) - (view).window.x0)

#define GPC_BIND(view, buffer, bounds)      \
    (view).data = (__global float *)buffer; \
    (view).window.x0 = (bounds).x;          \
    (view).window.y0 = (bounds).y;          \
    (view).window.x1 = (bounds).z;          \
    (view).window.y1 = (bounds).w

#define GPC_BIND_PIXELS(view, buffer, at)           \
    (view).data = (__global unsigned char *)buffer; \
    (view).x0 = (at).x;                             \
    (view).y0 = (at).y;                             \
    (view).stride = (at).z

#define PIXELS const int first, const int count
#if GPC_RUN == 1
#define EACH_PIXEL UNROLLED_FOR (int x = first, once = 0; once < 1; once++)
#define OWN(array) (array)[0]
#else
#pragma clang diagnostic ignored "-Wpass-failed"
#define EACH_PIXEL _Pragma("clang loop vectorize(assume_safety)") for (int x = first; x < first + count; x++)
#define OWN(array) (array)[x - first]
#endif

#define LOOPING_KERNEL(name, inputs, outputs, type) FUNCTION void name##_run(PLANES, const type u, PIXELS, const int y)
#define KERNEL(name, inputs, outputs, type)                                     \
    FUNCTION void name##_pixel(PLANES, const type u, const int x, const int y); \
    LOOPING_KERNEL(name, inputs, outputs, type)                                 \
    {                                                                           \
        EACH_PIXEL                                                              \
            name##_pixel(k, u, x, y);                                           \
    }                                                                           \
    FUNCTION void name##_pixel(PLANES, const type u, const int x, const int y)
#define SCHEDULED_KERNEL KERNEL
