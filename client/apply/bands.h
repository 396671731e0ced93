/* Runs a chain on a picture in full-width bands from top to bottom, so that memory does not grow with its height. */
#pragma once

#include "apply/chain.h"

enum {
    BANDS_IN_MEMORY = 2, /* of the result: one is encoded while the next is computed */
};

typedef struct {
    int top, bottom; /* the bottom row is not included */
} row_span;

typedef struct {
    chain *chain;
    gpc_canvas result;
    gpc_format format;
    int rows, count; /* the height of every band but the last, and how many there are */
    row_span *needs; /* for each band, the rows of each feed */
    int *capacities; /* for each feed, the most rows that a band needs */
} bands;

/* Measures the result, chooses the bands and gathers whole-image statistics if the chain needs them. */
int bands_plan(bands *self, chain *chain, VipsBandFormat samples, failure *why);

/* Computes the next band into the top of `output`, which is `rows` high. */
int bands_run(bands *self, int band, gpc_image *output, failure *why);

void bands_clear(bands *self);
