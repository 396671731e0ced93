#include "worker/image.h"

#include <float.h>
#include <string.h>

static const double MIN_SCALE = 1.0 / 4096, MAX_SCALE = 16;

static const char *const channels[] = {"gray_", "xy_", "rgb_", "rgba_"};
static const char *const samples[] = {"u8", "u16", "f16", "f32"};

char *image_format(const image *self)
{
    return g_strconcat(channels[self->channels - 1], samples[self->sample], NULL);
}

static bool parse_format(image *self, const char *format)
{
    for (self->channels = 1; self->channels <= 4; self->channels++) {
        const char *prefix = channels[self->channels - 1];
        for (self->sample = 0; self->sample < 4 && g_str_has_prefix(format, prefix); self->sample++)
            if (g_str_equal(format + strlen(prefix), samples[self->sample]))
                return true;
    }
    return false;
}

static int find_pixels(image *self, const json_object *description, bool written, task *work)
{
    const buffer *memory = task_buffer(work, json_integer(description, "buffer", -1));
    if (!memory)
        return fail(&work->why, ERROR_BAD_BUFFER, "the buffer of the image '%s' could not be mapped", self->name);
    if (written && !memory->writable)
        return fail(&work->why, ERROR_BAD_BUFFER, "the output's buffer is read-only or sealed against writing");

    size_t row = image_row_size(self), offset = json_integer(description, "offset", 0), end;
    self->stride = json_integer(description, "stride", 0);
    self->stride = self->stride ? self->stride : row;
    if (offset % image_sample_size(self) || self->stride % image_sample_size(self))
        return fail(&work->why, ERROR_BAD_BUFFER, "offset and stride of the image '%s' must be multiples of %zu",
                    self->name, image_sample_size(self));
    if (self->stride < row || __builtin_mul_overflow(self->stride, rect_height(self->rect) - 1, &end) ||
        __builtin_add_overflow(end, row, &end) || __builtin_add_overflow(end, offset, &end) || end > memory->size)
        return fail(&work->why, ERROR_BAD_BUFFER, "the image '%s' does not fit its stride and its buffer of %zu bytes",
                    self->name, memory->size);
    self->data = memory->data + offset;
    return 0;
}

/* Out of range gives -1, so that sums of two cannot overflow. */
static int coordinate(const json_object *description, const char *key, int fallback)
{
    int64_t value = json_integer(description, key, fallback);
    return value >= 0 && value <= MAX_CANVAS_EDGE ? (int)value : -1;
}

int image_parse(image *self, const json_object *description, bool written, task *work)
{
    if (!description)
        return fail(&work->why, ERROR_INVALID_JOB, "the job has no %s image", self->name);
    const char *format = json_string(description, "format", "");
    if (!parse_format(self, format))
        return fail(&work->why, ERROR_INVALID_JOB, "the image '%s' has the unknown format '%s'", self->name, format);

    for (const char *const *key = (const char *[]){"width", "height", "canvas_width", "canvas_height", NULL}; *key;
         key++)
        if (json_integer(description, *key, 0) > MAX_CANVAS_EDGE)
            return fail(&work->why, ERROR_LIMIT_EXCEEDED, "the %s of the image '%s' may be at most %d pixels", *key,
                        self->name, MAX_CANVAS_EDGE);
    int x = coordinate(description, "x", 0), width = coordinate(description, "width", 0);
    int y = coordinate(description, "y", 0), height = coordinate(description, "height", 0);
    self->rect = (gpc_rect){x, y, x + width, y + height};
    /* An output's canvas follows from the chain. */
    self->canvas_width = written ? MAX_CANVAS_EDGE : coordinate(description, "canvas_width", width);
    self->canvas_height = written ? MAX_CANVAS_EDGE : coordinate(description, "canvas_height", height);
    if (rect_is_empty(self->rect) ||
        !rect_contains((gpc_rect){0, 0, self->canvas_width, self->canvas_height}, self->rect))
        return fail(&work->why, ERROR_INVALID_JOB, "the image '%s' must have a size and lie on its canvas", self->name);

    self->scale = json_number(description, "scale", 1);
    if (!(self->scale >= MIN_SCALE && self->scale <= MAX_SCALE))
        return fail(&work->why, ERROR_INVALID_JOB, "the scale of the image '%s' is %g; it goes from %g to %g",
                    self->name, self->scale, MIN_SCALE, MAX_SCALE);
    return json_member(description, "buffer", json_type_int) ? find_pixels(self, description, written, work) : 0;
}

image image_like(const image *self, gpc_rect rect, void *data)
{
    image like = *self;
    like.rect = rect;
    like.data = data;
    like.stride = image_row_size(&like);
    return like;
}

const float *image_floats(const image *self, const gpc_plumbing *plumbing, int y, int x0, int x1, float *spare)
{
    if (self->sample == GPC_SAMPLE_F32)
        return (const float *)image_pixel(self, x0, y);
    gpc_rect run = {0, 0, (x1 - x0) * self->channels, 1};
    gpc_planes planes = {.out = {{spare, &(int){0}, run}}, .pixels = {.data = image_pixel(self, x0, y)}};
    plumbing->unpack->native(&planes, &(gpc_layout){self->sample, 1, 1}, run);
    return spare;
}

static inline float raised_to(float peak, float value)
{
    float magnitude = fabsf(value) <= FLT_MAX ? fabsf(value) : 0;
    return magnitude > peak ? magnitude : peak;
}

void image_peaks(const image *self, const gpc_plumbing *plumbing, const task *work, float peaks[2])
{
    enum {
        PERIOD = 24
    }; /* whole pixels of any channel count, and whole vectors */
    int count = rect_width(self->rect) * self->channels;
    float lanes[PERIOD] = {0};
#pragma omp parallel reduction(max : lanes) if (rect_area(self->rect) > 1 << 18)
    {
        g_autofree float *spare = g_new(float, count);
#pragma omp for
        for (int y = self->rect.y0; y < self->rect.y1; y++) {
            if (task_is_cancelled(work))
                continue;
            const float *row = image_floats(self, plumbing, y, self->rect.x0, self->rect.x1, spare);
            int i = 0;
            for (; i + PERIOD <= count; i += PERIOD) {
#pragma omp simd
                for (int lane = 0; lane < PERIOD; lane++)
                    lanes[lane] = raised_to(lanes[lane], row[i + lane]);
            }
            for (; i < count; i++)
                lanes[i % PERIOD] = raised_to(lanes[i % PERIOD], row[i]);
        }
    }
    peaks[0] = peaks[1] = 0;
    for (int lane = 0; lane < PERIOD; lane++)
        if (lane % self->channels < 2)
            peaks[lane % self->channels] = MAX(peaks[lane % self->channels], lanes[lane]);
}
