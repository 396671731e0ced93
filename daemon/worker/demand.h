/* Which part of every plane a part of a sink needs. Tiles, margins and checks all come from this. */
#pragma once

#include "worker/plan.h"

/* A window lies on the canvas from top to bottom, but may overhang it on the left and right. */
typedef struct {
    const gpc_plan *plan;
    const bool *given; /* by pass: its planes are at hand, so nothing before it is needed for them */
    gpc_rect *needs;   /* by plane: the window that is read; empty if none is */
    gpc_rect *windows; /* by pass: the window of all its planes; empty if it does not run */
} demand;

/* With `given` NULL, everything is traced back to the images. */
demand demand_new(const gpc_plan *plan, const bool *given);
void demand_clear(demand *self);
#define AUTO_DEMAND CLEANUP(demand_clear) demand

void demand_trace(demand *self, const pass *sink, gpc_rect area);

/* What a pass computes: its window on the canvas. The overhang is filled from that. */
static inline gpc_rect demand_area(const demand *self, int index)
{
    return rect_overlap(self->windows[index], pass_canvas(plan_pass(self->plan, index)));
}

/* Samples that the passes write: a measure of work. */
int64_t demand_cost(const demand *self);

/* Pixels in the largest plane, `area` of the sink included. */
int64_t demand_largest(const demand *self, gpc_rect area);

/* How many times wider and taller than the sink its largest plane is: 4 behind a resize to a quarter, and usually 1. */
void demand_shrink(const demand *self, const pass *sink, int *across, int *down);

/* The widest margin, both sides together, that any pass computes around a pixel in the middle of `area`. It is in the
 * sink's pixels. Leaves `self` traced for that pixel. */
void demand_halo(demand *self, const pass *sink, gpc_rect area, int *halo_x, int *halo_y);

/* A flag by pass, set for those that are stored. Release it with g_free(). */
bool *passes_stored(const gpc_plan *plan);

/* Likewise, set for all but one. */
bool *passes_other_than(const gpc_plan *plan, int index);

static inline int64_t reach_centre(gpc_reach reach, int64_t position)
{
    if (reach.denominator == 0)
        return position;
    int64_t scaled = position * reach.numerator;
    return (scaled >= 0 ? scaled : scaled - reach.denominator + 1) / reach.denominator;
}

/* The first position that `position` reads, and the one after the last. */
static inline int64_t reach_start(gpc_reach reach, int64_t position)
{
    return reach_centre(reach, position) - reach.before;
}

static inline int64_t reach_end(gpc_reach reach, int64_t position)
{
    return reach_centre(reach, position) + reach.after + 1;
}
