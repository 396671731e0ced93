/* Input 1 has a row for each output position: the weights of its taps, and then the position of the first tap. */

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
    int top = (int)AT(1, u.taps, y);
    float sums[GPC_RUN];
    EACH_PIXEL
        OWN(sums) = 0.0F;
    for (int tap = 0; tap < u.taps; tap++) {
        float weight = AT(1, tap, y);
        EACH_PIXEL
            OWN(sums) += weight * AT(0, x, top + tap);
    }
    EACH_PIXEL
        OUT(0, OWN(sums));
}
