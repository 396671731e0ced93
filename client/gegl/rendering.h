/* Computing an area of an operation's output. */
#pragma once

#include "gegl/filter.h"

typedef struct {
    filter *filter;
    GeglNode *source;
    GeglBuffer *input; /* holds filter_required() of the area */
    GeglBuffer *output;
    GeglRectangle area; /* at full size */
    int level;          /* of the mipmap: each halves the size */
} rendering;

/* For g_object_unref(): the input, stretched if the module would have resized it. */
GeglBuffer *rendering_stand_in(const rendering *self);

/* After a failure the filter's `why` has the cause. */
int rendering_run(const rendering *self);
