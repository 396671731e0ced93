/* A picture file that is open for reading from top to bottom. */
#pragma once

#include "apply/profile.h"
#include "apply/traits.h"
#include "base/error.h"

enum {
    SOURCE_MAX_MEGAPIXELS = 2000,
};

typedef enum {
    SOURCE_AS_COLOURS, /* what no matrix and curve can convert comes as linear Rec.2020 */
    SOURCE_AS_NUMBERS, /* the file's own samples */
} source_reading;

typedef struct {
    const char *path;
    VipsImage *pixels; /* upright; grey, RGB or RGBA; 8-bit, 16-bit or float; with the file's metadata */
    profile colours;   /* of the file; linear sRGB stands in where there is none to keep */
    char *colorin;     /* parameters that lead from `pixels` to linear Rec.2020; NULL if they are that already */
    char *rawprepare, *demosaic; /* parameters, if `pixels` is a camera's mosaic */
    bool is_raw, is_pfm, is_grey, is_lossless_webp;
    traits traits;
    int depth;        /* bits per sample in the file; 32 is float */
    GPtrArray *notes; /* for the user: what was left out or assumed; the caller's */
} source;

int source_open(source *self, const char *path, source_reading reading, GPtrArray *notes, failure *why);

/* Copies `count` rows from `top` on to `rows`, with no gaps. No call may start above the end of the one before. */
int source_read(const source *self, int top, int count, void *rows, failure *why);

/* Ends the reading, and fails if the decoder filled in for damage; unless codec_is_alone(), for a harmless flaw too.
 * Nothing else may still refer to `pixels`. */
int source_finish(source *self, failure *why);

void source_close(source *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(source, source_close)

/* Refuses a picture beyond the limit. `what` names it. */
int source_check_size(const char *what, int width, int height, failure *why);
