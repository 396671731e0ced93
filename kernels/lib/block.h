/* Weighted sums along and of rows, for native schedules. Outputs are made several at once, to share their loads. */
#pragma once

#include "vector.h"

/* For the file that includes this. Its sums just fit the registers, and these two optimisations would spill them. */
#ifndef __clang__
#pragma GCC optimize("no-schedule-insns", "no-predictive-commoning")
#endif

enum {
    BLOCK_ROWS = 3,
    BLOCK_VECTORS = 4, /* with the rows' weights and one input, the sums fill 16 registers */
    BLOCK_WIDTH = BLOCK_VECTORS * LANES,
    BLOCK_BATCH = 4 * BLOCK_ROWS, /* rows whose taps are looked up together */
};

/* Adds the last `count` of the four taps up to `last`, on both sides. */
FUNCTION void add_taps_across(vector sums[BLOCK_VECTORS], const float *centre, const float *weights, int last,
                              const int count)
{
    UNROLLED_FOR (int i = 0; i < BLOCK_VECTORS; i++) {
        const float *left = centre + i * LANES - last, *right = centre + i * LANES + last - 4;
        UNROLLED_FOR (int back = count - 1; back >= 0; back--)
            sums[i] += weights[last - back] *
                       (count < 2 ? vector_load(left + back) + vector_load(right + 4 - back)
                                  : vector_load_shifted(left, back) + vector_load_shifted(right, 4 - back));
    }
}

/* The weights run from the centre outwards. */
FUNCTION void convolve_line(float *to, const float *from, int width, const float *weights, int radius)
{
    for (int x = 0; x < width; x += BLOCK_WIDTH) {
        vector sums[BLOCK_VECTORS];
        UNROLLED_FOR (int i = 0; i < BLOCK_VECTORS; i++)
            sums[i] = weights[0] * vector_load(from + x + i * LANES);
        for (int last = 4; last <= radius; last += 4)
            add_taps_across(sums, from + x, weights, last, 4);
        UNROLLED_FOR (int rest = 1; rest < 4; rest++)
            if (radius % 4 == rest)
                add_taps_across(sums, from + x, weights, radius, rest);
        UNROLLED_FOR (int i = 0; i < BLOCK_VECTORS; i++)
            vector_store(to + x + i * LANES, sums[i]);
    }
}

/* An output row is the sum of the input rows from `top` down, times these. */
typedef struct {
    const float *weights;
    int top;
} row_taps;

/* The `rows` output rows start in order, and all before the first one ends. So going down the input, they join one by
 * one and then leave one by one, and no row sees a value beyond its taps, which might be a NaN. */
FUNCTION void weigh_block(PLANES, const row_taps *taps, const int rows, const bool inside, int count, int x, int y)
{
    const gpc_view input = k->in[0];
    vector sums[BLOCK_ROWS][BLOCK_VECTORS] = {0};
    ptrdiff_t at = taps[0].top;
    UNROLLED_FOR (int phase = 0; phase < 2 * rows - 1; phase++) {
        const int first = phase < rows ? 0 : phase - rows + 1, last = phase < rows ? phase : rows - 1;
        for (ptrdiff_t end = phase < rows - 1 ? taps[phase + 1].top : taps[first].top + count; at < end; at++) {
            const float *from = input.data + x + (inside ? GPC_ROW(input, at) : GPC_NEAREST_ROW(input, (int)at));
            UNROLLED_FOR (int i = 0; i < BLOCK_VECTORS; i++) {
                vector value = vector_held(vector_load(from + i * LANES));
                UNROLLED_FOR (int row = first; row <= last; row++)
                    sums[row][i] += taps[row].weights[at - taps[row].top] * value;
            }
        }
    }
    UNROLLED_FOR (int row = 0; row < rows; row++) {
        float *to = output_row(k, 0, y + row) + x;
        UNROLLED_FOR (int i = 0; i < BLOCK_VECTORS; i++)
            vector_store(to + i * LANES, sums[row][i]);
    }
}

/* Fills `area` of output 0 from `count` rows of input 0 each. `find` gives a row's taps, which never move up.
 * It goes down before across, so that the rows that one block reads are still in the first cache for the next. */
FUNCTION void weigh_rows(PLANES, const void *uniforms, row_taps (*find)(PLANES, const void *uniforms, int y), int count,
                         gpc_rect area)
{
    for (int y = area.y0; y < area.y1; y += BLOCK_BATCH) {
        row_taps taps[BLOCK_BATCH];
        int rows = clamped_int(area.y1 - y, 1, BLOCK_BATCH);
        for (int row = 0; row < rows; row++)
            taps[row] = find(k, uniforms, y + row);
        bool together = taps[0].top >= k->in[0].window.y0 && taps[rows - 1].top + count <= k->in[0].window.y1;
        for (int row = 1; row < rows; row++)
            together &= (BLOCK_ROWS - 1) * (taps[row].top - taps[row - 1].top) <= count;

        for (int x = area.x0; x < area.x1; x += BLOCK_WIDTH) {
            int row = 0;
            for (; together && row + BLOCK_ROWS <= rows; row += BLOCK_ROWS)
                weigh_block(k, taps + row, BLOCK_ROWS, true, count, x, y + row);
            for (; together && row + 2 <= rows; row += 2)
                weigh_block(k, taps + row, 2, true, count, x, y + row);
            for (; row < rows; row++)
                weigh_block(k, taps + row, 1, false, count, x, y + row);
        }
    }
}
