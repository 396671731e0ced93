#include "worker/execute.h"

#include <string.h>

#include "worker/demand.h"

enum {
    MAX_KEPT_GIB = 8
};

void extend_views(const gpc_plumbing *plumbing, const gpc_view *views, int count, int canvas_width, int y0, int y1)
{
    gpc_rect area = overhang_area(views->window, canvas_width);
    area.y0 = y0;
    area.y1 = y1;
    for (int first = 0; first < count && !rect_is_empty(area); first += plumbing->extend->outputs) {
        gpc_overhang overhang = {canvas_width, MIN(count - first, plumbing->extend->outputs)};
        gpc_planes planes;
        memcpy(planes.out, views + first, overhang.planes * sizeof *views);
        plumbing->extend->native(&planes, &overhang, area);
    }
}

static int check_image(gpc_plan *plan, const image *source, gpc_rect needed)
{
    failure *why = &plan->work->why;
    if (!source->data)
        return fail(why, ERROR_INVALID_JOB, "the image '%s' has no buffer", source->name);
    if (rect_contains(source->rect, needed))
        return 0;
    if (plan->analysing)
        return plan_fail(plan, ERROR_MISSING_STATISTICS,
                         "it needs statistics of the whole picture, and the image '%s' is only a tile; analyse the "
                         "picture or a preview once, and pass the statistics with each tile",
                         source->name);
    return fail(why, ERROR_MISSING_MARGIN,
                "the image '%s' lacks its margin: it covers %dx%d at %d,%d, and this output needs %dx%d at %d,%d",
                source->name, rect_width(source->rect), rect_height(source->rect), source->rect.x0, source->rect.y0,
                rect_width(needed), rect_height(needed), needed.x0, needed.y0);
}

/* Before anything is computed, so that a refusal costs neither time nor memory. */
static int reserve(gpc_plan *plan, const pass *sink, gpc_rect window)
{
    plan->kept_bytes +=
        (view_bytes(window) - view_bytes(views_at(plan->stored, sink->first_plane)->window)) * sink->outputs;
    if (plan->kept_bytes >> 30 >= MAX_KEPT_GIB)
        return fail(&plan->work->why, ERROR_LIMIT_EXCEEDED,
                    "%s: the job would hold over %d GiB of whole planes; split it",
                    pass_module(plan, sink)->program->name, MAX_KEPT_GIB);
    return 0;
}

static int store(gpc_plan *plan, const pass *sink, gpc_rect window)
{
    gpc_view *views = views_at(plan->stored, sink->first_plane);
    for (int i = 0; i < sink->outputs; i++) {
        view_free(&views[i]);
        views[i] = view_new(window);
        if (!views[i].data)
            return fail(&plan->work->why, ERROR_OUT_OF_MEMORY, "%s: no memory for planes of %dx%d",
                        pass_module(plan, sink)->program->name, rect_width(window), rect_height(window));
    }
    int r = plan->run(plan, sink, rect_overlap(window, pass_canvas(sink)), plan->run_context);
    if (r == 0)
        extend_views(pass_module(plan, sink)->plumbing, views, sink->outputs, sink->width, window.y0, window.y1);
    return r;
}

static bool must_store(const gpc_plan *plan, const pass *candidate, gpc_rect window)
{
    return !candidate->kernel && candidate->inputs > 0 && !rect_is_empty(window) &&
           !rect_contains(views_at(plan->stored, candidate->first_plane)->window, window);
}

int execute_last_pass(gpc_plan *plan, gpc_rect area)
{
    int last = plan_pass_count(plan) - 1, stages = 1, r = 0;
    const pass *sink = plan_pass(plan, last);
    AUTO_DEMAND whole = demand_new(plan, NULL);
    demand_trace(&whole, sink, area);
    for (int index = 0; r == 0 && index < last; index++) {
        const pass *earlier = plan_pass(plan, index);
        if (must_store(plan, earlier, whole.windows[index])) {
            stages++;
            r = reserve(plan, earlier, whole.windows[index]);
        } else if (earlier->image >= 0 && !rect_is_empty(whole.windows[index])) {
            r = check_image(plan, plan_image(plan, earlier->image), demand_area(&whole, index));
        }
    }
    if (r == 0 && !sink->kernel)
        r = reserve(plan, sink, area);

    /* An analysis does not know how much comes after it, so it takes a part of what is left. */
    plan->progress_share = (1 - plan->progress_from) * (plan->analysing ? 0.3 : 1) / stages;
    for (int index = 0; r == 0 && index <= last; index++) {
        const pass *stage = plan_pass(plan, index);
        if (index == last)
            r = sink->kernel ? plan->run(plan, sink, area, plan->run_context) : store(plan, sink, area);
        else if (must_store(plan, stage, whole.windows[index]))
            r = store(plan, stage, whole.windows[index]);
        else
            continue;
        plan->progress_from += plan->progress_share;
    }
    return r;
}
