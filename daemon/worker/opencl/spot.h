/* Which parts of a tile are recomputed natively. docs/drivers.md says what this can miss. */
#pragma once

#include "worker/opencl/sample.h"

/* What a job's tiles share: a row may cost more than one tile can afford, so they save up for it. */
typedef struct {
    GRand *random;
    double rows_due;
    double job_pixels; /* of the largest plane so far, over all its tiles */
} spot_purse;

spot_purse spot_purse_new(void);

/* Gives samples, of which at least one covers each launch. `share` is the tile's part of the whole job, from 0 to 1. */
GPtrArray *spots_choose(const tile *of, double share, spot_purse *purse);

/* A row and a column of `area`. */
void spots_cross(spot_purse *purse, gpc_rect area, gpc_rect lines[2]);
