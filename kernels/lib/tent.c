#include "tent.h"

#include "block.h"

#include "tent.cl"

enum {
    RUN = 1024, /* pixels whose column sums are held at once */
    MAX_TAPS = 2 * GPC_MAX_TENT_RADIUS + 1,
};

FUNCTION void sum_columns(float *to, const float *const *rows, const float *weights, const int radius, int width)
{
    for (int x = 0; x < width; x += LANES) {
        vector sum = vector_load(rows[radius] + x);
        for (int tap = 1; tap <= radius; tap++)
            sum += weights[tap] * (vector_load(rows[radius - tap] + x) + vector_load(rows[radius + tap] + x));
        vector_store(to + x, sum);
    }
}

/* Plane by plane, so that the processor follows few rows at a time, and with each column summed once. */
FUNCTION void sum_area(PLANES, const int radius, gpc_rect area)
{
    _Alignas(64) float columns[RUN + 2 * GPC_ROW_SLACK];
    float weights[GPC_MAX_TENT_RADIUS + 1];
    UNROLLED_FOR (int tap = 0; tap <= radius; tap++)
        weights[tap] = tent_weight(tap, radius);
    for (int i = 0; i < GPC_TENT_PLANES; i++)
        for (int y = area.y0; y < area.y1; y++)
            for (int x = area.x0; x < area.x1; x += RUN) {
                int width = clamped_int(area.x1 - x, 0, RUN), first = (x - radius) & -LANES;
                const float *rows[MAX_TAPS];
                for (int tap = 0; tap <= 2 * radius; tap++)
                    rows[tap] = input_row(k, i, y + tap - radius) + first;
                sum_columns(columns, rows, weights, radius, x - first + width + radius);
                convolve_line(output_row(k, i, y) + x, columns + (x - first), width, weights, radius);
            }
}

static void tent_native(PLANES, const void *uniforms, gpc_rect area)
{
    int radius = ((const tent_uniforms *)uniforms)->radius;
    if (radius == 1)
        sum_area(k, 1, area);
    else if (radius == 2)
        sum_area(k, 2, area);
    else if (radius == 3)
        sum_area(k, 3, area);
    else
        sum_area(k, GPC_MAX_TENT_RADIUS, area);
}

void gpc_tent_sums(gpc_plan *plan, gpc_plane planes[GPC_TENT_PLANES], int radius)
{
    gpc_pass pass = {.kernel = &tent, .uniforms = &(tent_uniforms){radius}};
    for (int i = 0; i < GPC_TENT_PLANES; i++)
        pass.reads[i] = gpc_around(planes[i], radius, radius);
    gpc_plan_pass(plan, &pass, planes);
}
