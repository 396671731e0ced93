/* The calling convention of kernels on a device: both the entry point's text and the arguments that match it. */
#pragma once

#include "worker/opencl/pool.h"
#include "worker/rect.h"

typedef struct {
    block *memory;
    gpc_rect window;  /* what the memory holds, with tight rows */
    gpc_rect content; /* the part that gets values; the rest is the slack that native code wants */
} device_plane;

static inline size_t window_bytes(gpc_rect window)
{
    return (size_t)rect_area(window) * sizeof(float);
}

typedef struct {
    const gpc_module *module;
    const gpc_kernel *kernel;
    const void *uniforms;
    gpc_rect area;
    int inputs, outputs;
    device_plane in[GPC_MAX_PLANES], out[GPC_MAX_PLANES];
    device_plane pixels; /* for unpack and pack: interleaved pixels, with tight rows of `pixel_stride` bytes */
    int pixel_stride;
} launch;

typedef struct {
    const device_plane *plane; /* NULL for a plain value */
    int output;                /* its index among the bound outputs, or -1 */
    size_t size;
    union {
        cl_mem memory;
        cl_int4 numbers;
        unsigned char uniforms[GPC_MAX_UNIFORMS];
    } value;
} launch_argument;

enum {
    MAX_LAUNCH_ARGUMENTS = 4 * GPC_MAX_PLANES + 4
};

/* False for unpack and pack where the host does their work. */
bool launch_is_possible(const gpc_module *module, const gpc_kernel *kernel);

char *launch_entry_name(const gpc_module *module, const gpc_kernel *kernel);
void launch_write_entry_point(GString *source, const gpc_module *module, const gpc_kernel *kernel);

/* Returns how many there are. */
int launch_arguments(const launch *self, launch_argument arguments[MAX_LAUNCH_ARGUMENTS]);
void launch_sizes(const launch *self, size_t global[2], size_t group[2]);

/* Needs the device's turn, and the module's program loaded. */
int launch_enqueue(const launch *self);
