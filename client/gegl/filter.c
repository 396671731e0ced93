#include "gegl/filter.h"

#include <math.h>

#include "formats/clear_pixels.h"

enum {
    LEAST_BLOCK = 256,
    MARGINS_PER_BLOCK = 8, /* so that margins add about half to the work at most */
    PROBE_EDGE = 64,
    /* GEGL asks what we read without naming the mipmap level, and a coarse level reads a little further. */
    MIPMAP_SLACK = 64,
    RECONNECT_US = 5 * G_USEC_PER_SEC,
};

/* One connection serves the process until it ends, so that a private broker keeps its device and programs. */
static int connect_once(gpc_client **client, failure *why)
{
    static GMutex mutex;
    static gpc_client *shared;
    static pid_t owner;
    static gint64 next_try;
    static failure last;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
    if (owner != getpid() && g_get_monotonic_time() >= next_try) {
        if (gpc_connect(&shared) == 0) {
            owner = getpid();
        } else {
            fail(&last, ERROR_DISCONNECTED, "%s", gpc_error(shared));
            g_clear_pointer(&shared, gpc_disconnect);
            next_try = g_get_monotonic_time() + RECONNECT_US; /* or every tile would wait for the same failure */
        }
    }
    *client = shared;
    return shared ? 0 : fail(why, last.kind, "%s", last.message);
}

void filter_clear(filter *self)
{
    g_clear_pointer(&self->job, gpc_job_free);
    g_clear_pointer(&self->scratch[0], gpc_image_free);
    g_clear_pointer(&self->scratch[1], gpc_image_free);
    g_clear_pointer(&self->configuration, g_free);
}

bool filter_is_usable(const filter *self)
{
    return self->configuration != NULL;
}

int filter_check(filter *self, int result)
{
    if (result < 0)
        fail(&self->why, ERROR_FAILED, "%s", gpc_error(self->client));
    return result;
}

GeglRectangle rectangle_aligned(GeglRectangle area, int edge)
{
    gegl_rectangle_align(&area, &area, GEGL_RECTANGLE(0, 0, edge, edge), GEGL_RECTANGLE_ALIGNMENT_SUPERSET);
    return area;
}

GeglRectangle rectangle_within(GeglRectangle area, GeglRectangle bounds)
{
    gegl_rectangle_intersect(&area, &area, &bounds);
    return area;
}

static GeglRectangle grown(GeglRectangle area, int margin)
{
    return (GeglRectangle){area.x - margin, area.y - margin, area.width + 2 * margin, area.height + 2 * margin};
}

gpc_canvas filter_canvas(GeglRectangle box, const Babl *format, double scale)
{
    return (gpc_canvas){box.width, box.height, babl_format_get_n_components(format), scale};
}

static GeglRectangle grown_for_filling(GeglRectangle read, GeglRectangle output)
{
    int across = MAX(output.x - read.x, read.x + read.width - output.x - output.width);
    int down = MAX(output.y - read.y, read.y + read.height - output.y - output.height);
    gegl_rectangle_bounding_box(&read, &read, &output);
    return grown(read, CLEAR_PIXELS_MARGINS * MAX(MAX(across, down), 0));
}

int filter_needs(filter *self, GeglRectangle input, GeglRectangle result, double scale, GeglRectangle output,
                 GeglRectangle *needed)
{
    gpc_canvas canvas = filter_canvas(input, self->formats.read, scale);
    gpc_rectangle part = {output.x - result.x, output.y - result.y, output.width, output.height}, read;
    *needed = input;
    if (json_flag(self->module, "statistics"))
        return 0;
    int r = gpc_job_needs(self->job, &canvas, &part, 0, NULL, &read);
    if (r == 0 && read.width > 0 && read.height > 0)
        *needed = (GeglRectangle){input.x + read.x, input.y + read.y, read.width, read.height};
    if (self->fills_clear_pixels)
        *needed = rectangle_within(grown_for_filling(*needed, output), input);
    return filter_check(self, r);
}

static int find_margin(filter *self, double *margin)
{
    GeglRectangle all = self->result, needed;
    GeglRectangle probe =
        rectangle_within((GeglRectangle){all.x + all.width / 2, all.y + all.height / 2, PROBE_EDGE, PROBE_EDGE}, all);
    int r = filter_needs(self, self->input, all, 1, probe, &needed);
    *margin = fmax((double)needed.width * all.width / self->input.width - probe.width,
                   (double)needed.height * all.height / self->input.height - probe.height) /
              2;
    return r;
}

/* GEGL asks for small areas, each of which would pay for the whole margin. */
static int block_for(double margin)
{
    int block = LEAST_BLOCK;
    while (block < MARGINS_PER_BLOCK * margin)
        block *= 2;
    return block;
}

static bool ignores_alpha(const filter *self)
{
    return babl_format_has_alpha(self->formats.read) && gegl_rectangle_equal(&self->input, &self->result) &&
           !module_alpha_parameter(self->module);
}

static int make_job(filter *self, const char *settings, const char *device)
{
    gpc_client *client;
    int r = connect_once(&client, &self->why);
    if (r < 0)
        return r;
    if (client != self->client) /* after a fork */
        filter_clear(self);
    self->client = client;
    g_clear_pointer(&self->job, gpc_job_free);
    if ((r = gpc_job_new(client, &self->job)) == 0 &&
        (r = gpc_job_add(self->job, json_string(self->module, "name", ""), settings)) == 0)
        r = gpc_job_set_device(self->job, device);
    return filter_check(self, r);
}

static int measure(filter *self, const Babl *source)
{
    gpc_canvas input = filter_canvas(self->input, self->formats.read, 1), result;
    int r = filter_check(self, gpc_job_measure(self->job, &input, &result));
    if (r < 0)
        return r;
    self->result.width = result.width;
    self->result.height = result.height;
    self->formats = formats_choose(self->module, source, result.channels);
    self->fills_clear_pixels = false;
    double margin;
    r = find_margin(self, &margin);
    bool reads_all = json_flag(self->module, "statistics");
    self->block = reads_all ? 0 : block_for(margin);
    self->fills_clear_pixels = (reads_all || margin > 0) && ignores_alpha(self);
    return r;
}

void filter_configure(filter *self, const char *settings, const char *device, GeglRectangle input, const Babl *source)
{
    g_autofree char *configuration = g_strdup_printf("%s %s %d %d %d %d %p %d", settings, device, input.x, input.y,
                                                     input.width, input.height, (const void *)source, getpid());
    if (g_strcmp0(configuration, self->configuration) == 0)
        return;
    g_clear_pointer(&self->configuration, g_free);
    self->input = self->result = input;
    self->formats = formats_choose(self->module, source, 1);
    if (gegl_rectangle_is_empty(&input) || gegl_rectangle_is_infinite_plane(&input))
        fail(&self->why, ERROR_INVALID_JOB, "its input is empty or endless; crop it first");
    else if (make_job(self, settings, device) == 0 && measure(self, source) == 0)
        self->configuration = g_steal_pointer(&configuration);
    else
        self->result = input;
}

GeglRectangle filter_required(filter *self, GeglRectangle output)
{
    if (!filter_is_usable(self))
        return output;
    output = rectangle_within(output, self->result);
    GeglRectangle needed;
    if (gegl_rectangle_is_empty(&output))
        return output;
    if (filter_needs(self, self->input, self->result, 1, output, &needed) < 0)
        return self->input;
    if (!gegl_rectangle_equal(&needed, &output))
        needed = rectangle_aligned(grown(needed, MIPMAP_SLACK / 2), MIPMAP_SLACK);
    gegl_rectangle_bounding_box(&needed, &needed, &output); /* which goes through if the job fails */
    return rectangle_within(needed, self->input);
}

/* The service says only what an output reads. So guess what a change reaches, and check that nothing else reads it. */
GeglRectangle filter_invalidated(filter *self, GeglRectangle changed)
{
    GeglRectangle everything, others[4];
    gegl_rectangle_bounding_box(&everything, &changed, &self->result);
    if (!filter_is_usable(self) || !self->block || !gegl_rectangle_contains(&self->input, &changed))
        return everything;
    int reach = self->fills_clear_pixels ? self->block : self->block / 2;
    GeglRectangle reached = rectangle_within(grown(changed, reach), self->result);
    for (int i = gegl_rectangle_subtract(others, &self->result, &reached) - 1; i >= 0; i--) {
        GeglRectangle read = filter_required(self, others[i]);
        if (gegl_rectangle_intersect(NULL, &read, &changed))
            return everything;
    }
    return reached;
}

GeglRectangle filter_worth_computing(const filter *self, GeglRectangle output)
{
    if (!filter_is_usable(self))
        return output;
    output = rectangle_within(output, self->result);
    return self->block ? rectangle_within(rectangle_aligned(output, self->block), self->result) : self->result;
}
