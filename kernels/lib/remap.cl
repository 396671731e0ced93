/* Inputs 0 and 1 are displacements along x and y; the channels follow. */

typedef struct {
    float least[2], most[2];
    int channels, width;
} remap_uniforms;

FUNCTION float bounded_shift(const remap_uniforms u, const int axis, float shift)
{
    return clamped(finite_or(shift, 0.0F), u.least[axis], u.most[axis]);
}

/* Gives the offset of the first of four taps. The shift is split by itself: added to a position it would lose bits. */
FUNCTION int cubic_taps(float shift, float weights[4])
{
    int truncated = (int)shift;
    int whole = truncated - (shift < (float)truncated);
    float t = shift - (float)whole, s = 1.0F - t;
    weights[0] = -0.5F * t * s * s;
    weights[1] = s * (1.0F + t * (1.0F - 1.5F * t)); /* factored, so that a small weight keeps its digits */
    weights[2] = t * (1.0F + s * (1.0F - 1.5F * s));
    weights[3] = -0.5F * s * t * t;
    return whole - 1;
}

/* Further out, the four taps would see the same border pixel. */
FUNCTION int bounded_left(const remap_uniforms u, int left)
{
    return clamped_int(left, -3, u.width - 1);
}

SCHEDULED_KERNEL(remap, 6, 4, remap_uniforms)
{
    float dx = bounded_shift(u, 0, IN(0)), dy = bounded_shift(u, 1, IN(1)), across[4], down[4];
    int left = bounded_left(u, x + cubic_taps(dx, across)), top = y + cubic_taps(dy, down);
    UNROLLED_FOR (int c = 0; c < 4; c++)
        if (c < u.channels) {
            float sum = 0.0F;
            UNROLLED_FOR (int column = 0; column < 4; column++) {
                float part = 0.0F;
                UNROLLED_FOR (int row = 0; row < 4; row++)
                    part += down[row] * AT(2 + c, left + column, top + row);
                sum += across[column] * part;
            }
            OUT(c, dx == 0.0F && dy == 0.0F ? IN(2 + c) : sum);
        }
}
