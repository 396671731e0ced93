#include "formats/clear_pixels.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum {
    UNREACHED = UINT16_MAX,
};

typedef struct {
    char *pixels;
    size_t stride, sample_size;
    ptrdiff_t width, height;
    uint16_t *distances; /* for each pixel, the steps along rows and columns to the visible one whose colour it has */
} filling;

static void *pixel_at(const filling *self, ptrdiff_t x, ptrdiff_t y)
{
    return self->pixels + y * self->stride + x * 4 * self->sample_size;
}

static bool is_visible(const void *pixel, size_t sample_size)
{
    if (sample_size == sizeof(float))
        return ((const float *)pixel)[3] > 0;
    return sample_size == sizeof(uint16_t) ? ((const uint16_t *)pixel)[3] : ((const uint8_t *)pixel)[3];
}

static void take_if_nearer(const filling *self, ptrdiff_t x, ptrdiff_t y, ptrdiff_t from_x, ptrdiff_t from_y)
{
    uint16_t *own = &self->distances[y * self->width + x], other = self->distances[from_y * self->width + from_x];
    if (other + 1 >= *own)
        return;
    *own = other + 1;
    memcpy(pixel_at(self, x, y), pixel_at(self, from_x, from_y), 3 * self->sample_size);
}

/* From the first pixel on, or with a `step` of -1 from the last. One sweep each way finds the nearest. */
static void sweep(const filling *self, ptrdiff_t step)
{
    for (ptrdiff_t row = 0, y = step > 0 ? 0 : self->height - 1; row < self->height; row++, y += step) {
        for (ptrdiff_t column = 0, x = step > 0 ? 0 : self->width - 1; column < self->width; column++, x += step) {
            if (column > 0)
                take_if_nearer(self, x, y, x - step, y);
            if (row > 0)
                take_if_nearer(self, x, y, x, y - step);
        }
    }
}

static bool has_clear_pixel(const filling *self)
{
    for (ptrdiff_t y = 0; y < self->height; y++)
        for (ptrdiff_t x = 0; x < self->width; x++)
            if (!is_visible(pixel_at(self, x, y), self->sample_size))
                return true;
    return false;
}

bool clear_pixels_fill(void *pixels, int width, int height, size_t stride, size_t sample_size)
{
    filling self = {pixels, stride, sample_size, width, height, NULL};
    if (!has_clear_pixel(&self))
        return false;
    g_autofree uint16_t *distances = self.distances = g_new(uint16_t, (size_t)width * (size_t)height);
    for (ptrdiff_t y = 0; y < height; y++)
        for (ptrdiff_t x = 0; x < width; x++)
            distances[y * width + x] = is_visible(pixel_at(&self, x, y), sample_size) ? 0 : UNREACHED;
    sweep(&self, 1);
    sweep(&self, -1);
    return true;
}

json_object *module_alpha_parameter(const json_object *module)
{
    json_object *parameters = json_member(module, "parameters", json_type_array);
    for (size_t i = 0; json_flag(module, "built_in") && i < json_length(parameters); i++)
        if (g_str_equal(json_string(json_object_array_get_idx(parameters, i), "name", ""), "alpha"))
            return json_object_array_get_idx(parameters, i);
    return NULL;
}
