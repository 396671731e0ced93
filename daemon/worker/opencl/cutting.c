#include "worker/opencl/cutting.h"

enum {
    /* Where margins cost next to nothing, tiles are smaller still: on a GPU so that more of the transfers overlap, and
     * on the processor so that the planes stay in its cache. */
    LIGHT_GPU_TILE_PIXELS = 1 << 21,
    LIGHT_PROCESSOR_TILE_PIXELS = 1 << 20,
};

cutting cutting_new(const offload *state, const gpc_plan *plan, const bool *stored, const pass *sink, gpc_rect area)
{
    cutting self = {state, sink, demand_new(plan, stored), g_array_new(false, false, sizeof area)};
    cutting_put_back(&self, area);
    return self;
}

void cutting_clear(cutting *self)
{
    demand_clear(&self->survey);
    g_array_unref(self->left);
}

void cutting_put_back(cutting *self, gpc_rect area)
{
    g_array_append_val(self->left, area);
}

int64_t cutting_cost(cutting *self, gpc_rect area)
{
    demand_trace(&self->survey, self->sink, area);
    return demand_cost(&self->survey) + rect_area(area);
}

static bool is_over_limit(const cutting *self, gpc_rect area)
{
    return MAX(rect_width(area), rect_height(area)) > self->survey.plan->tile_limit;
}

/* Gives the first half: the top one, whose rows stay whole, unless margins make the left one clearly cheaper. */
static gpc_rect halve(cutting *self, gpc_rect area)
{
    gpc_rect top = area, left = area;
    top.y1 -= rect_height(area) / 2;
    left.x1 -= rect_width(area) / 2;
    if (is_over_limit(self, area))
        return rect_height(area) > self->survey.plan->tile_limit ? top : left;
    return cutting_cost(self, left) * 21 < cutting_cost(self, top) * 20 || rect_height(area) == 1 ? left : top;
}

/* The share of the cost that `half` has; 1 if the tile is too small to cut. */
static double share_of(cutting *self, gpc_rect half, gpc_rect area)
{
    double half_cost = (double)cutting_cost(self, half), cost = (double)cutting_cost(self, area);
    return rect_area(area) > 1 && cost > MIN_TILE_PIXELS ? half_cost / cost : 1;
}

/* Where margins are most of a tile, halving it doubles the work and saves little memory. */
static const double USEFUL_HALF = 0.9;

bool cutting_can_shrink(cutting *self, gpc_rect area)
{
    return share_of(self, halve(self, area), area) < USEFUL_HALF;
}

static bool is_too_large(cutting *self, gpc_rect half, gpc_rect area)
{
    const offload *state = self->state;
    double share = share_of(self, half, area);
    int64_t cost = cutting_cost(self, area), pixels = demand_largest(&self->survey, area);
    const double free_half = 0.525;
    double cheap_half = device_may_be_slow() ? 0.75 : 0.6; /* it needs short turns more than little work */
    return (share < free_half &&
            pixels > (device.is_processor ? LIGHT_PROCESSOR_TILE_PIXELS : LIGHT_GPU_TILE_PIXELS)) ||
           (share < cheap_half && pixels > state->tile_pixels) ||
           (share < USEFUL_HALF && state->failed_cost > 0 && cost * 4 > state->failed_cost * 3);
}

gpc_rect cutting_next(cutting *self)
{
    gpc_rect area = g_array_index(self->left, gpc_rect, self->left->len - 1);
    g_array_set_size(self->left, self->left->len - 1);
    for (;;) {
        gpc_rect first = halve(self, area);
        if (!is_over_limit(self, area) && !is_too_large(self, first, area))
            return area;
        cutting_put_back(self, first.y1 < area.y1 ? (gpc_rect){area.x0, first.y1, area.x1, area.y1}
                                                  : (gpc_rect){first.x1, area.y0, area.x1, area.y1});
        area = first;
    }
}
