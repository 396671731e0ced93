#include "worker/opencl/sequence.h"

#include "worker/execute.h"
#include "worker/opencl/evidence.h"
#include "worker/opencl/examine.h"
#include "worker/opencl/ferry.h"
#include "worker/opencl/handover.h"
#include "worker/opencl/inspection.h"
#include "worker/opencl/program.h"
#include "worker/opencl/scan.h"

/* A batch is what is queued between two signs of life, and two looks at `cancel`. */
enum {
    MOST_BATCH_PASSES = 64,
    QUICK_BATCH_MS = 100,
};

struct sequence {
    tile tile;
    offload *state;
    inspection inspection;
    GArray *scans;
    bool *leaving;
    int *last_readers; /* by plane */

    side_work meanwhile; /* until it has run */
    int side_work_node;
    int queued; /* passes, all of one node */
    int64_t queued_pixels;
    bool compiling; /* some drivers do so at a kernel's first launch */
    double busiest_ms;
};

static int *find_last_readers(const tile *current)
{
    int *last_readers = g_new0(int, plan_plane_count(current->plan));
    for (int index = 0; index < plan_pass_count(current->plan); index++)
        for (int i = 0; tile_runs_on_device(current, index) && i < plan_pass(current->plan, index)->inputs; i++)
            last_readers[plan_pass(current->plan, index)->reads[i].plane.id] = index;
    return last_readers;
}

sequence *sequence_new(const tile *pattern, offload *state, double share)
{
    sequence *self = g_new(sequence, 1);
    *self = (sequence){.tile = *pattern, .state = state, .scans = scans_new()};
    self->tile.copies_images = !device.shares_memory || state->checks != CHECK_SPOTS;
    tile_begin(&self->tile);
    self->leaving = planes_leaving_spans(&self->tile);
    self->last_readers = find_last_readers(&self->tile);
    inspection_begin(&self->inspection, &self->tile, state, share);
    return self;
}

void sequence_free(sequence *self)
{
    inspection_clear(&self->inspection);
    tile_clear(&self->tile);
    g_array_unref(self->scans);
    g_free(self->leaving);
    g_free(self->last_readers);
    g_free(self);
}

const tile *sequence_tile(const sequence *self)
{
    return &self->tile;
}

static int run_side_work(sequence *self)
{
    side_work due = self->meanwhile;
    self->meanwhile.run = NULL;
    int r = due.run ? device_flush(device.queue) : 0;
    return r == 0 && due.run ? due.run(due.context) : r;
}

static bool batch_is_full(const sequence *self)
{
    return device_may_be_slow() || self->queued == MOST_BATCH_PASSES ||
           self->queued_pixels >= self->state->batch_pixels;
}

/* Waits for the device, and charges its time to the node of `latest`. */
static int settle(sequence *self, const pass *latest)
{
    int r = latest->node == self->side_work_node ? run_side_work(self) : 0;
    if (r < 0 || (r = device_finish()) < 0)
        return r;
    device_times spent = device_take_times();
    plan_node(self->tile.plan, latest->node)->ms += spent.work_ms;
    self->state->check_ms += spent.check_ms;
    self->busiest_ms = MAX(self->busiest_ms, self->compiling ? 0 : spent.work_ms);
    if (self->queued_pixels >= self->state->batch_pixels && spent.work_ms < QUICK_BATCH_MS)
        self->state->batch_pixels *= 2;
    self->queued_pixels = self->queued = 0;
    self->compiling = false;
    if (self->scans->len > 0) {
        CHECK_SCOPE(self->state);
        r = scans_conclude(self->scans, self->inspection.level == CHECK_EVERYTHING);
    }
    return r < 0 ? r : task_check_cancelled(self->tile.plan->work);
}

static int bind_planes(tile *current, int index, launch *call)
{
    const pass *running = plan_pass(current->plan, index);
    int r = 0;
    for (; r == 0 && call->inputs < running->inputs; call->inputs++) {
        int plane = running->reads[call->inputs].plane.id;
        r = current->planes[plane].memory ? 0 : tile_provide(current, plane);
        call->in[call->inputs] = current->planes[plane];
    }
    for (; r == 0 && call->outputs < running->outputs; call->outputs++) {
        r = tile_place(current, running->first_plane + call->outputs, current->wanted.windows[index]);
        call->out[call->outputs] = current->planes[running->first_plane + call->outputs];
    }
    return r;
}

static int start(sequence *self, const launch *call)
{
    self->compiling |= program_note_launch(call->module, call->kernel);
    return launch_enqueue(call);
}

static int extend(sequence *self, const launch *made, int canvas_width)
{
    launch call = {made->module, made->module->plumbing->extend,
                   .area = overhang_area(made->out->content, canvas_width)};
    int r = 0;
    for (int first = 0; r == 0 && first < made->outputs && !rect_is_empty(call.area); first += call.outputs) {
        gpc_overhang overhang = {canvas_width, MIN(made->outputs - first, call.kernel->outputs)};
        call.uniforms = &overhang;
        for (call.outputs = 0; call.outputs < overhang.planes; call.outputs++)
            call.out[call.outputs] = made->out[first + call.outputs];
        r = start(self, &call);
    }
    return r;
}

/* Announces the pass and binds its planes. */
static int prepare(sequence *self, int index, gpc_rect area, launch *call)
{
    tile *current = &self->tile;
    const pass *running = plan_pass(current->plan, index);
    *call = (launch){pass_module(current->plan, running), running->kernel, running->uniforms, .area = area};
    int r = program_load(current->plan->work, call->module, NULL);
    if (r < 0)
        return r;
    if (self->queued++ == 0)
        device_announce("kernel", call->module);
    self->queued_pixels += rect_area(area);
    return bind_planes(current, index, call);
}

static int enqueue_pass(sequence *self, int index, launch *call)
{
    tile *current = &self->tile;
    const pass *running = plan_pass(current->plan, index);
    int r = prepare(self, index, demand_area(&current->wanted, index), call);
    if (r == 0 && running->image >= 0 && device.shares_memory)
        return handover_unpack(current, index);
    if (r == 0 && running->image >= 0)
        r = ferry_bind(current, running->image, call);
    return r < 0 || (r = start(self, call)) < 0 ? r : extend(self, call, running->width);
}

static int record_if_wrong(sequence *self, int index, const launch *call)
{
    const tile *current = &self->tile;
    g_autofree bool *given = passes_other_than(current->plan, index);
    pass sink = pass_collecting_outputs(current->plan, index);
    g_autoptr(GArray) expected = views_new(0);
    mismatch found = {0};
    int r = compare_planes(current, given, &sink, call->area, &found, expected);
    self->state->recorded = mismatch_exists(&found);
    return r == 0 && self->state->recorded ? evidence_save_launch(call, views_at(expected, 0)) : r;
}

/* The next pass on the device; the sink, if it packs there, is the last. NULL if there is none. */
static const pass *pass_after(const tile *current, int index)
{
    while (++index < plan_pass_count(current->plan))
        if (tile_runs_on_device(current, index))
            return plan_pass(current->plan, index);
    return tile_packs_on_device(current) ? current->sink : NULL;
}

/* The host scans what it packs, and floats on their way out; the self-test tries the device's scan all the same. */
static bool needs_scan(const sequence *self, const pass *last, const pass *next)
{
    const tile *current = &self->tile;
    bool host_scans = next == current->sink && last->node == next->node &&
                      (device.shares_memory || current->images[next->image].sample >= GPC_SAMPLE_F16);
    return last->image < 0 && (!next || next->span != last->span) &&
           (self->inspection.level == CHECK_EVERYTHING || (self->inspection.level == CHECK_SPOTS && !host_scans));
}

static void release_if_spent(sequence *self, int plane, int index)
{
    if (!self->leaving[plane] && self->last_readers[plane] <= index)
        pool_give_back(&self->tile.planes[plane].memory);
}

static int run_pass(sequence *self, int index)
{
    tile *current = &self->tile;
    const pass *running = plan_pass(current->plan, index), *next = pass_after(current, index);
    launch call;
    int r = enqueue_pass(self, index, &call);
    if (r < 0 || (r = inspection_follow(&self->inspection, index)) < 0)
        return r;
    if (needs_scan(self, running, next)) {
        CHECK_SCOPE(self->state);
        if ((r = scans_add_span(self->scans, current, index, self->leaving)) < 0)
            return r;
    }

    /* Only one module's kernels are ever queued, so a crash has one suspect. It answers for the transfers too. */
    bool records = self->inspection.level == CHECK_TO_RECORD && !self->state->recorded &&
                   (running->image < 0 || !device.shares_memory);
    if (!next || next->node != running->node || records || batch_is_full(self))
        if ((r = settle(self, running)) < 0 || (records && (r = record_if_wrong(self, index, &call)) < 0))
            return r;

    for (int i = 0; i < running->inputs; i++)
        release_if_spent(self, running->reads[i].plane.id, index);
    for (int i = 0; i < running->outputs; i++)
        release_if_spent(self, running->first_plane + i, index);
    return 0;
}

static int run_sink(sequence *self)
{
    tile *current = &self->tile;
    gpc_plan *plan = current->plan;
    const pass *sink = current->sink;
    if (!tile_packs_on_device(current))
        return tile_compute_natively(current, sink, current->area,
                                     sink->kernel ? NULL : views_at(plan->stored, sink->first_plane));
    launch call;
    int r = prepare(self, plan_pass_count(plan) - 1, current->area, &call);
    if (r == 0 && device.shares_memory)
        return (r = settle(self, sink)) < 0 ? r : handover_pack(current, &self->inspection.not_finite);
    if (r < 0 || (r = ferry_bind(current, sink->image, &call)) < 0 || (r = start(self, &call)) < 0 ||
        (r = settle(self, sink)) < 0)
        return r;
    return ferry_recall(current);
}

/* Side work hides best behind the node that has taken the device longest so far. */
static int slowest_node(const tile *current)
{
    int slowest = -1;
    for (int index = 0; index < plan_pass_count(current->plan); index++) {
        int each = plan_pass(current->plan, index)->node;
        if (tile_runs_on_device(current, index) &&
            (slowest < 0 || plan_node(current->plan, each)->ms > plan_node(current->plan, slowest)->ms))
            slowest = each;
    }
    return slowest;
}

int sequence_send(sequence *self)
{
    return ferry_send(&self->tile);
}

int sequence_compute(sequence *self, side_work meanwhile)
{
    self->meanwhile = meanwhile;
    self->side_work_node = slowest_node(&self->tile);
    int r = 0;
    for (int index = 0; r == 0 && index < plan_pass_count(self->tile.plan); index++)
        if (tile_runs_on_device(&self->tile, index))
            r = run_pass(self, index);
    if (r < 0 || (r = run_sink(self)) < 0 || !self->meanwhile.run)
        return r;
    device_announce("transfer", device_announced());
    return run_side_work(self);
}

int sequence_collect(sequence *self)
{
    int r = ferry_deliver(&self->tile, &self->inspection.not_finite);
    return r < 0 ? r : inspection_compare_if_brief(&self->inspection);
}

int sequence_judge(sequence *self)
{
    return inspection_judge(&self->inspection);
}

bool sequence_is_suspect(const sequence *self)
{
    return inspection_is_suspect(&self->inspection);
}

double sequence_busiest_ms(const sequence *self)
{
    return self->busiest_ms;
}
