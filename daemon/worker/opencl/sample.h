/* A part of a tile that is computed again natively. What it needs of the device's intermediates comes down right after
 * the kernels that use them, so the device never waits for it. */
#pragma once

#include "worker/opencl/compare.h"

enum {
    SAMPLE_END_TO_END = -1, /* the sink, from the images */
    SAMPLE_LAST_PASSES = -2 /* the sink, from the images and from the inputs of the passes that it reads */
};

typedef struct {
    int subject; /* one of the above, or the index of a single pass, from the device's own inputs to it */
    gpc_rect rect;

    pass sink;
    bool *given;
    demand wanted;
    gpc_view *sources; /* by plane */
    gpc_view got[GPC_MAX_PLANES];
    mismatch found;
} sample;

sample *sample_new(const tile *of, int subject, gpc_rect rect);
void sample_free(sample *self);

/* The time that it takes, in samples that `cpu` computes meanwhile. */
double sample_cost(const sample *self, const tile *of);
double sample_least_cost(const tile *of);

/* Right after the pass `index` has been queued. */
int sample_follow(sample *self, const tile *of, int index);

/* Once the tile is complete. It needs nothing from the device, so several may run at once, and it fails as
 * native_compute() does. */
int sample_compare(sample *self, const tile *of);
