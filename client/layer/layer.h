/* The OpenCL loader layer behind `gpuctl run`. It lives in other people's programs, which may have loaded libOpenCL at
 * any time and call it from any thread. So it starts no thread, handles no signal, and exports nothing else. */
#pragma once

#include <CL/cl_layer.h>
#include <glib.h>
#include <stdbool.h>

/* What lies below this layer, and what the layer puts in its place. */
extern cl_icd_dispatch driver, layer;

/* Each fills in its part of `layer`. */
void intercept_launches(void);
void intercept_builds(void);
void intercept_transfers(void);

/* The layer's names are interned, so they last and compare by address. */
const char *device_name(cl_device_id device);
const char *kernel_name(cl_kernel kernel);
cl_device_id queue_device(cl_command_queue queue);
