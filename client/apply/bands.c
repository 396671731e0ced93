#include "apply/bands.h"

#include <math.h>

#include "formats/clear_pixels.h"
#include "formats/handles.h"

enum {
    BAND_PIXELS = 2 << 20, /* small enough to overlap decoding with encoding, large enough to keep a GPU busy */
    ROW_STEP = 64,
    BAND_BYTES = 256 << 20,  /* bands do not grow past it, with their feeds' windows */
    WHOLE_BYTES = 512 << 20, /* pictures up to this give their statistics themselves */
    PREVIEW_BYTES = 64 << 20,
};

/* Bands grow until the margin that neighbours compute twice is no more than this share. */
static const double tolerated_margin = 0.125;

static feed *feed_at(const bands *self, guint index)
{
    return self->chain->feeds->pdata[index];
}

static guint feed_count(const bands *self)
{
    return self->chain->feeds->len;
}

static int job_fail(const bands *self, failure *why)
{
    return library_fail(self->chain->request->client, chain_source(self->chain)->path, why);
}

/* Takes over `image`. The job's own input goes to `*input`. */
static int attach(const bands *self, const feed *from, gpc_image *image, gpc_image **input, failure *why)
{
    if (!from->name) {
        *input = image;
        return 0;
    }
    int status = gpc_job_set_input(self->chain->job, from->node, from->name, image);
    gpc_image_free(image);
    return status < 0 ? job_fail(self, why) : 0;
}

static int measure(bands *self, failure *why)
{
    for (guint i = 1; i < feed_count(self); i++) {
        feed *further = feed_at(self, i);
        g_autoptr(gpc_image) image = NULL;
        int result = feed_stand_in(further, &image, why);
        if (result < 0)
            return result;
        if (gpc_job_set_input(self->chain->job, further->node, further->name, image) < 0)
            return job_fail(self, why);
    }
    gpc_canvas input = feed_canvas(feed_at(self, 0));
    if (gpc_job_measure(self->chain->job, &input, &self->result) < 0) {
        int result = job_fail(self, why);
        for (guint i = 1; i < feed_count(self); i++) { /* the service knows their sizes, but not their names */
            gpc_canvas further = feed_canvas(feed_at(self, i));
            fail(why, why->kind, "%s; %s is %dx%d", why->message, feed_at(self, i)->file.path, further.width,
                 further.height);
        }
        return result;
    }
    g_autofree char *what = g_strconcat("the result for ", chain_source(self->chain)->path, NULL);
    return source_check_size(what, self->result.width, self->result.height, why);
}

/* It is asked of the real picture, since a module may do nothing at one size and much at another. */
static int decide_on_filling(const bands *self, failure *why)
{
    feed *input = feed_at(self, 0);
    gpc_canvas canvas = feed_canvas(input);
    if (!self->chain->hides_clear_pixels || canvas.channels != 4 || chain_treats_alpha_as_colour(self->chain))
        return 0;
    gpc_rectangle middle = {self->result.width / 2, self->result.height / 2, 1, 1}, needed;
    if (gpc_job_needs(self->chain->job, &canvas, &middle, 0, NULL, &needed) < 0)
        return job_fail(self, why);
    input->fills_clear_pixels = needed.width > 1 || needed.height > 1 || chain_needs_statistics(self->chain);
    return 0;
}

static row_span widened_for_filling(const bands *self, row_span read, const gpc_rectangle *area, int height)
{
    double shrink = (double)height / self->result.height;
    double margin = MAX(area->y * shrink - read.top, read.bottom - (area->y + area->height) * shrink);
    int more = CLEAR_PIXELS_MARGINS * (int)ceil(MAX(margin, 0));
    return (row_span){MAX(read.top - more, 0), MIN(read.bottom + more, height)};
}

static int ask_needs(const bands *self, const feed *from, const gpc_rectangle *area, row_span *span, failure *why)
{
    gpc_canvas input = feed_canvas(feed_at(self, 0));
    gpc_rectangle needed = {.height = feed_canvas(from).height};
    if (area->height < self->result.height &&
        gpc_job_needs(self->chain->job, &input, area, from->node, from->name, &needed) < 0)
        return job_fail(self, why);
    *span = (row_span){needed.y, needed.y + MAX(needed.height, 1)};
    if (from->fills_clear_pixels)
        *span = widened_for_filling(self, *span, area, feed_canvas(from).height);
    return 0;
}

static double whole_feeds_size(const bands *self)
{
    double size = 0;
    for (guint i = 0; i < feed_count(self); i++)
        size += (double)feed_row_size(feed_at(self, i)) * feed_canvas(feed_at(self, i)).height;
    return size;
}

static int choose_rows(bands *self, failure *why)
{
    gpc_canvas input = feed_canvas(feed_at(self, 0));
    int height = self->result.height;
    double pixels = MAX((double)input.width * input.height, (double)self->result.width * height);
    double result_size = (double)gpc_format_size(self->format) * self->result.width * height;
    double step = MAX(round(MIN(ROW_STEP * (double)height / input.height, ROW_STEP)), 1);
    self->rows = (int)MIN(step * ceil(BAND_PIXELS / pixels * height / step), height);

    for (; 2 * self->rows <= height; self->rows *= 2) {
        row_span span = {0};
        gpc_rectangle middle = {0, (height - self->rows) / 2, self->result.width, self->rows};
        int result = ask_needs(self, feed_at(self, 0), &middle, &span, why);
        if (result < 0)
            return result;
        double share = (double)self->rows / height;
        double share_read = (double)(span.bottom - span.top) / input.height;
        if (share_read == 1)
            break;
        double memory_if_doubled =
            (share_read + share) * whole_feeds_size(self) + 2 * share * BANDS_IN_MEMORY * result_size;
        if (share_read <= share * (1 + tolerated_margin) || memory_if_doubled > BAND_BYTES)
            return 0;
    }
    self->rows = height;
    return 0;
}

static gpc_rectangle bands_area(const bands *self, int band)
{
    int top = band * self->rows;
    return (gpc_rectangle){0, top, self->result.width, MIN(self->rows, self->result.height - top)};
}

static row_span *need_of(const bands *self, int band, guint index)
{
    return &self->needs[(size_t)band * feed_count(self) + index];
}

/* A file is read once, in order, so each band also holds the rows that any later one reaches back to. */
static int find_needs(bands *self, guint index, failure *why)
{
    int top = INT_MAX, bottom = 0;
    for (int band = self->count - 1; band >= 0; band--) {
        gpc_rectangle area = bands_area(self, band);
        row_span *span = need_of(self, band, index);
        int result = ask_needs(self, feed_at(self, index), &area, span, why);
        if (result < 0)
            return result;
        span->top = top = MIN(top, span->top);
    }
    for (int band = 0; band < self->count; band++) {
        row_span *span = need_of(self, band, index);
        span->bottom = bottom = MAX(bottom, span->bottom);
        self->capacities[index] = MAX(self->capacities[index], span->bottom - span->top);
    }
    return 0;
}

/* From the pictures themselves where they fit in memory, else from previews. */
static int gather_statistics(bands *self, failure *why)
{
    double size = whole_feeds_size(self);
    int every = size <= WHOLE_BYTES ? 1 : (int)ceil(sqrt(size / PREVIEW_BYTES)) | 1;
    g_autoptr(gpc_image) input = NULL;
    for (guint i = 0; i < feed_count(self); i++) {
        feed *from = feed_at(self, i);
        int height = feed_canvas(from).height;
        g_autoptr(gpc_image) image = NULL;
        int result =
            every == 1 ? feed_rows(from, 0, height, height, &image, why) : feed_preview(from, every, &image, why);
        if (result == 0)
            result = attach(self, from, g_steal_pointer(&image), &input, why);
        if (result < 0)
            return result;
    }
    g_autoptr(gpc_statistics) statistics = NULL;
    if (gpc_job_analyse(self->chain->job, input, &statistics) < 0 ||
        gpc_job_set_statistics(self->chain->job, statistics) < 0)
        return job_fail(self, why);
    return 0;
}

int bands_plan(bands *self, chain *chain, VipsBandFormat samples, failure *why)
{
    *self = (bands){.chain = chain};
    int result = measure(self, why);
    if (result == 0)
        result = decide_on_filling(self, why);
    if (result < 0)
        return result;
    self->format = pixel_format(self->result.channels, samples);
    result = choose_rows(self, why);
    self->count = (self->result.height + self->rows - 1) / self->rows;
    self->needs = g_new0(row_span, (size_t)self->count * feed_count(self));
    self->capacities = g_new0(int, feed_count(self));
    for (guint i = 0; i < feed_count(self) && result == 0; i++)
        result = find_needs(self, i, why);
    if (result == 0 && self->count > 1 && chain_needs_statistics(chain))
        result = gather_statistics(self, why);
    return result;
}

int bands_run(bands *self, int band, gpc_image *output, failure *why)
{
    g_autoptr(gpc_image) input = NULL;
    for (guint i = 0; i < feed_count(self); i++) {
        const row_span *span = need_of(self, band, i);
        g_autoptr(gpc_image) image = NULL;
        int result = feed_rows(feed_at(self, i), span->top, span->bottom, self->capacities[i], &image, why);
        if (result == 0)
            result = attach(self, feed_at(self, i), g_steal_pointer(&image), &input, why);
        if (result < 0)
            return result;
    }
    gpc_rectangle area = bands_area(self, band);
    g_autoptr(gpc_image) part = NULL;
    if (gpc_image_view(output, &(gpc_rectangle){0, 0, area.width, area.height}, &part) < 0 ||
        gpc_image_place(part, &self->result, 0, area.y) < 0 || gpc_job_run(self->chain->job, input, part) < 0)
        return job_fail(self, why);
    return 0;
}

void bands_clear(bands *self)
{
    g_clear_pointer(&self->needs, g_free);
    g_clear_pointer(&self->capacities, g_free);
}
