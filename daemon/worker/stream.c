#include "worker/stream.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "worker/execute.h"

enum {
    WHOLE_ROW = 1 << 16,  /* paces and steps count in such parts of a row */
    ALIGNED_COLUMNS = 16, /* see gpc_view */
    MIN_WIDENED_COLUMNS = 8,
    /* Rows. Tall steps let a pass reuse what it has just read, and short ones keep many passes in the cache. Work
     * without a footprint goes row by row. */
    TALL_STEP = 12,
    SHORT_STEP = 4,
    MAX_STAGES_FOR_TALL_STEPS = 16,
    MAX_CALL_PIXELS = 1 << 20, /* a step may be a whole plane, for which no cancel should wait */
    MIN_STEP_PIXELS = 512,     /* so that narrow tiles do not drown in calls */
    SHARED_ROWS = 6,           /* that one thread of a team takes at a time */
    MIN_SHARED_PIXELS = 4096,
    TEAM_STEP_PIXELS = 1 << 16, /* for each thread; it must be worth waking */
    TIMED_STEP_INTERVAL = 7,    /* reading the clock at every step would show; odd, so that it meets pyramids' phases */
};

/* A pass at work on the tile. */
typedef struct {
    const pass *pass;
    gpc_rect window, area;
    int x0, x1;   /* the columns that it is run on */
    int next;     /* the first row not computed yet */
    int until;    /* the row at which this step stops */
    int64_t pace; /* where it would stop if it had no top or bottom */
    gpc_planes planes;
} stage;

typedef struct {
    int writer;      /* stage, or -1 if the plane is given */
    int last_reader; /* stage */
    int oldest;      /* the first row that is still to be read */
    int slots;
    bool carried; /* some row is written in one step and read in a later one */
    size_t offset;
    gpc_view view;
} ring;

struct stream {
    const native_run *run;
    int halo_y, team;
    demand wanted;
    stage *stages; /* the sink is the last */
    int stage_count, stage_capacity;
    ring *rings; /* by plane */
    int64_t step, first_step_end;
    float *memory;
    size_t memory_floats;
    double *times;
    unsigned steps_taken;
    unsigned float_mode;
};

/* Returns the thread's float mode so far. */
static unsigned begin_computing(void)
{
    unsigned float_mode = 0;
#ifdef __x86_64__
    /* Subnormal numbers are far below every tolerance, and a hundred times slower. */
    enum {
        FLUSH_SUBNORMALS = 0x8040
    };
    float_mode = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK | FLUSH_SUBNORMALS);
#endif
    return float_mode;
}

static void end_computing(G_GNUC_UNUSED unsigned float_mode)
{
#ifdef __x86_64__
    _mm_setcsr(float_mode);
#endif
    image_publish();
}

stream *stream_new(const native_run *run, int halo_y, int team)
{
    stream *self = g_new(stream, 1);
    *self = (stream){.run = run,
                     .halo_y = halo_y,
                     .team = team,
                     .wanted = demand_new(run->plan, run->given),
                     .rings = g_new(ring, plan_plane_count(run->plan)),
                     .times = g_new0(double, run->plan->nodes->len),
                     .float_mode = begin_computing()};
    return self;
}

void stream_free(stream *self)
{
    end_computing(self->float_mode);
    demand_clear(&self->wanted);
    g_free(self->stages);
    g_free(self->rings);
    free(self->memory);
    g_free(self->times);
    g_free(self);
}

void stream_add_times(const stream *self, double *shares)
{
    for (guint i = 0; i < self->run->plan->nodes->len; i++)
        shares[i] += self->times[i];
}

static void add_stage(stream *self, const pass *added, gpc_rect window)
{
    if (self->stage_count == self->stage_capacity) {
        self->stage_capacity = MAX(8, 2 * self->stage_capacity);
        self->stages = g_renew(stage, self->stages, self->stage_capacity);
    }
    int index = self->stage_count++;
    stage *at = &self->stages[index];
    at->pass = added;
    at->window = window;
    at->area = rect_overlap(window, pass_canvas(added));
    for (int i = 0; i < added->inputs; i++)
        self->rings[added->reads[i].plane.id].last_reader = index;
    for (int i = 0; added != self->run->sink && i < added->outputs; i++)
        self->rings[added->first_plane + i] = (ring){.writer = index, .last_reader = index, .slots = 1};
}

/* The rows and pixels of a step count in the largest plane, so behind a reduction it is a fraction of a row. */
static void choose_step(stream *self, gpc_rect tile)
{
    int across, down;
    demand_shrink(&self->wanted, self->run->sink, &across, &down);
    int64_t width = (int64_t)rect_width(tile) * across;
    int spatial_rows = self->stage_count <= MAX_STAGES_FOR_TALL_STEPS ? TALL_STEP : SHORT_STEP;
    int64_t rows = self->team > 1 ? self->team * MAX(2 * SHARED_ROWS, TEAM_STEP_PIXELS / width)
                                  : MAX(self->halo_y > 0 ? spatial_rows : 1, MIN_STEP_PIXELS / width);
    self->step = MAX(rows * WHOLE_ROW / down, 1);
    /* Starting above the tile lets early passes fill their readers' rings step by step, through small rings of their
     * own. */
    int64_t early_steps = ((int64_t)self->halo_y * WHOLE_ROW + self->step - 1) / self->step;
    self->first_step_end = (int64_t)tile.y0 * WHOLE_ROW + (1 - early_steps) * self->step;
}

static void list_stages(stream *self, gpc_rect tile)
{
    const gpc_plan *plan = self->run->plan;
    demand_trace(&self->wanted, self->run->sink, tile);
    for (int plane = 0; plane < plan_plane_count(plan); plane++)
        self->rings[plane].writer = -1;
    self->stage_count = 0;
    for (int index = 0; index < plan_pass_count(plan); index++)
        if (!rect_is_empty(self->wanted.windows[index]))
            add_stage(self, plan_pass(plan, index), self->wanted.windows[index]);
    add_stage(self, self->run->sink, tile);

    choose_step(self, tile);
}

static void rewind_stages(stream *self)
{
    for (stage *at = self->stages; at < self->stages + self->stage_count; at++)
        at->next = at->area.y0;
}

static int64_t whole_rows(int64_t pace)
{
    return (pace & -WHOLE_ROW) / WHOLE_ROW;
}

/* For a part of a row, the writer goes that part of the way to what the whole row needs. */
static int64_t writer_pace(gpc_reach reach, int64_t reader_pace)
{
    int64_t row = whole_rows(reader_pace), part = reader_pace - row * WHOLE_ROW;
    int64_t needed = CLAMP(reach_end(reach, row - 1), G_MININT, G_MAXINT);
    return needed * WHOLE_ROW + (part ? part * (CLAMP(reach_end(reach, row), G_MININT, G_MAXINT) - needed) : 0);
}

/* Decides how far each stage goes for the sink to reach `end`. */
static void pace_stages(stream *self, int64_t end)
{
    for (stage *at = self->stages; at < self->stages + self->stage_count; at++)
        at->pace = (int64_t)G_MININT * WHOLE_ROW;
    self->stages[self->stage_count - 1].pace = end;

    for (int index = self->stage_count - 1; index >= 0; index--) {
        stage *at = &self->stages[index];
        at->until = (int)CLAMP(whole_rows(at->pace), at->next, at->area.y1);
        for (const gpc_read *read = at->pass->reads; read < at->pass->reads + at->pass->inputs; read++) {
            int writer = self->rings[read->plane.id].writer;
            if (writer < 0)
                continue;
            int64_t pace = writer_pace(read->y, at->pace);
            if (at->until > at->next)
                pace = MAX(pace, WHOLE_ROW); /* rows above the canvas read its first */
            self->stages[writer].pace = MAX(self->stages[writer].pace, pace);
        }
    }
}

/* Takes one step without computing, to see how many rows each ring must hold. */
static void rehearse_step(stream *self)
{
    for (int index = self->stage_count - 1; index >= 0; index--) {
        stage *at = &self->stages[index];
        for (int i = 0; at->pass != self->run->sink && i < at->pass->outputs; i++) {
            ring *written = &self->rings[at->pass->first_plane + i];
            written->slots = MAX(written->slots, at->until - MIN(written->oldest, at->next));
            written->carried |= written->oldest < at->next;
            written->oldest = G_MAXINT;
        }
        for (const gpc_read *read = at->pass->reads; read < at->pass->reads + at->pass->inputs; read++) {
            ring *from = &self->rings[read->plane.id];
            if (from->writer >= 0 && at->next < at->area.y1)
                from->oldest = MIN(from->oldest, (int)CLAMP(reach_start(read->y, at->next), 0, read->plane.height - 1));
        }
        at->next = at->until;
    }
}

static bool is_finished(const stream *self)
{
    const stage *sink = &self->stages[self->stage_count - 1];
    return sink->next == sink->area.y1;
}

static bool is_pointwise(const stream *self)
{
    for (const stage *at = self->stages; at < self->stages + self->stage_count; at++)
        for (const gpc_read *read = at->pass->reads; read < at->pass->reads + at->pass->inputs; read++)
            if (self->rings[read->plane.id].writer >= 0 && (read->y.before || read->y.after || read->y.denominator))
                return false;
    return true;
}

static void size_rings(stream *self)
{
    for (int plane = 0; plane < plan_plane_count(self->run->plan); plane++)
        self->rings[plane].oldest = G_MAXINT;
    rewind_stages(self);
    bool steps_are_alike = self->halo_y == 0 && self->step % WHOLE_ROW == 0 && is_pointwise(self);
    int64_t end = self->first_step_end;
    do {
        pace_stages(self, end);
        rehearse_step(self);
        end += self->step;
    } while (!steps_are_alike && !is_finished(self) && !task_is_cancelled(self->run->plan->work));
    rewind_stages(self);
}

static size_t ring_floats(const stream *self, const ring *of)
{
    return view_stride(self->stages[of->writer].window) * of->slots;
}

/* Gives each ring its offset. One that is written and read within a step hands its memory on, which keeps a long chain
 * in the cache. Returns the floats that they take together. */
static size_t place_rings(stream *self)
{
    g_autoptr(GPtrArray) lenders = g_ptr_array_new();
    size_t total = ALIGNED_COLUMNS; /* see choose_columns() */
    for (int plane = 0; plane < plan_plane_count(self->run->plan); plane++) {
        ring *placed = &self->rings[plane];
        if (placed->writer < 0)
            continue;
        ring *lender = NULL;
        for (guint i = lenders->len; !placed->carried && !lender && i-- > 0;) {
            ring *candidate = lenders->pdata[i];
            if (candidate->last_reader < placed->writer && ring_floats(self, candidate) >= ring_floats(self, placed))
                lender = candidate;
        }
        if (lender) {
            placed->offset = lender->offset;
            lender->last_reader = placed->last_reader;
        } else {
            placed->offset = total;
            total += ring_floats(self, placed);
            if (!placed->carried)
                g_ptr_array_add(lenders, placed);
        }
    }
    return total;
}

/* Whole cache lines where possible, since vectors that are not aligned go at half speed, and the end of a row that
 * fills no vector goes pixel by pixel. The further columns hold nonsense that nobody uses. They and what they read lie
 * in the slack of a ring's own row or of the row before. */
static void choose_columns(const stream *self, stage *at)
{
    bool widens = at->pass->kernel && at->pass->image < 0 && rect_width(at->area) >= MIN_WIDENED_COLUMNS;
    for (const gpc_read *read = at->pass->reads; read < at->pass->reads + at->pass->inputs; read++)
        widens &= read->x.denominator ? read->x.numerator == 0 : self->rings[read->plane.id].writer >= 0;
    int unit = widens ? ALIGNED_COLUMNS : 1;
    at->x0 = at->area.x0 & -unit;
    at->x1 = (at->area.x1 + unit - 1) & -unit;
}

static int bind_stages(stream *self)
{
    /* The tables of rows follow the rings. */
    size_t ring_total = place_rings(self), floats = ring_total;
    for (const stage *at = self->stages; at < self->stages + self->stage_count; at++)
        floats += (size_t)rect_height(at->window) * at->pass->outputs;
    if (floats > self->memory_floats) {
        free(self->memory);
        self->memory = floats_new(floats);
        self->memory_floats = self->memory ? floats : 0;
        if (!self->memory)
            return -ENOMEM;
    }
    int *table = (int *)self->memory + ring_total;

    for (stage *at = self->stages; at < self->stages + self->stage_count; at++) {
        choose_columns(self, at);
        for (int i = 0; i < at->pass->inputs; i++) {
            int plane = at->pass->reads[i].plane.id;
            at->planes.in[i] =
                self->rings[plane].writer < 0 ? *native_source(self->run, plane) : self->rings[plane].view;
        }
        for (int i = 0; at->pass != self->run->sink && i < at->pass->outputs; i++, table += rect_height(at->window)) {
            ring *written = &self->rings[at->pass->first_plane + i];
            at->planes.out[i] = written->view =
                view_over(self->memory + written->offset, table, at->window, written->slots);
        }
        if (at->pass->image >= 0)
            at->planes.pixels = image_pixels(&self->run->images[at->pass->image]);
    }
    return 0;
}

static void run_rows(const stream *self, const stage *at, int y0, int y1)
{
    const pass *running = at->pass;
    gpc_rect rows = {at->x0, y0, at->x1, y1};
    if (running->kernel)
        running->kernel->native(&at->planes, running->uniforms, rows);
    for (int i = 0; !running->kernel && i < running->inputs; i++)
        for (int y = rows.y0; y < rows.y1; y++)
            memcpy(view_at(&self->run->targets[i], rows.x0, y), view_at(&at->planes.in[i], rows.x0, y),
                   rect_width(rows) * sizeof(float));
    if (rect_width(at->window) > rect_width(at->area))
        extend_views(pass_module(self->run->plan, running)->plumbing, at->planes.out, running->outputs, running->width,
                     rows.y0, rows.y1);
}

/* The team's threads share the stage's rows. */
static void share_rows(const stream *self, const stage *at)
{
    int share = MAX(SHARED_ROWS, MIN_SHARED_PIXELS / (at->x1 - at->x0));
#pragma omp parallel num_threads(self->team) if (at->until - at->next > share)
    {
        unsigned float_mode = begin_computing();
#pragma omp for schedule(dynamic) nowait
        for (int y = at->next; y < at->until; y += share)
            if (!task_checkpoint(self->run->plan->work))
                run_rows(self, at, y, MIN(y + share, at->until));
        end_computing(float_mode);
    }
}

static void run_stage(const stream *self, stage *at)
{
    int end = self->team > 1 ? at->until : MIN(at->until, at->next + divide_up(MAX_CALL_PIXELS, at->x1 - at->x0));
    if (self->team > 1)
        share_rows(self, at);
    else
        run_rows(self, at, at->next, end);
    at->next = end;
}

/* Tells the sink which rows the first stage will unpack in the next step. */
static void announce_input(stream *self)
{
    const stage *first = self->stages;
    stage *sink = &self->stages[self->stage_count - 1];
    sink->planes.upcoming = (gpc_upcoming){0};
    if (first->pass->image < 0 || !first->planes.pixels.bypass_cache || first->pass->width != sink->pass->width)
        return;
    const image *source = &self->run->images[first->pass->image];
    size_t pixel_size = image_row_size(source) / rect_width(source->rect);
    uintptr_t origin = (uintptr_t)source->data - source->rect.y0 * source->stride - source->rect.x0 * pixel_size;
    sink->planes.upcoming =
        (gpc_upcoming){origin + (first->until - sink->next) * source->stride, source->stride, pixel_size};
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void take_step(stream *self)
{
    bool timed = self->run->plan->nodes->len > 1 && /* a lone node gets all of the time */
                 (self->steps_taken++ % TIMED_STEP_INTERVAL == 0 || self->steps_taken < 64);
    double before = timed ? seconds_now() : 0;
    for (stage *at = self->stages; at < self->stages + self->stage_count; at++) {
        if (at->until == at->next)
            continue;
        while (at->next < at->until && !task_is_cancelled(self->run->plan->work))
            run_stage(self, at);
        if (timed) {
            double after = seconds_now();
            self->times[at->pass->node] += after - before;
            before = after;
        }
    }
}

int stream_tile(stream *self, gpc_rect tile)
{
    list_stages(self, tile);
    size_rings(self);
    int r = task_is_cancelled(self->run->plan->work) ? -ECANCELED : bind_stages(self);
    for (int64_t end = self->first_step_end; r == 0 && !is_finished(self); end += self->step) {
        pace_stages(self, end);
        announce_input(self);
        take_step(self);
        r = task_checkpoint(self->run->plan->work) ? -ECANCELED : 0;
    }
    return r;
}
