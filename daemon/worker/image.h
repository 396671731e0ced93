/* Interleaved pixels, as clients hold them. */
#pragma once

#include "gpucompute/module.h"
#include "worker/rect.h"
#include "worker/task.h"

enum {
    MAX_CANVAS_EDGE = 1 << 20
};

typedef struct {
    unsigned char *data; /* the first pixel of `rect`; NULL in a job that is only measured */
    size_t stride;
    int sample, channels;
    gpc_rect rect;
    int canvas_width, canvas_height;
    double scale;
    int node;         /* the node that it is given to, from 1; 0 for the job's own */
    const char *name; /* the input's name, or "output" */
} image;

/* Fills all but `node` and `name`, which it uses in messages. */
int image_parse(image *self, const json_object *description, bool written, task *work);

/* As jobs name it: "rgba_f32". */
char *image_format(const image *self);

static inline size_t image_sample_size(const image *self)
{
    return self->sample == GPC_SAMPLE_U8 ? 1 : self->sample == GPC_SAMPLE_F32 ? 4 : 2;
}

static inline size_t image_row_size(const image *self)
{
    return (size_t)rect_width(self->rect) * self->channels * image_sample_size(self);
}

static inline size_t image_size(const image *self)
{
    return image_row_size(self) * rect_height(self->rect);
}

static inline unsigned char *image_pixel(const image *self, int x, int y)
{
    return self->data + (y - self->rect.y0) * self->stride +
           (size_t)(x - self->rect.x0) * self->channels * image_sample_size(self);
}

/* As the kernels that unpack and pack take it. */
static inline gpc_pixels image_pixels(const image *self)
{
    const size_t cache_bytes = 16 << 20;
    return (gpc_pixels){self->data, self->stride, self->rect.x0, self->rect.y0, image_size(self) > cache_bytes, NULL};
}

/* Stores that bypassed the cache are seen by others only after their thread has called this. */
static inline void image_publish(void)
{
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

/* Whether going through `rect` takes longer than waking other threads. */
static inline bool image_is_worth_threads(const image *self, gpc_rect rect)
{
    return (size_t)rect_area(rect) * self->channels * image_sample_size(self) > 1 << 20;
}

/* An image of the same kind that covers `rect`, with tight rows, at `data`. */
image image_like(const image *self, gpc_rect rect, void *data);

/* The samples of row y from x0 to x1 as floats, still interleaved. They are converted into `spare` if need be. */
const float *image_floats(const image *self, const gpc_plumbing *plumbing, int y, int x0, int x1, float *spare);

/* The largest finite magnitude in each of the first two channels. It stops short if the task is cancelled. */
void image_peaks(const image *self, const gpc_plumbing *plumbing, const task *work, float peaks[2]);
