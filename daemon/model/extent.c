#include "model/extent.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

uint64_t extent_pixel_bytes(const char *format)
{
    static const char *const layouts[] = {"gray_", "xy_", "rgb_", "rgba_"};
    static const struct {
        const char *name;
        uint64_t bytes;
    } samples[] = {{"u8", 1}, {"u16", 2}, {"f16", 2}, {"f32", 4}};

    for (size_t layout = 0; layout < G_N_ELEMENTS(layouts); layout++) {
        size_t length = strlen(layouts[layout]);
        if (strncmp(format, layouts[layout], length) != 0)
            continue;
        for (size_t sample = 0; sample < G_N_ELEMENTS(samples); sample++)
            if (strcmp(format + length, samples[sample].name) == 0)
                return (layout + 1) * samples[sample].bytes;
    }
    return 0;
}

static uint64_t end_of(const extent *bytes)
{
    return bytes->offset + (bytes->rows - 1) * bytes->stride + bytes->row_bytes;
}

int extent_of_image(const json_object *image, const char *role, uint64_t buffer_size, extent *bytes, failure *why)
{
    const char *format = json_string(image, "format", "");
    uint64_t pixel = extent_pixel_bytes(format);
    if (pixel == 0)
        return fail(why, ERROR_INVALID_JOB,
                    "%s has the unknown format '%.32s'; use gray, xy, rgb or rgba with _u8, _u16, _f16 or _f32", role,
                    format);
    int64_t width = json_integer(image, "width", 0), height = json_integer(image, "height", 0);
    if (width < 1 || height < 1 || width > INT32_MAX || height > INT32_MAX)
        return fail(why, ERROR_INVALID_JOB, "%s needs a width and a height from 1 to 2^31 - 1", role);

    int64_t row_bytes = width * (int64_t)pixel;
    int64_t offset = json_integer(image, "offset", 0), stride = json_integer(image, "stride", row_bytes);
    if (offset < 0)
        return fail(why, ERROR_BAD_BUFFER, "%s has a negative offset", role);
    if (stride < row_bytes)
        return fail(why, ERROR_BAD_BUFFER, "%s has a stride of %" PRId64 " bytes, but a row takes %" PRId64, role,
                    stride, row_bytes);

    int64_t end;
    if (__builtin_mul_overflow(height - 1, stride, &end) || __builtin_add_overflow(end, offset, &end) ||
        __builtin_add_overflow(end, row_bytes, &end))
        end = INT64_MAX;
    if ((uint64_t)end > buffer_size)
        return fail(why, ERROR_BAD_BUFFER,
                    "%s (%" PRId64 "x%" PRId64 " %s) needs %" PRId64 " bytes, but its buffer has only %" PRIu64, role,
                    width, height, format, end, buffer_size);
    *bytes = (extent){(uint64_t)offset, (uint64_t)stride, (uint64_t)row_bytes, (uint64_t)height};
    return 0;
}

bool extent_overlaps(const extent *a, const extent *b)
{
    if (a->offset > b->offset)
        return extent_overlaps(b, a);
    if (b->offset >= end_of(a))
        return false;
    if (a->stride != b->stride)
        return true;
    uint64_t column = (b->offset - a->offset) % a->stride;
    return column < a->row_bytes || column + b->row_bytes > a->stride;
}
