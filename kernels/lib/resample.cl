/* Input 1 has a row for each output position: the weights of its taps, and then the position of the first tap. */
#include "weighted_rows.cl"

typedef struct {
    int taps;
} resample_uniforms;

SCHEDULED_KERNEL(resample_rows, 2, 1, resample_uniforms)
{
    int first = (int)AT(1, u.taps, x);
    float sum = 0.0F;
    for (int tap = 0; tap < u.taps; tap++)
        sum += AT(1, tap, x) * AT(0, first + tap, y);
    OUT(0, sum);
}

LOOPING_KERNEL(resample_columns, 2, 1, resample_uniforms)
{
    sum_weighted_rows(k, (int)AT(1, u.taps, y), u.taps, y, first, count, y);
}
