/* The commands of one tile, from its upload to its last check. All calls need the device's turn. */
#pragma once

#include "worker/opencl/offload.h"

typedef struct sequence sequence;

/* Work for the host while the device is busy. It must announce nothing, or a kernel's crash would be misplaced. */
typedef struct {
    int (*run)(void *context);
    void *context;
} side_work;

/* `pattern` is as for tile_begin(). `share` is the tile's part of the job. */
sequence *sequence_new(const tile *pattern, offload *state, double share);

/* No command of the tile's may be queued any more. */
void sequence_free(sequence *self);

const tile *sequence_tile(const sequence *self);

/* The steps, in their order. The first and the third announce nothing. */
int sequence_send(sequence *self);
int sequence_compute(sequence *self, side_work meanwhile);
int sequence_collect(sequence *self);
int sequence_judge(sequence *self);

/* Whether sequence_collect() has found something for sequence_judge() to examine. */
bool sequence_is_suspect(const sequence *self);

/* The longest that the device kept us waiting. */
double sequence_busiest_ms(const sequence *self);
