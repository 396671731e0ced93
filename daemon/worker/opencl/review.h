/* The checks of one tile's result: its samples, and the examination of whatever they or the scan find. */
#pragma once

#include "worker/opencl/offload.h"

typedef struct {
    const tile *tile;
    offload *state;
    check_level level;
    GPtrArray *samples;
    gpc_rect not_finite; /* bounds such values of the result */
} review;

/* `share` is the tile's part of the job. */
void review_begin(review *self, const tile *of, offload *state, double share);
void review_clear(review *self);

/* Right after the pass `index` has been queued. */
int review_follow(review *self, int index);

/* Once the sink is complete. It announces nothing, and needs nothing from the device. */
int review_compare(review *self);
bool review_is_suspect(const review *self);

/* Fails the task with wrong-pixels if an examination bears a suspicion out. */
int review_judge(review *self);
