/* What the worker and a compiled kernel agree on. Kernels themselves are written against "dialect.h". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "gpucompute/types.cl"

enum {
    GPC_MAX_UNIFORMS = 192, /* bytes; with the planes, this fills the 1024 bytes of arguments that OpenCL promises */
    GPC_ROW_SLACK = 64,     /* floats after the end of a row that native code may read and write */
};

/* The part of a plane that is in memory. Canvas position (x, y) is data[rows[y - window.y0] + x], which is aligned to
 * 64 bytes where x is a multiple of 16. The window may overhang the canvas on the left and right. */
typedef struct {
    float *data;
    const int *rows;
    gpc_rect window;
} gpc_view;

/* A client's interleaved pixels, for the kernels that unpack and pack them. */
typedef struct {
    unsigned char *data; /* canvas position (x0, y0) */
    size_t stride;
    int x0, y0;
    bool bypass_cache; /* too large to be found in the cache again */
    bool *suspect;     /* unless NULL, packing sets it where it meets a value that is not finite, or nearly so */
} gpc_pixels;

/* The client's pixels that will be unpacked next. Packing fetches them, since memory can read while it writes. */
typedef struct {
    uintptr_t origin; /* the address for canvas position (0, 0) of what is packed, or 0 */
    size_t stride, pixel_size;
} gpc_upcoming;

typedef struct {
    gpc_view in[GPC_MAX_PLANES], out[GPC_MAX_PLANES];
    gpc_pixels pixels;
    gpc_upcoming upcoming;
} gpc_planes;

typedef struct {
    const char *name;
    int inputs, outputs;
    const char *uniforms_type;
    size_t uniforms_size;
    void (*native)(const gpc_planes *k, const void *uniforms, gpc_rect area);
} gpc_kernel;

/* The kernels that every module has. */
typedef struct {
    const gpc_kernel *unpack, *pack, *extend, *scan;
} gpc_plumbing;
