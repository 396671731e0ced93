#pragma once

/* The sum of `taps` rows of input 0 from `top` on. Their weights are a row of input 1. */
FUNCTION void sum_weighted_rows(PLANES, int top, int taps, int weights_row, PIXELS, int y)
{
    float sums[GPC_RUN];
    EACH_PIXEL
        OWN(sums) = 0.0F;
    for (int tap = 0; tap < taps; tap++) {
        float weight = AT(1, tap, weights_row);
        EACH_PIXEL
            OWN(sums) += weight * AT(0, x, top + tap);
    }
    EACH_PIXEL
        OUT(0, OWN(sums));
}
