#include "worker/opencl/offload.h"

#include <errno.h>

#include "worker/native.h"
#include "worker/opencl/cutting.h"
#include "worker/opencl/sequence.h"

enum {
    /* Enough work-items to fill a large GPU, and short enough turns for the other tasks. A processor gets half,
     * and one that may be slow a quarter. */
    GPU_TILE_PIXELS = 1 << 22,
    FIRST_BATCH_PIXELS = 1 << 24, /* a second or two of the heaviest passes on a slow device */
    SLOW_TILE_MS = 2000,          /* well short of what the broker takes for a hang */
};

/* While the device computes one tile, the host collects the one before and sends the one after. */
enum {
    BEHIND,
    CURRENT,
    AHEAD,
    PLACES
};

/* A sink on its way through the device. */
typedef struct {
    offload *state;
    tile pattern; /* what its tiles have in common */
    cutting cuts;
    sequence *open[PLACES];
    int64_t pixels, pixels_done;
    bool is_second_try; /* of the same tile, after the pool has made room */
} sweep;

offload offload_new(int64_t user, check_level checks)
{
    return (offload){.user = user,
                     .checks = checks,
                     .purse = spot_purse_new(),
                     .batch_pixels = FIRST_BATCH_PIXELS,
                     .tile_pixels = GPU_TILE_PIXELS >> (device.is_processor + device_may_be_slow())};
}

void offload_clear(offload *self)
{
    g_rand_free(self->purse.random);
}

check_scope check_scope_begin(offload *state)
{
    device.is_checking = true;
    return (check_scope){state, g_get_monotonic_time()};
}

void check_scope_end(const check_scope *scope)
{
    device.is_checking = false;
    scope->state->check_ms += (double)(g_get_monotonic_time() - scope->start) / 1000;
}

static int open_next(sweep *self, int place)
{
    tile next = self->pattern;
    next.area = cutting_next(&self->cuts);
    self->open[place] = sequence_new(&next, self->state, (double)rect_area(next.area) / (double)self->pixels);
    return sequence_send(self->open[place]);
}

/* Nothing stays open from one turn to the next, so the turn is kept only while nobody else asks for it. */
static int serve_other_tiles(void *context)
{
    sweep *self = context;
    bool goes_on = !cutting_is_done(&self->cuts) && !self->state->one_tile_only && !device_is_wanted();
    int r = goes_on ? open_next(self, AHEAD) : 0;
    return r == 0 && self->open[BEHIND] ? sequence_collect(self->open[BEHIND]) : r;
}

/* New spots might miss what the old ones had found, so a suspect tile is checked whole the next time. */
static void reopen_later(sweep *self, int place, bool suspect)
{
    if (suspect && self->state->checks == CHECK_SPOTS)
        self->state->checks = CHECK_EVERYTHING;
    cutting_put_back(&self->cuts, sequence_tile(self->open[place])->area);
    sequence_free(g_steal_pointer(&self->open[place]));
}

static int close_behind(sweep *self)
{
    gpc_plan *plan = self->pattern.plan;
    int r = sequence_judge(self->open[BEHIND]);
    if (r < 0)
        return r;
    const tile *judged = sequence_tile(self->open[BEHIND]);
    if (judged->doubts->client) {
        reopen_later(self, BEHIND, true);
        return 0;
    }
    if (judged->doubts->undecided) { /* nobody is to blame, but the pixels to trust are the native ones */
        device_announce("native", pass_module(plan, judged->sink));
        if ((r = native_run_part(plan, judged->sink, judged->area, false)) < 0)
            return r;
    }
    self->state->tiles++;
    self->is_second_try = false;
    self->pixels_done += rect_area(judged->area);
    task_progress(plan->work,
                  plan->progress_from + plan->progress_share * (double)self->pixels_done / (double)self->pixels);
    sequence_free(g_steal_pointer(&self->open[BEHIND]));
    return 0;
}

static int advance(sweep *self)
{
    sequence *current = self->open[CURRENT];
    int r = sequence_compute(current, (side_work){serve_other_tiles, self});
    const tile *computed = sequence_tile(current);
    if (sequence_busiest_ms(current) > SLOW_TILE_MS)
        self->state->tile_pixels = MAX(MIN_TILE_PIXELS, demand_largest(&computed->wanted, computed->area) / 2);
    if (r < 0 || (self->open[BEHIND] && (r = close_behind(self)) < 0))
        return r;
    self->open[BEHIND] = current;
    self->open[CURRENT] = g_steal_pointer(&self->open[AHEAD]);
    return 0;
}

static const gpc_module *first_on_device(const tile *pattern)
{
    int index = 0;
    while (!pattern->on_device[index])
        index++;
    return pass_module(pattern->plan, plan_pass(pattern->plan, index));
}

static int run_tiles(sweep *self)
{
    device_announce("transfer", first_on_device(&self->pattern));
    int r = open_next(self, CURRENT);
    while (r == 0 && self->open[CURRENT])
        r = advance(self);
    if (r < 0)
        return r;
    device_announce("transfer", device_announced());
    return (r = sequence_collect(self->open[BEHIND])) < 0 || (r = device_finish()) < 0 ? r : close_behind(self);
}

/* After memory ran out, with `open` tiles of which the first was `area`. False if nothing is left to try. */
static bool make_room(sweep *self, int open, gpc_rect area)
{
    offload *state = self->state;
    bool was_alone = open <= 1;
    state->one_tile_only = true;
    /* What the pool holds at a failure can swing up and down, so it might promise room for ever. */
    self->is_second_try = pool_make_room() && was_alone && !self->is_second_try;
    if (was_alone && !self->is_second_try) {
        if (!cutting_can_shrink(&self->cuts, area))
            return false;
        state->failed_cost = cutting_cost(&self->cuts, area);
    }
    device_forgive();
    return true;
}

static int take_turn(sweep *self)
{
    task *work = self->pattern.plan->work;
    task_give_way(work);
    DEVICE_TURN(work);
    int r = task_check_cancelled(work);
    if (r < 0 || (r = run_tiles(self)) == 0)
        return r;

    device_announce("transfer", device_announced());
    device_drain(); /* queued transfers name memory of the tiles' */
    int open = 0;
    gpc_rect first = {0};
    for (int place = PLACES - 1; place >= 0; place--) {
        if (!self->open[place])
            continue;
        open++;
        first = sequence_tile(self->open[place])->area;
        reopen_later(self, place, sequence_is_suspect(self->open[place]));
    }
    bool from_compiler = json_string(work->reply, "log", NULL); /* smaller tiles would not help it */
    return r == -ENOMEM && !from_compiler && open > 0 && make_room(self, open, first) ? 0 : r;
}

int offload_run_sink(gpc_plan *plan, const pass *sink, gpc_rect area, void *context)
{
    offload *state = context;
    g_autofree bool *stored = passes_stored(plan), *on_device = g_new(bool, plan_pass_count(plan));
    AUTO_DEMAND traced = demand_new(plan, stored);
    demand_trace(&traced, sink, area);

    bool has_device_work = false;
    for (int index = 0; index < plan_pass_count(plan); index++) {
        const pass *each = plan_pass(plan, index);
        on_device[index] =
            each->kernel && !each->native_only &&
            (!state->on_device || json_object_get_boolean(json_object_array_get_idx(state->on_device, each->node)));
        /* Unpacking alone is no reason for a trip there and back. */
        has_device_work |=
            on_device[index] && (each == sink || (each->image < 0 && !rect_is_empty(traced.windows[index])));
    }
    if (!has_device_work)
        return native_run_sink(plan, sink, area, NULL);

    sweep self = {
        .state = state,
        .pattern = {.plan = plan, .sink = sink, .on_device = on_device, .stored = stored, .user = state->user},
        .cuts = cutting_new(state, plan, stored, sink, area),
        .pixels = rect_area(area)};
    int r = 0;
    while (r == 0 && !cutting_is_done(&self.cuts))
        r = take_turn(&self);
    cutting_clear(&self.cuts);
    return r;
}
