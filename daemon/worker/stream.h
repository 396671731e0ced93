/* The way of one thread, or of a team, through a tile.
 *
 * All passes move down the tile together, a few rows at a step, each as far ahead of the sink as its readers need. A
 * plane is a ring of just the rows that are still to be read, so nothing is computed twice down a tile, the working set
 * does not grow with its height, and a chain makes one trip through main memory. */
#pragma once

#include "worker/demand.h"
#include "worker/native.h"

typedef struct stream stream;

/* With a `team` of more than one, that many threads share each step. */
stream *stream_new(const native_run *run, int halo_y, int team);
void stream_free(stream *self);

/* 0, -ENOMEM or -ECANCELED. */
int stream_tile(stream *self, gpc_rect tile);

/* Adds to each node's entry a number in proportion to the time that its passes took. */
void stream_add_times(const stream *self, double *shares);
