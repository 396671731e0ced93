/* The search, on the device, for values that are not finite. One NaN can vanish in the next module or in packing to
 * integers, and still leave a wrong pixel. */
#pragma once

#include "worker/opencl/tile.h"

GArray *scans_new(void);

/* Queues scans of the planes that leave the span of the pass `index`, its last. */
int scans_add_span(GArray *scans, const tile *of, int index, const bool *leaving);

/* Once the device has finished them: examines all that led to such values, and empties `scans`. With `distrusted`, it
 * checks the scans themselves. */
int scans_conclude(GArray *scans, bool distrusted);
