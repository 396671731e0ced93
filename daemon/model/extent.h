/* The bytes that an image takes in its buffer. */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef struct {
    uint64_t offset, stride, row_bytes, rows;
} extent;

/* 0 for an unknown format. */
uint64_t extent_pixel_bytes(const char *format);

/* Checks that `image`, as a job describes it, lies within `buffer_size` bytes. `role` names it in the message. */
int extent_of_image(const json_object *image, const char *role, uint64_t buffer_size, extent *bytes, failure *why);

/* Exact for equal strides, such as two tiles of one picture; otherwise it errs towards true. */
bool extent_overlaps(const extent *a, const extent *b);
