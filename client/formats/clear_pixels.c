#include "formats/clear_pixels.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum {
    UNREACHED = UINT16_MAX,
};

/* So that each size of sample gets loops of its own, which are several times as fast. */
#define INLINED __attribute__((always_inline)) static inline

typedef struct {
    char *pixels;
    ptrdiff_t stride, sample_size, width, height;
} filling;

INLINED char *pixel_at(filling self, ptrdiff_t x, ptrdiff_t y)
{
    return self.pixels + y * self.stride + x * 4 * self.sample_size;
}

INLINED bool is_visible(filling self, ptrdiff_t x, ptrdiff_t y)
{
    const void *pixel = pixel_at(self, x, y);
    if (self.sample_size == sizeof(float))
        return ((const float *)pixel)[3] > 0;
    return self.sample_size == sizeof(uint16_t) ? ((const uint16_t *)pixel)[3] : ((const uint8_t *)pixel)[3];
}

INLINED bool has_clear_pixel(filling self)
{
    int clear = 0;
    for (ptrdiff_t y = 0; y < self.height && !clear; y++)
        for (ptrdiff_t x = 0; x < self.width; x++)
            clear |= !is_visible(self, x, y);
    return clear;
}

/* From the first pixel on, or with a `step` of -1 from the last. One sweep each way finds the nearest. `distances` has
 * for each pixel the steps along rows and columns to the visible one whose colour it has. */
INLINED void sweep(filling self, uint16_t *distances, ptrdiff_t step)
{
    for (ptrdiff_t row = 0, y = step > 0 ? 0 : self.height - 1; row < self.height; row++, y += step) {
        int beside = UNREACHED;
        for (ptrdiff_t column = 0, x = step > 0 ? 0 : self.width - 1; column < self.width; column++, x += step) {
            uint16_t *own = &distances[y * self.width + x];
            int behind = row > 0 ? own[-step * self.width] : UNREACHED, nearest = MIN(beside, behind) + 1;
            if (nearest < *own) {
                *own = (uint16_t)nearest;
                memcpy(pixel_at(self, x, y),
                       beside <= behind ? pixel_at(self, x - step, y) : pixel_at(self, x, y - step),
                       3 * (size_t)self.sample_size);
            }
            beside = *own;
        }
    }
}

INLINED bool fill(filling self)
{
    if (!has_clear_pixel(self))
        return false;
    g_autofree uint16_t *distances = g_new(uint16_t, (size_t)self.width * (size_t)self.height);
    int has_visible = 0;
    for (ptrdiff_t y = 0; y < self.height; y++) {
        for (ptrdiff_t x = 0; x < self.width; x++) {
            bool visible = is_visible(self, x, y);
            distances[y * self.width + x] = visible ? 0 : UNREACHED;
            has_visible |= visible;
        }
    }
    if (has_visible) {
        sweep(self, distances, 1);
        sweep(self, distances, -1);
    }
    return true;
}

bool clear_pixels_fill(void *pixels, int width, int height, size_t stride, size_t sample_size)
{
    if (sample_size == sizeof(float))
        return fill((filling){pixels, (ptrdiff_t)stride, sizeof(float), width, height});
    if (sample_size == sizeof(uint16_t))
        return fill((filling){pixels, (ptrdiff_t)stride, sizeof(uint16_t), width, height});
    return fill((filling){pixels, (ptrdiff_t)stride, sizeof(uint8_t), width, height});
}

json_object *module_alpha_parameter(const json_object *module)
{
    json_object *parameters = json_member(module, "parameters", json_type_array);
    for (size_t i = 0; json_flag(module, "built_in") && i < json_length(parameters); i++)
        if (g_str_equal(json_string(json_object_array_get_idx(parameters, i), "name", ""), "alpha"))
            return json_object_array_get_idx(parameters, i);
    return NULL;
}
