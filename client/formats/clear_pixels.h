/* Most filters read their neighbours' colours and not their alpha, so whatever a file hides under clear pixels would
 * draw a rim or a halo on the visible ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/json.h"

/* A clear pixel that a visible one reads is at most twice the margin from it, along rows and columns, and so from the
 * pixel whose colour it takes. With that much more at hand, results do not depend on where pieces end, wherever the
 * input was visible. Elsewhere only modules that weigh by alpha show anything, and to them a clear pixel counts a
 * thousandth. */
enum {
    CLEAR_PIXELS_MARGINS = 2
};

/* Gives each pixel of alpha 0 the colour of the nearest visible one, which is how modules see past a picture's edge
 * too. `pixels` are RGBA, with samples of 8 or 16 bits or floats, and rows `stride` bytes apart. False if none is
 * clear. */
bool clear_pixels_fill(void *pixels, int width, int height, size_t stride, size_t sample_size);

/* The parameter with which a built-in module weighs colours by alpha, or NULL. */
json_object *module_alpha_parameter(const json_object *module);
