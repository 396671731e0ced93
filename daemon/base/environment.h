/* What `gpuctl run` adds to a program's environment. No broker may inherit it: its workers would count as the program.
 */
#pragma once

#define LAYER_FILE "libgpucompute-layer.so"
/* "PID:MEMORY_FD:PIPE_FD" of `gpuctl run`. */
#define LAYER_ADDRESS_VARIABLE "GPUCOMPUTE_RUN"

/* This process's environment without those two, and with any other layers, for one free(). NULL if out of memory. */
char **environment_without_layer(void);

/* Makes that the environment. Call it before there are threads. */
void environment_drop_layer(void);
