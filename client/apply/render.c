#include "apply/render.h"

#include <string.h>

#include "apply/codec.h"
#include "formats/nodes.h"

enum {
    STRIP_ROWS = 16,
};

static void add_other_device(json_object *node, const char *device)
{
    json_object *others = json_member(node, "also", json_type_array);
    if (strcmp(json_string(node, "device", ""), device) == 0)
        return;
    for (size_t i = 0; i < json_length(others); i++)
        if (strcmp(json_object_get_string(json_object_array_get_idx(others, i)), device) == 0)
            return;
    json_object_array_add(others ? others : json_add_array(node, "also"), json_object_new_string(device));
}

static int gravity_of(const json_object *node)
{
    const char *reason = json_string(node, "reason", NULL);
    return !reason ? 0 : strcmp(reason, "slower") == 0 ? 1 : 2;
}

/* Times add up. Bands may run on different devices: the first fallback is what a node shows, the rest is in `also`. */
static void merge_report(render *self)
{
    AUTO_JSON *band = nodes_from_report(gpc_job_report(self->chain.job));
    for (size_t i = 0; i < json_length(band); i++) {
        json_object *next = json_object_array_get_idx(band, i);
        if (i == json_length(self->nodes)) {
            json_object_array_add(self->nodes, json_object_get(next));
            continue;
        }
        AUTO_JSON *before = json_object_get(json_object_array_get_idx(self->nodes, i));
        bool first_fallback = gravity_of(next) > gravity_of(before);
        json_object *shown = first_fallback ? next : before, *other = first_fallback ? before : next;
        json_set_number(shown, "ms", json_number(before, "ms", 0) + json_number(next, "ms", 0));
        add_other_device(shown, json_string(other, "device", ""));
        json_object *more = json_member(other, "also", json_type_array);
        for (size_t k = 0; k < json_length(more); k++)
            add_other_device(shown, json_object_get_string(json_object_array_get_idx(more, k)));
        json_object_array_put_idx(self->nodes, i, json_object_get(shown));
    }
}

static bool wait_for_buffer(render *self, int band)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    while (!self->stopping && band >= self->consumed + BANDS_IN_MEMORY)
        g_cond_wait(&self->changed, &self->lock);
    return !self->stopping;
}

static int compute_band(render *self, int band)
{
    gpc_client *client = self->chain.request->client;
    gpc_image **buffer = &self->buffers[band % BANDS_IN_MEMORY];
    if (!*buffer && gpc_image_new(client, self->plan.result.width, self->plan.rows, self->plan.format, buffer) < 0)
        return library_fail(client, chain_source(&self->chain)->path, &self->why);
    int result = bands_run(&self->plan, band, *buffer, &self->why);
    if (result == 0)
        merge_report(self);
    return result;
}

static void *compute_bands(void *pointer)
{
    render *self = pointer;
    for (int band = 0, result = 0; result == 0 && band < self->plan.count && wait_for_buffer(self, band); band++) {
        result = compute_band(self, band);
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
        self->result = result;
        self->computed += result == 0;
        g_cond_broadcast(&self->changed);
    }
    return NULL;
}

/* Lets go of the bands before it. False if it will never come. */
static bool wait_for_band(render *self, int band)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    if (band < self->consumed)
        return false;
    if (band > self->consumed) {
        self->consumed = band;
        g_cond_broadcast(&self->changed);
    }
    while (self->result == 0 && self->computed <= band)
        g_cond_wait(&self->changed, &self->lock);
    return self->computed > band;
}

static int generate_rows(VipsRegion *region, void *state G_GNUC_UNUSED, void *pointer, void *unused G_GNUC_UNUSED,
                         gboolean *stop G_GNUC_UNUSED)
{
    render *self = pointer;
    const VipsRect *area = &region->valid;
    for (int y = area->top; y < VIPS_RECT_BOTTOM(area); y++) {
        int band = y / self->plan.rows;
        if (!wait_for_band(self, band))
            return -1;
        const gpc_image *buffer = self->buffers[band % BANDS_IN_MEMORY];
        const char *row = (char *)gpc_image_data(buffer) + (size_t)(y % self->plan.rows) * gpc_image_stride(buffer);
        memcpy(VIPS_REGION_ADDR(region, area->left, y), row + (size_t)area->left * VIPS_IMAGE_SIZEOF_PEL(region->im),
               VIPS_REGION_SIZEOF_LINE(region));
    }
    if (self->thousandths)
        *self->thousandths = (int)(1000.0 * VIPS_RECT_BOTTOM(area) / region->im->Ysize);
    return 0;
}

int render_start(render *self, VipsBandFormat samples, failure *why)
{
    const source *file = chain_source(&self->chain);
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    self->nodes = json_object_new_array();
    if (self->chain.nodes == 0) { /* floats from end to end, and nothing to do to them */
        self->image = g_object_ref(file->pixels);
        return 0;
    }
    int result = bands_plan(&self->plan, &self->chain, samples, why);
    if (result < 0)
        return result;

    /* Readers use several threads. vips_sequential() puts their requests in order. */
    const gpc_canvas *canvas = &self->plan.result;
    self->image = image_new(canvas->width, canvas->height, canvas->channels, samples);
    if (vips_image_generate(self->image, NULL, generate_rows, NULL, self, NULL) != 0 ||
        IMAGE_APPLY(&self->image, vips_sequential, "tile_height", STRIP_ROWS, NULL))
        return codec_fail(why, "process", file->path);
    self->thread = g_thread_new("bands", compute_bands, self);
    return 0;
}

static void stop(render *self)
{
    g_clear_object(&self->image);
    if (!self->thread)
        return;
    g_mutex_lock(&self->lock);
    self->stopping = true;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    g_thread_join(g_steal_pointer(&self->thread));
}

int render_finish(render *self, int result, failure *why)
{
    stop(self);
    if (self->result < 0) {
        *why = self->why;
        return self->result;
    }
    for (guint i = 0; result == 0 && i < self->chain.feeds->len; i++)
        result = source_finish(&((feed *)self->chain.feeds->pdata[i])->file, why);
    return result;
}

void render_close(render *self)
{
    stop(self);
    for (int i = 0; i < BANDS_IN_MEMORY; i++)
        gpc_image_free(self->buffers[i]);
    json_object_put(self->nodes);
    bands_clear(&self->plan);
    chain_close(&self->chain);
}
