#include "worker/opencl/handover.h"

#include "worker/execute.h"

/* Planes while the host has them. */
typedef struct {
    const block *blocks[4];
    void *addresses[4];
    int *rows[4];
    int count;
} loan;

static int loan_return(loan *self)
{
    cl_int status = CL_SUCCESS;
    while (self->count > 0) {
        int i = --self->count;
        g_free(self->rows[i]);
        cl_int own =
            clEnqueueUnmapMemObject(device.queue, self->blocks[i]->memory, self->addresses[i], 0, NULL, device_event());
        status = MIN(status, own);
    }
    return status;
}

static int borrow(loan *self, const device_plane *plane, gpc_rect window, cl_map_flags use, gpc_view *view)
{
    cl_int status;
    void *address = clEnqueueMapBuffer(device.queue, plane->memory->memory, CL_FALSE, use, 0,
                                       window_bytes(plane->window), 0, NULL, device_event(), &status);
    if (status != CL_SUCCESS)
        return device_check("clEnqueueMapBuffer", status);
    int i = self->count++;
    self->blocks[i] = plane->memory;
    self->addresses[i] = address;
    self->rows[i] = g_new(int, rect_height(window));
    *view = view_over(address, self->rows[i], window, rect_height(window));
    return 0;
}

/* After a failure too, or the pool would hand out a block that is still mapped. */
static int conclude(loan *self, int result)
{
    cl_int status = loan_return(self);
    return result < 0 ? result : device_check("clEnqueueUnmapMemObject", status);
}

int handover_unpack(tile *self, int index)
{
    const pass *unpack = plan_pass(self->plan, index);
    const image *source = &self->images[unpack->image];
    gpc_rect window = self->wanted.windows[index], area = demand_area(&self->wanted, index);
    gpc_planes planes = {.pixels = image_pixels(source)};
    loan lent = {0};
    int r = 0;
    for (int i = 0; r == 0 && i < unpack->outputs; i++)
        r = borrow(&lent, &self->planes[unpack->first_plane + i], window,
                   device.has_version_1_2 ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE, &planes.out[i]);
    if (r < 0 || (r = device_finish()) < 0)
        return conclude(&lent, r);

    const gpc_plumbing *plumbing = pass_module(self->plan, unpack)->plumbing;
#pragma omp parallel for if (image_is_worth_threads(source, area))
    for (int y = area.y0; y < area.y1; y++) {
        unpack->kernel->native(&planes, unpack->uniforms, (gpc_rect){area.x0, y, area.x1, y + 1});
        extend_views(plumbing, planes.out, unpack->outputs, unpack->width, y, y + 1);
    }
    return conclude(&lent, 0);
}

int handover_pack(tile *self, gpc_rect *not_finite)
{
    const pass *pack = self->sink;
    const image *target = &self->images[pack->image];
    gpc_planes planes = {.pixels = image_pixels(target)};
    loan lent = {0};
    int r = 0;
    for (int i = 0; r == 0 && i < pack->inputs; i++) {
        const device_plane *plane = &self->planes[pack->reads[i].plane.id];
        r = borrow(&lent, plane, plane->content, CL_MAP_READ, &planes.in[i]);
    }
    if (r < 0 || (r = device_finish()) < 0)
        return conclude(&lent, r);

    gpc_rect area = self->area;
    int first = area.y1, end = area.y0;
#pragma omp parallel reduction(min : first) reduction(max : end) if (image_is_worth_threads(target, area))
    {
        bool suspect;
        gpc_planes own = planes;
        own.pixels.suspect = &suspect;
#pragma omp for nowait
        for (int y = area.y0; y < area.y1; y++) {
            suspect = false;
            pack->kernel->native(&own, pack->uniforms, (gpc_rect){area.x0, y, area.x1, y + 1});
            first = suspect ? MIN(first, y) : first;
            end = suspect ? MAX(end, y + 1) : end;
        }
        image_publish();
    }
    *not_finite = rect_bounds(*not_finite, (gpc_rect){area.x0, first, area.x1, end});
    return conclude(&lent, 0);
}
