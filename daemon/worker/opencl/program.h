/* Each module's OpenCL program. Every call needs the device's turn. */
#pragma once

#include "worker/opencl/device.h"

typedef struct {
    cl_kernel handle;
    size_t group[2]; /* one fixed shape, since some drivers compile again for each */
    bool has_run;
} device_kernel;

/* Makes the module's kernels ready, from the cache if it can. `cached` may be NULL. */
int program_load(task *work, const gpc_module *module, bool *cached);
const device_kernel *program_kernel(const gpc_module *module, const gpc_kernel *kernel);

/* True the first time. */
bool program_note_launch(const gpc_module *module, const gpc_kernel *kernel);

/* Drops a program that is under suspicion. With `from_cache`, the next load compiles it afresh. */
void program_discard(const gpc_module *module, bool from_cache);

/* The source as the driver gets it. */
char *program_source(const gpc_module *module);

/* Builds and runs a trivial kernel. */
int program_ping(task *work);
