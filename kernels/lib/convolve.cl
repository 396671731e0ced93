/* Convolution along one axis. Input 1 holds the weights. */
#include "weighted_rows.cl"

typedef struct {
    int radius; /* the weights run from the centre outwards */
} convolve_uniforms;

FUNCTION void convolve_run(PLANES, int radius, const int dx, const int dy, PIXELS, int y)
{
    float sums[GPC_RUN], weight = AT(1, 0, 0);
    EACH_PIXEL
        OWN(sums) = weight * IN(0);
    for (int tap = 1; tap <= radius; tap++) {
        weight = AT(1, tap, 0);
        EACH_PIXEL
            OWN(sums) += weight * (AT(0, x - tap * dx, y - tap * dy) + AT(0, x + tap * dx, y + tap * dy));
    }
    EACH_PIXEL
        OUT(0, OWN(sums));
}

LOOPING_KERNEL(convolve_rows, 2, 1, convolve_uniforms)
{
    convolve_run(k, u.radius, 1, 0, first, count, y);
}

LOOPING_KERNEL(convolve_columns, 2, 1, convolve_uniforms)
{
    convolve_run(k, u.radius, 0, 1, first, count, y);
}

typedef struct {
    int first, count;
    int down, up; /* output row y has its taps counted from row y * down / up, and its weights in row y % up */
} restack_uniforms;

/* Filters the columns into fewer or more rows. */
LOOPING_KERNEL(restack, 2, 1, restack_uniforms)
{
    sum_weighted_rows(k, y * u.down / u.up + u.first, u.count, y % u.up, first, count, y);
}
