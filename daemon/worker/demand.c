#include "worker/demand.h"

#include <string.h>

demand demand_new(const gpc_plan *plan, const bool *given)
{
    gpc_rect *rects = g_new(gpc_rect, plan_plane_count(plan) + plan_pass_count(plan));
    return (demand){plan, given, rects, rects + plan_plane_count(plan)};
}

void demand_clear(demand *self)
{
    g_free(self->needs);
}

static void add_reads(demand *self, const pass *reader, gpc_rect area)
{
    for (const gpc_read *read = reader->reads; read < reader->reads + reader->inputs; read++) {
        /* However far off the canvas a read lies, the window includes the pixels that stand in for it. */
        gpc_rect window = {
            (int)MIN(reach_start(read->x, area.x0), read->plane.width - 1),
            (int)CLAMP(reach_start(read->y, area.y0), 0, read->plane.height - 1),
            (int)MAX(reach_end(read->x, area.x1 - 1), 1),
            (int)CLAMP(reach_end(read->y, area.y1 - 1), 1, read->plane.height),
        };
        self->needs[read->plane.id] = rect_bounds(self->needs[read->plane.id], window);
    }
}

void demand_trace(demand *self, const pass *sink, gpc_rect area)
{
    const gpc_plan *plan = self->plan;
    memset(self->needs, 0, (plan_plane_count(plan) + plan_pass_count(plan)) * sizeof(gpc_rect));
    add_reads(self, sink, area);
    for (int index = plan_pass_count(plan) - 1; index >= 0; index--) {
        if (self->given && self->given[index])
            continue;
        const pass *writer = plan_pass(plan, index);
        for (int i = 0; i < writer->outputs; i++)
            self->windows[index] = rect_bounds(self->windows[index], self->needs[writer->first_plane + i]);
        if (!rect_is_empty(self->windows[index]))
            add_reads(self, writer, demand_area(self, index));
    }
}

int64_t demand_cost(const demand *self)
{
    int64_t cost = 0;
    for (int index = 0; index < plan_pass_count(self->plan); index++)
        cost += rect_area(demand_area(self, index)) * plan_pass(self->plan, index)->outputs;
    return cost;
}

int64_t demand_largest(const demand *self, gpc_rect area)
{
    int64_t largest = rect_area(area);
    for (int index = 0; index < plan_pass_count(self->plan); index++)
        largest = MAX(largest, rect_area(demand_area(self, index)));
    return largest;
}

void demand_shrink(const demand *self, const pass *sink, int *across, int *down)
{
    *across = *down = 1;
    for (int index = 0; index < plan_pass_count(self->plan); index++) {
        if (rect_is_empty(self->windows[index]))
            continue;
        *across = MAX(*across, plan_pass(self->plan, index)->width / sink->width);
        *down = MAX(*down, plan_pass(self->plan, index)->height / sink->height);
    }
}

void demand_halo(demand *self, const pass *sink, gpc_rect area, int *halo_x, int *halo_y)
{
    int x = (area.x0 + area.x1) / 2, y = (area.y0 + area.y1) / 2;
    demand_trace(self, sink, (gpc_rect){x, y, x + 1, y + 1});
    *halo_x = *halo_y = 0;
    for (int index = 0; index < plan_pass_count(self->plan); index++) {
        const pass *writer = plan_pass(self->plan, index);
        gpc_rect computed = demand_area(self, index);
        if (rect_is_empty(computed))
            continue;
        *halo_x = MAX(*halo_x, divide_up((int64_t)(rect_width(computed) - 1) * sink->width, writer->width));
        *halo_y = MAX(*halo_y, divide_up((int64_t)(rect_height(computed) - 1) * sink->height, writer->height));
    }
}

bool *passes_stored(const gpc_plan *plan)
{
    bool *stored = g_new(bool, plan_pass_count(plan));
    for (int index = 0; index < plan_pass_count(plan); index++)
        stored[index] = !plan_pass(plan, index)->kernel;
    return stored;
}

bool *passes_other_than(const gpc_plan *plan, int index)
{
    bool *others = g_new(bool, plan_pass_count(plan));
    for (int other = 0; other < plan_pass_count(plan); other++)
        others[other] = other != index;
    return others;
}
