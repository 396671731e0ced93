#include "worker/opencl/tile.h"

#include "worker/execute.h"
#include "worker/native.h"

enum {
    SCRATCH_BYTES = 1 << 20,
    SCRATCH_ALIGNMENT = 64
};

static void give_back(void *taken)
{
    pool_give_back((block **)&taken);
}

void tile_begin(tile *self)
{
    const gpc_plan *plan = self->plan;
    self->doubts = g_new0(doubts, 1);
    self->wanted = demand_new(plan, self->stored);
    demand_trace(&self->wanted, self->sink, self->area);
    self->planes = g_new0(device_plane, plan_plane_count(plan));
    self->crossed = g_new0(gpc_view, plan_plane_count(plan));
    self->images = g_memdup2(plan->images->data, plan->images->len * sizeof(image));
    self->cargoes = g_new0(cargo, plan->images->len);
    self->blocks = g_ptr_array_new_with_free_func(give_back);
    self->scratch = g_new0(scratch, 1);
}

void tile_clear(tile *self)
{
    for (guint number = 0; number < self->plan->images->len; number++)
        device_abandon(&self->cargoes[number].transfer);
    for (int plane = 0; plane < plan_plane_count(self->plan); plane++)
        pool_give_back(&self->planes[plane].memory);
    g_free(self->doubts);
    demand_clear(&self->wanted);
    g_free(self->planes);
    g_free(self->crossed);
    g_free(self->images);
    g_free(self->cargoes);
    g_ptr_array_unref(self->blocks);
    g_free(self->scratch);
}

int tile_take_block(const tile *self, block_kind kind, size_t size, block **taken)
{
    int r = pool_take(kind, size, self->user, taken);
    if (r == 0)
        g_ptr_array_add(self->blocks, *taken);
    return r;
}

int tile_take_scratch(const tile *self, size_t size, void **taken)
{
    size = (size + SCRATCH_ALIGNMENT - 1) & -(size_t)SCRATCH_ALIGNMENT;
    scratch *rest = self->scratch, large;
    if (size > rest->left) {
        block *fresh;
        int r = tile_take_block(self, BLOCK_STAGING, MAX(size, SCRATCH_BYTES), &fresh);
        if (r < 0)
            return r;
        rest = size > SCRATCH_BYTES / 2 ? &large : rest;
        *rest = (scratch){fresh->host, fresh->size};
    }
    *taken = rest->next;
    *rest = (scratch){rest->next + size, rest->left - size};
    return 0;
}

/* Whether the host unpacks or packs it. */
static bool is_handed_over(const tile *self, int plane)
{
    return device.shares_memory && (plan_pass(self->plan, plan_producer(self->plan, plane))->image >= 0 ||
                                    (tile_packs_on_device(self) && pass_reads(self->sink, plane)));
}

int tile_place(tile *self, int plane, gpc_rect window)
{
    bool shared = is_handed_over(self, plane);
    device_plane *placed = &self->planes[plane];
    placed->content = window;
    placed->window = shared ? view_extent(window) : window;
    return pool_take(shared ? BLOCK_SHARED : BLOCK_DEVICE, window_bytes(placed->window), self->user, &placed->memory);
}

static int transfer(const device_plane *plane, const gpc_view *view, gpc_rect window, bool up)
{
    size_t origin[3] = {(window.x0 - plane->window.x0) * sizeof(float), window.y0 - plane->window.y0, 0};
    size_t region[3] = {rect_width(window) * sizeof(float), rect_height(window), 1}, start[3] = {0};
    size_t device_pitch = rect_width(plane->window) * sizeof(float),
           host_pitch = view_stride(view->window) * sizeof(float);
    float *host = view_at(view, window.x0, window.y0);
    cl_mem memory = plane->memory->memory;
    if (up)
        return device_check("clEnqueueWriteBufferRect",
                            clEnqueueWriteBufferRect(device.queue, memory, CL_FALSE, origin, start, region,
                                                     device_pitch, 0, host_pitch, 0, host, 0, NULL, device_event()));
    return device_check("clEnqueueReadBufferRect",
                        clEnqueueReadBufferRect(device.queue, memory, CL_FALSE, origin, start, region, device_pitch, 0,
                                                host_pitch, 0, host, 0, NULL, device_event()));
}

static int new_view(const tile *self, gpc_view *view, gpc_rect window)
{
    size_t floats = view_stride(window) * rect_height(window);
    void *memory;
    int r = tile_take_scratch(self, floats * sizeof(float) + rect_height(window) * sizeof(int), &memory);
    if (r == 0)
        *view = view_over(memory, (int *)memory + floats, window, rect_height(window));
    return r;
}

int tile_download(const tile *self, int plane, gpc_rect window, gpc_view *view)
{
    int r = new_view(self, view, window);
    return r < 0 ? r : transfer(&self->planes[plane], view, window, false);
}

int tile_fetch(const tile *self, int plane, gpc_rect window, gpc_view *view)
{
    *view =
        self->stored[plan_producer(self->plan, plane)] ? *views_at(self->plan->stored, plane) : self->crossed[plane];
    return view->data ? 0 : tile_download(self, plane, window, view);
}

int tile_gather(const tile *self, const pass *sink, gpc_rect area, const bool *given, gpc_view *sources)
{
    const gpc_plan *plan = self->plan;
    AUTO_DEMAND part = demand_new(plan, given);
    demand_trace(&part, sink, area);
    for (int plane = 1; plane < plan_plane_count(plan); plane++) {
        if (!given[plan_producer(plan, plane)] || rect_is_empty(part.needs[plane]))
            continue;
        /* A plane that crosses for good comes down whole, since a later pass may want more of it. */
        gpc_rect window = sources == self->crossed ? self->wanted.needs[plane] : part.needs[plane];
        int r = tile_fetch(self, plane, window, &sources[plane]);
        if (r < 0)
            return r;
    }
    return device_finish();
}

int tile_compute_natively(tile *self, const pass *sink, gpc_rect area, gpc_view *targets)
{
    g_autofree bool *given = g_new(bool, plan_pass_count(self->plan));
    for (int index = 0; index < plan_pass_count(self->plan); index++)
        given[index] = self->stored[index] || self->on_device[index];
    int r = tile_gather(self, sink, area, given, self->crossed);
    if (r < 0)
        return r;
    device_announce("native", pass_module(self->plan, sink));
    native_run run = {self->plan, sink, area, self->images, given, self->crossed, .targets = targets};
    return native_explain(self->plan->work, native_compute(&run));
}

/* The other planes that the device needs in the same window are most likely the same picture's, and share its work. */
static int compute_for_device(tile *self, int plane)
{
    const gpc_plan *plan = self->plan;
    const pass *writer = plan_pass(plan, plan_producer(plan, plane));
    gpc_rect window = self->wanted.needs[plane];
    gpc_picture siblings = plan_node(plan, writer->node)->result;
    gpc_plane planes[5] = {plan_plane(plan, plane)};
    int count = 1, r = 0;
    for (const gpc_plane *other = siblings.plane; other < siblings.plane + siblings.channels; other++) {
        int index = plan_producer(plan, other->id);
        bool is_listed = false;
        for (int i = 0; i < count; i++)
            is_listed |= planes[i].id == other->id;
        if (!is_listed && !self->on_device[index] && !self->stored[index] && other->width == writer->width &&
            other->height == writer->height && !self->crossed[other->id].data &&
            rect_equal(self->wanted.needs[other->id], window))
            planes[count++] = *other;
    }

    gpc_view targets[5];
    for (int i = 0; r == 0 && i < count; i++) {
        r = new_view(self, &self->crossed[planes[i].id], window);
        targets[i] = self->crossed[planes[i].id];
    }
    pass sink = pass_collecting(planes, count, writer->node);
    if (r < 0 || (r = tile_compute_natively(self, &sink, rect_overlap(window, pass_canvas(&sink)), targets)) < 0)
        return r;
    extend_views(pass_module(plan, writer)->plumbing, targets, count, sink.width, window.y0, window.y1);
    return 0;
}

int tile_provide(tile *self, int plane)
{
    const gpc_module *reader = device_announced();
    bool is_stored = self->stored[plan_producer(self->plan, plane)];
    const gpc_view *view = is_stored ? views_at(self->plan->stored, plane) : &self->crossed[plane];
    if (!view->data) {
        int r = compute_for_device(self, plane);
        if (r < 0)
            return r;
        device_announce("transfer", reader);
    }
    int r = tile_place(self, plane, self->wanted.needs[plane]);
    return r < 0 ? r : transfer(&self->planes[plane], view, self->wanted.needs[plane], true);
}
