/* Stand-ins for the kernels of a file that did not build: real kernels of the driver's, which are never launched. */
#pragma once

#include "layer/layer.h"

/* False if the driver cannot build even an empty kernel. */
bool stand_in_make(cl_program failed, cl_device_id device, const char *file);
void stand_in_forget(cl_program failed);

/* The program to ask in place of this one: itself, unless it has a stand-in. */
cl_program stand_in_for(cl_program program);
cl_kernel stand_in_create_kernel(cl_program stand_in, cl_int *status);

/* One of these files that has a stand-in on the device, or NULL. */
const char *stand_in_among(const char *const *files, cl_device_id device);

/* The file that a kernel of this name stands in for, or NULL for an ordinary kernel. */
const char *stand_in_file(const char *kernel);
