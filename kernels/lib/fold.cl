/* Folds evenly spaced taps along one axis into one value. */

enum {
    FOLD_ADD,
    FOLD_MINIMUM,
    FOLD_MAXIMUM
};

typedef struct {
    int first, count, spacing;
} fold_taps;

typedef struct {
    int operation;
    int step;          /* output position p has its taps counted from p * step */
    fold_taps taps[2]; /* of each input */
    float gain;
} fold_uniforms;

FUNCTION float fold_start(int operation)
{
    float infinity = float_of(0x7f800000);
    return operation == FOLD_ADD ? 0.0F : operation == FOLD_MINIMUM ? infinity : -infinity;
}

FUNCTION float folded(int operation, float total, float value)
{
    return operation == FOLD_ADD       ? total + value
           : operation == FOLD_MINIMUM ? minimum(value, total)
                                       : maximum(value, total);
}

FUNCTION void fold_along(PLANES, const fold_uniforms u, const int vertical, PIXELS, int y)
{
    float totals[GPC_RUN];
    EACH_PIXEL
        OWN(totals) = fold_start(u.operation);
    UNROLLED_FOR (int i = 0; i < 2; i++)
        for (int tap = 0, at = u.taps[i].first; tap < u.taps[i].count; tap++, at += u.taps[i].spacing)
            EACH_PIXEL
                OWN(totals) =
                    folded(u.operation, OWN(totals), vertical ? AT(i, x, y * u.step + at) : AT(i, x * u.step + at, y));
    EACH_PIXEL
        OUT(0, OWN(totals) * u.gain);
}

LOOPING_KERNEL(fold_rows, 2, 1, fold_uniforms)
{
    fold_along(k, u, 0, first, count, y);
}

LOOPING_KERNEL(fold_columns, 2, 1, fold_uniforms)
{
    fold_along(k, u, 1, first, count, y);
}
