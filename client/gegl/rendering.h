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

/* After a failure the filter's `why` has the cause. */
int rendering_run(const rendering *self);
