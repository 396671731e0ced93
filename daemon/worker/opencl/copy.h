/* Copying rows of pixels, with a look at each sample on the way, which costs nothing while memory sets the pace. */
#pragma once

#include "worker/image.h"

/* Copies `rect` between images of one format, on all threads if that pays. Gives the rows of it that hold a value that
 * is not finite. */
gpc_rect copy_pixels(const image *to, const image *from, gpc_rect rect);
