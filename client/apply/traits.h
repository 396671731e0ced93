/* What a file says of itself that libvips does not pass on. */
#pragma once

#include "apply/metadata.h"

typedef struct {
    metadata_kinds metadata;
    bool is_white_at_zero; /* a TIFF's grey */
    struct {
        int count; /* of channels after the colours */
        int alpha; /* which of them is the first alpha, counted from 1; or 0 */
        bool is_premultiplied;
    } tiff_extras;
    struct {
        bool has_codes, is_srgb, has_chromaticities;
        unsigned char codes[4];      /* cICP: primaries, curve, matrix, and whether the range is full */
        double gamma;                /* that encoded the samples, or 0 */
        double chromaticities[4][2]; /* x and y of white, red, green and blue */
    } png;
} traits;

/* Finds nothing where the file is damaged, which is for the decoder to tell. */
traits traits_read(const char *path, format_kind kind);
