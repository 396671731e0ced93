/* How a large job makes way for a much smaller one: it stands still, but only for so long. docs/limits.md repeats the
 * figures. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False for a job so small that it takes one processor, and gains nothing from having them all. */
bool turn_concerns(double pixels);
bool turn_goes_before(double pixels, double other_pixels);

/* A zeroed one has its whole allowance. Times are in microseconds. */
typedef struct {
    int64_t spent, updated;
    bool stands;
} patience;

/* Call whenever `asked` may have changed, and at the latest after the time that this returns: for how long the job is
 * to stand still from `now`, or 0. */
int64_t turn_stand_still(patience *self, int64_t now, bool asked);
