#include "worker/opencl/scan.h"

#include <string.h>

#include "worker/opencl/examine.h"

/* Planes that were computed over one area, and a flag for each cell of it. */
typedef struct {
    const tile *tile;
    int node;
    gpc_plane planes[GPC_MAX_PLANES];
    launch call;
    gpc_rect area;
    float *flags;
} scan;

static gpc_rect cell_area(const scan *self, int64_t index)
{
    gpc_rect cells = self->call.out->window;
    gpc_rect whole = {cells.x0 * GPC_SCAN_CELL, cells.y0 * GPC_SCAN_CELL, cells.x1 * GPC_SCAN_CELL,
                      cells.y1 * GPC_SCAN_CELL};
    return rect_overlap(grid_cell((grid){whole, GPC_SCAN_CELL, GPC_SCAN_CELL}, index), self->area);
}

GArray *scans_new(void)
{
    return g_array_new(false, false, sizeof(scan));
}

static int enqueue(GArray *scans, scan self)
{
    gpc_rect area = self.area;
    device_plane *cells = self.call.out;
    cells->window = (gpc_rect){area.x0 / GPC_SCAN_CELL, area.y0 / GPC_SCAN_CELL, divide_up(area.x1, GPC_SCAN_CELL),
                               divide_up(area.y1, GPC_SCAN_CELL)};
    self.call.area = (gpc_rect){area.x0, area.y0 / GPC_SCAN_ROWS, area.x1, divide_up(area.y1, GPC_SCAN_ROWS)};
    size_t size = window_bytes(cells->window);
    void *flags;
    int r = tile_take_scratch(self.tile, size, &flags);
    if (r < 0 || (r = tile_take_block(self.tile, BLOCK_DEVICE, size, &cells->memory)) < 0)
        return r;
    self.flags = memset(flags, 0, size);
    g_array_append_val(scans, self);
    self.call.uniforms = &(gpc_scan){area.y0, area.y1};
    if ((r = block_write(cells->memory, flags, size)) < 0 || (r = launch_enqueue(&self.call)) < 0)
        return r;
    return block_read(cells->memory, flags, size);
}

/* Runs the same scan natively, on the same planes. */
static int check_flags(const scan *self)
{
    BLOCK_SCOPE(self->tile);
    const launch *call = &self->call;
    gpc_planes planes;
    int r = 0;
    for (int i = 0; r == 0 && i < call->kernel->inputs; i++)
        r = tile_download(self->tile, self->planes[i < call->inputs ? i : 0].id, self->area, &planes.in[i]);
    if (r < 0 || (r = device_finish()) < 0)
        return r;

    gpc_rect cells = call->out->window;
    g_autofree float *expected = g_new0(float, rect_area(cells));
    g_autofree int *rows = g_new(int, rect_height(cells));
    for (int row = 0; row < rect_height(cells); row++)
        rows[row] = row * rect_width(cells) - cells.x0;
    planes.out[0] = (gpc_view){expected, rows, cells};
    call->kernel->native(&planes, &(gpc_scan){self->area.y0, self->area.y1}, call->area);

    mismatch found = {.largest = G_MAXFLOAT};
    for (int64_t cell = 0; cell < rect_area(cells); cell++)
        if (expected[cell] != self->flags[cell]) {
            found.count++;
            found.where = rect_bounds(found.where, cell_area(self, cell));
        }
    return examine_convict(self->tile, call->module, &found);
}

static int examine_flagged(const scan *self)
{
    gpc_rect flagged = {0};
    for (int64_t cell = 0; cell < rect_area(self->call.out->window); cell++)
        if (self->flags[cell] != 0)
            flagged = rect_bounds(flagged, cell_area(self, cell));
    pass reader = pass_collecting(self->planes, self->call.inputs, self->node);
    return rect_is_empty(flagged) ? 0 : examine_planes(self->tile, &reader, flagged);
}

int scans_conclude(GArray *scans, bool distrusted)
{
    int r = 0;
    for (guint i = 0; r == 0 && i < scans->len; i++) /* where the scan is distrusted, everything is examined anyway */
        r = (distrusted ? check_flags : examine_flagged)(&g_array_index(scans, scan, i));
    g_array_set_size(scans, 0);
    return r;
}

int scans_add_span(GArray *scans, const tile *of, int index, const bool *leaving)
{
    const gpc_plan *plan = of->plan;
    const pass *last = plan_pass(plan, index);
    const gpc_module *module = pass_module(plan, last);
    scan next = {of, last->node, .call = {.module = module, .kernel = module->plumbing->scan, .outputs = 1}};
    launch *call = &next.call;
    int r = 0;
    for (int plane = 1; r == 0 && plane < last->first_plane + last->outputs; plane++) {
        int writer = plan_producer(plan, plane);
        if (!leaving[plane] || !of->on_device[writer] || plan_pass(plan, writer)->span != last->span)
            continue;
        gpc_rect own = demand_area(&of->wanted, writer);
        if (call->inputs == call->kernel->inputs || (call->inputs > 0 && !rect_equal(own, next.area))) {
            r = enqueue(scans, next);
            call->inputs = 0;
        }
        next.planes[call->inputs] = plan_plane(plan, plane);
        call->in[call->inputs++] = of->planes[plane];
        next.area = own;
    }
    return r == 0 && call->inputs > 0 ? enqueue(scans, next) : r;
}
