/* A module with its parameters and its input: the job, and what reads what. Rectangles are GEGL's, at full size. */
#pragma once

#include <gegl.h>
#include <gpucompute.h>

#include "base/error.h"
#include "gegl/formats.h"

typedef struct {
    const json_object *module;
    gpc_client *client; /* the process's */
    gpc_job *job;
    gpc_image *scratch[2]; /* rendering.c's, for input and output */

    char *configuration; /* NULL until one has been measured */
    failure why;
    formats formats;
    GeglRectangle input, result; /* after a failure, the same */
    int block;                   /* edge of the squares that are worth a job; 0 for the whole picture */
    bool fills_clear_pixels;     /* since it reads its neighbours' colours, and not their alpha */
} filter;

void filter_clear(filter *self);

/* Cheap when nothing has changed. After a failure, filter_is_usable() is false and `why` has the cause. */
void filter_configure(filter *self, const char *settings, const char *device, GeglRectangle input, const Babl *source);
bool filter_is_usable(const filter *self);

/* Takes the library's message if `result` is an error, and returns `result`. */
int filter_check(filter *self, int result);

/* Of the picture `input`, which is shrunk by `scale`, the part that is read for the part `output` of `result`. */
int filter_needs(filter *self, GeglRectangle input, GeglRectangle result, double scale, GeglRectangle output,
                 GeglRectangle *needed);
gpc_canvas filter_canvas(GeglRectangle box, const Babl *format, double scale);

GeglRectangle filter_required(filter *self, GeglRectangle output);
GeglRectangle filter_invalidated(filter *self, GeglRectangle changed);
GeglRectangle filter_worth_computing(const filter *self, GeglRectangle output);

/* The smallest rectangle of whole squares that holds `area`. */
GeglRectangle rectangle_aligned(GeglRectangle area, int edge);
GeglRectangle rectangle_within(GeglRectangle area, GeglRectangle bounds);
