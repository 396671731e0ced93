#include "resample.h"

#include <stdint.h>
#include <stdlib.h>

#include "block.h"
#include "quad.h"

#include "resample.cl"

enum {
    OCTET = 8, /* taps along a row come in multiples of this, on every processor alike */
    ROWS_FIRST_SHRINK = 8,
};

#ifdef __AVX__
typedef float octet __attribute__((vector_size(OCTET * sizeof(float)), aligned(sizeof(float))));

FUNCTION quad products(const float *weights, const float *values, int taps)
{
    octet sum = *(const octet *)weights * *(const octet *)values;
    for (int tap = OCTET; tap < taps; tap += OCTET)
        sum += *(const octet *)(weights + tap) * *(const octet *)(values + tap);
    return __builtin_shufflevector(sum, sum, 0, 1, 2, 3) + __builtin_shufflevector(sum, sum, 4, 5, 6, 7);
}
#else
FUNCTION quad products(const float *weights, const float *values, int taps)
{
    quad sum = {0};
    for (int tap = 0; tap < taps; tap += 4)
        sum += *(const quad *)(weights + tap) * *(const quad *)(values + tap);
    return sum;
}
#endif

/* A pixel's taps lie side by side, so they fill the vector. Four pixels share the adding up, and all rows the search.
 */
FUNCTION void resample_rows_by(PLANES, const int taps, gpc_rect area)
{
    for (int x = area.x0; x < area.x1; x += 4) {
        const float *weights[4];
        int first[4];
        UNROLLED_FOR (int i = 0; i < 4; i++) {
            weights[i] = input_row(k, 1, x + i < area.x1 ? x + i : x);
            first[i] = (int)weights[i][taps];
        }
        for (int y = area.y0; y < area.y1; y++) {
            const float *from = input_row(k, 0, y);
            quad sums[4];
            UNROLLED_FOR (int i = 0; i < 4; i++)
                sums[i] = products(weights[i], from + first[i], taps);
            transpose_quads(sums);
            *(quad *)(output_row(k, 0, y) + x) = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
    }
}

/* Short loops are worth unrolling. */
static void resample_rows_native(PLANES, const void *uniforms, gpc_rect area)
{
    int taps = ((const resample_uniforms *)uniforms)->taps;
    if (taps == OCTET)
        resample_rows_by(k, OCTET, area);
    else if (taps == 2 * OCTET)
        resample_rows_by(k, 2 * OCTET, area);
    else if (taps == 3 * OCTET)
        resample_rows_by(k, 3 * OCTET, area);
    else
        resample_rows_by(k, taps, area);
}

static row_taps column_taps(PLANES, const void *uniforms, int y)
{
    const float *weights = input_row(k, 1, y);
    return (row_taps){weights, (int)weights[((const resample_uniforms *)uniforms)->taps]};
}

static void resample_columns_native(PLANES, const void *uniforms, gpc_rect area)
{
    weigh_rows(k, uniforms, column_taps, ((const resample_uniforms *)uniforms)->taps, area);
}

static int greatest_common_divisor(int a, int b)
{
    while (b) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Fills the table of resample.cl, and gives the footprint of its taps. */
static gpc_reach fill_table(float *table, int taps, int from, int to, gpc_filter filter)
{
    gpc_reach reach = {0, 0, from, to};
    int period = to / greatest_common_divisor(from, to);
    double stretch = fmax((double)from / to, 1);
    for (int position = 0; position < to; position++) {
        float *weights = table + (size_t)position * (taps + 1);
        int anchor = (int)((int64_t)position * from / to);
        double centre = ((double)((int64_t)position * from % to) + 0.5 * (from - to)) / to;
        int first = (int)floor(centre - filter.radius * stretch) + 1;
        reach.before = -first > reach.before ? -first : reach.before;
        reach.after = first + taps - 1 > reach.after ? first + taps - 1 : reach.after;
        weights[taps] = (float)(anchor + first);
        if (position >= period) {
            memcpy(weights, weights - (size_t)period * (taps + 1), taps * sizeof *weights);
            continue;
        }
        double total = 0;
        for (int tap = 0; tap < taps; tap++) {
            double distance = fabs(first + tap - centre) / stretch;
            weights[tap] = distance < filter.radius ? (float)filter.weight(distance) : 0;
            total += weights[tap];
        }
        for (int tap = 0; tap < taps; tap++)
            weights[tap] = (float)(weights[tap] / total);
    }
    return reach;
}

static void resample_along(gpc_plan *plan, gpc_plane *planes, int count, bool vertical, int to, gpc_filter filter)
{
    int from = vertical ? planes->height : planes->width, multiple = vertical ? 1 : OCTET;
    if (from == to)
        return;
    resample_uniforms u = {multiple * (int)ceil(2 * filter.radius * fmax((double)from / to, 1) / multiple)};
    float *values = malloc((size_t)to * (u.taps + 1) * sizeof *values);
    if (!values) {
        gpc_plan_refuse(plan, "there is no memory for the weights of %d pixels", to);
        return;
    }
    gpc_reach reach = fill_table(values, u.taps, from, to, filter);
    gpc_read table = gpc_whole(gpc_plan_table(plan, values, u.taps + 1, to));
    free(values);

    for (gpc_plane *plane = planes; plane < planes + count; plane++) {
        gpc_pass down = {&resample_columns, &u, plane->width, to, .reads = {{*plane, .y = reach}, table}};
        gpc_pass across = {&resample_rows, &u, to, plane->height, .reads = {{*plane, .x = reach}, table}};
        gpc_plan_pass(plan, vertical ? &down : &across, plane);
    }
}

/* Columns are the cheaper direction, so they get the larger of the two pictures, unless so many rows go into one that
 * holding them at their old width would take much memory. */
void gpc_resample(gpc_plan *plan, gpc_plane *planes, int count, int width, int height, gpc_filter filter)
{
    if (planes->width / width > GPC_MAX_SHRINK || planes->height / height > GPC_MAX_SHRINK) {
        gpc_plan_refuse(plan, "%dx%d is over %d times smaller than the picture; shrink it in two steps", width, height,
                        GPC_MAX_SHRINK);
        return;
    }
    bool columns_first = height < planes->height && planes->height / height < ROWS_FIRST_SHRINK;
    resample_along(plan, planes, count, columns_first, columns_first ? height : width, filter);
    resample_along(plan, planes, count, !columns_first, columns_first ? width : height, filter);
}
