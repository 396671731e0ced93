#include "convolve.h"

#include "block.h"

#include "convolve.cl"

enum {
    MAX_RADIUS = 4096,
    MAX_CONSTANT_RADIUS = 8,
    DOWN = 3, /* vectors in flight for each of two rows */
};

/* Rows this far apart, in sigmas, carry a Gaussian with an aliasing of at most exp(-(pi / spacing)^2 / 2): 1.5e-4. */
static const double row_spacing = 0.75;

FUNCTION void convolve_across(PLANES, const float *weights, int radius, gpc_rect area)
{
    for (int y = area.y0; y < area.y1; y++)
        convolve_line(output_row(k, 0, y) + area.x0, input_row(k, 0, y) + area.x0, area.x1 - area.x0, weights, radius);
}

/* With a constant radius the weights stay in registers. */
static void convolve_rows_native(PLANES, const void *uniforms, gpc_rect area)
{
    const int radius = ((const convolve_uniforms *)uniforms)->radius;
    const float *weights = input_row(k, 1, 0);
    UNROLLED_FOR (int known = 0; known <= MAX_CONSTANT_RADIUS; known++)
        if (radius == known) {
            float held[MAX_CONSTANT_RADIUS + 1];
            UNROLLED_FOR (int tap = 0; tap <= known; tap++)
                held[tap] = weights[tap];
            convolve_across(k, held, known, area);
        }
    if (radius > MAX_CONSTANT_RADIUS)
        convolve_across(k, weights, radius, area);
}

/* Rows y and y + 1 at once: what is one's upper or lower tap is the other's at the next distance. `rows` has the
 * offsets of the input's rows, counted from y. */
FUNCTION void convolve_pair(const float *from, const int *rows, const float *weights, int radius, float *const to[2],
                            int x)
{
    vector sums[2][DOWN], upper[DOWN], lower[DOWN];
    UNROLLED_FOR (int i = 0; i < DOWN; i++) {
        upper[i] = vector_load(from + rows[0] + i * LANES);
        lower[i] = vector_load(from + rows[1] + i * LANES);
        sums[0][i] = weights[0] * upper[i];
        sums[1][i] = weights[0] * lower[i];
    }
#pragma GCC unroll 2
    for (ptrdiff_t tap = 1; tap <= radius; tap++)
        UNROLLED_FOR (int i = 0; i < DOWN; i++) {
            vector above = vector_held(vector_load(from + rows[-tap] + i * LANES));
            sums[0][i] += weights[tap] * (above + lower[i]);
            lower[i] = vector_held(vector_load(from + rows[tap + 1] + i * LANES));
            sums[1][i] += weights[tap] * (upper[i] + lower[i]);
            upper[i] = above;
        }
    UNROLLED_FOR (int row = 1; row >= 0; row--)
        UNROLLED_FOR (int i = 0; i < DOWN; i++)
            vector_store(to[row] + x + i * LANES, sums[row][i]);
}

/* Down before across, so that the rows one block reads are still in the first cache for the block below. */
static void convolve_columns_native(PLANES, const void *uniforms, gpc_rect area)
{
    const int radius = ((const convolve_uniforms *)uniforms)->radius;
    const float *weights = input_row(k, 1, 0), *from = k->in[0].data;
    for (int y = area.y0; y < area.y1; y += BLOCK_BATCH) {
        /* An odd last row is paired with whatever follows it, and then written over that. */
        int rows[2 * MAX_RADIUS + BLOCK_BATCH], count = clamped_int(area.y1 - y, 1, BLOCK_BATCH);
        float *to[BLOCK_BATCH];
        for (int row = -radius; row < BLOCK_BATCH + radius; row++)
            rows[radius + row] = GPC_NEAREST_ROW(k->in[0], y + row);
        for (int row = 0; row < BLOCK_BATCH; row++)
            to[row] = output_row(k, 0, y + (row < count ? row : count - 1));
        for (int x = area.x0; x < area.x1; x += DOWN * LANES)
            for (int row = 0; row < count; row += 2)
                convolve_pair(from + x, rows + radius + row, weights, radius, to + row, x);
    }
}

static row_taps restack_taps(PLANES, const void *uniforms, int y)
{
    const restack_uniforms *u = uniforms;
    return (row_taps){input_row(k, 1, y % u->up), y * u->down / u->up + u->first};
}

static void restack_native(PLANES, const void *uniforms, gpc_rect area)
{
    weigh_rows(k, uniforms, restack_taps, ((const restack_uniforms *)uniforms)->count, area);
}

/* Samples a bell at `count` distances from its peak, `step` apart, and makes them add up to 1. */
static void sample_bell(float *weights, double sigma, int first, int step, int count)
{
    double total = 0;
    for (int tap = 0; tap < count; tap++) {
        int distance = first + tap * step;
        weights[tap] = distance ? (float)exp(-0.5 * (distance / sigma) * (distance / sigma)) : 1.0F;
        total += weights[tap];
    }
    for (int tap = 0; tap < count; tap++)
        weights[tap] = (float)(weights[tap] / total);
}

static gpc_taps bell_taps(gpc_plan *plan, double sigma, double radius)
{
    if (radius > MAX_RADIUS) {
        gpc_plan_refuse(plan, "a blur of sigma %g pixels is too wide at this scale", sigma);
        return (gpc_taps){0};
    }
    float weights[2 * MAX_RADIUS + 1];
    int side = (int)radius;
    sample_bell(weights, sigma, -side, 1, 2 * side + 1);
    return gpc_plan_table(plan, weights + side, side + 1, 1);
}

gpc_taps gpc_bell_taps(gpc_plan *plan, double sigma)
{
    return bell_taps(plan, sigma, ceil(3 * sigma));
}

static gpc_plane convolve_along(gpc_plan *plan, gpc_plane plane, gpc_taps taps, bool vertical)
{
    convolve_uniforms u = {taps.width - 1};
    gpc_read read = vertical ? gpc_around(plane, 0, u.radius) : gpc_around(plane, u.radius, 0);
    gpc_pass pass = {vertical ? &convolve_columns : &convolve_rows, &u, .reads = {read, gpc_whole(taps)}};
    gpc_plan_pass(plan, &pass, &plane);
    return plane;
}

gpc_plane gpc_convolve(gpc_plan *plan, gpc_plane plane, gpc_taps taps)
{
    return convolve_along(plan, convolve_along(plan, plane, taps, false), taps, true);
}

static gpc_plane add_restack(gpc_plan *plan, gpc_plane plane, restack_uniforms u, const float *weights, int height)
{
    gpc_read read = {plane, .y = {-u.first, u.first + u.count - 1, u.down, u.up}};
    gpc_read table = gpc_whole(gpc_plan_table(plan, weights, u.count, u.up));
    gpc_plan_pass(plan, &(gpc_pass){&restack, &u, plane.width, height, .reads = {read, table}}, &plane);
    return plane;
}

/* Thinned row j lies at y = j * spacing - radius. The first and last ones see only the border, so that repeating them
 * is right. */
typedef struct {
    double sigma;
    int spacing;
} thinning;

static int thinning_radius(thinning by)
{
    return (int)round(4.3 * by.sigma);
}

static gpc_plane thin_rows(gpc_plan *plan, gpc_plane plane, thinning by)
{
    int radius = thinning_radius(by);
    restack_uniforms u = {-2 * radius, 2 * radius + 1, by.spacing, 1};
    float weights[MAX_RADIUS];
    sample_bell(weights, by.sigma, -radius, 1, u.count);
    return add_restack(plan, plane, u, weights, (plane.height + 2 * radius + by.spacing - 2) / by.spacing + 1);
}

static gpc_plane fill_rows(gpc_plan *plan, gpc_plane plane, thinning by, int height)
{
    int radius = thinning_radius(by);
    restack_uniforms u = {0, (2 * radius + by.spacing - 1) / by.spacing + 1, 1, by.spacing};
    float weights[MAX_RADIUS];
    for (int phase = 0; phase < by.spacing; phase++)
        sample_bell(weights + phase * u.count, by.sigma, -radius - phase, by.spacing, u.count);
    return add_restack(plan, plane, u, weights, height);
}

/* Half of the vertical variance goes into thinning the rows out, and half into filling them in again. Each of the three
 * passes then has a fixed number of taps per pixel of the picture, and none has to move values within a row. */
static gpc_plane blur_thinned(gpc_plan *plan, gpc_plane plane, gpc_taps across, double sigma)
{
    thinning by = {sigma * M_SQRT1_2, (int)(sigma * row_spacing)};
    return fill_rows(plan, convolve_along(plan, thin_rows(plan, plane, by), across, false), by, plane.height);
}

gpc_plane gpc_gaussian_blur(gpc_plan *plan, gpc_plane plane, double sigma)
{
    gpc_taps taps = bell_taps(plan, sigma, round(4 * sigma));
    if (taps.width <= 1)
        return plane;
    if (sigma * row_spacing < 2)
        return gpc_convolve(plan, plane, taps);
    if (sigma * row_spacing < 20)
        return blur_thinned(plan, plane, taps, sigma);

    /* A first, slight thinning spares holding all the rows under a wide bell. */
    const thinning first = {7, 8};
    double rest = sqrt(sigma * sigma - 2 * first.sigma * first.sigma) / first.spacing;
    return fill_rows(plan, blur_thinned(plan, thin_rows(plan, plane, first), taps, rest), first, plane.height);
}
