/* Inputs 0 to 2 of these kernels are the picture. */

FUNCTION int is_sound(PLANES, int x, int y)
{
    return is_finite(IN(0)) & is_finite(IN(1)) & is_finite(IN(2));
}

/* The light of the finite pixels, and a plane that counts them. The bound keeps any sum of them finite. */
KERNEL(sift, 3, 4, no_uniforms)
{
    float weight = is_sound(k, x, y) ? 1.0F : 0.0F;
    UNROLLED_FOR (int c = 0; c < 3; c++)
        OUT(c, weight * clamped(IN(c), 0.0F, 1e20F));
    OUT(3, weight);
}

/* Above any mean of sifted light. */
#define EMPTY_CELL 1e30F

/* From the sums of a cell's sifted light, and their count. */
KERNEL(average, 4, 3, no_uniforms)
{
    float count = IN(3), share = 1.0F / maximum(count, 1.0F), empty = count > 0.0F ? 0.0F : EMPTY_CELL;
    UNROLLED_FOR (int c = 0; c < 3; c++)
        OUT(c, IN(c) * share + empty);
}

typedef struct {
    float airlight[3], reciprocal[3];
    float strength, least_transmission;
    int cell; /* pixels along the edge of one cell of the coarse planes */
} haze_uniforms;

/* The most haze that a pixel can hold, from 0 to 1: its darkest channel as a share of the airlight. */
FUNCTION float darkness(PLANES, const haze_uniforms u, int x, int y)
{
    float least = 1.0F;
    UNROLLED_FOR (int c = 0; c < 3; c++)
        least = minimum(IN(c) * u.reciprocal[c], least);
    return maximum(least, 0.0F);
}

KERNEL(darken, 3, 1, haze_uniforms)
{
    OUT(0, darkness(k, u, x, y));
}

/* From the guide and the rough veil. */
KERNEL(multiply, 2, 2, no_uniforms)
{
    OUT(0, IN(0) * IN(0));
    OUT(1, IN(0) * IN(1));
}

/* The guided filter's line through each window, from the means of guide, veil, and the two products. */
KERNEL(fit, 4, 2, no_uniforms)
{
    const float regularisation = 1e-3F;
    float variance = IN(2) - IN(0) * IN(0), covariance = IN(3) - IN(0) * IN(1);
    float slope = covariance / (variance + regularisation);
    OUT(0, slope);
    OUT(1, IN(1) - slope * IN(0));
}

/* The centre of a pixel lies `share` of the way from the centre of the cell returned to that of the next. */
FUNCTION int cell_before(int position, int cell, float *share)
{
    float centre = (float)position + 0.5F - 0.5F * (float)cell, reciprocal = 1.0F / (float)cell;
    int before = (int)(centre * reciprocal + 1.0F) - 1;
    *share = (centre - (float)(before * cell)) * reciprocal;
    return before;
}

/* Stretches the rows of slope and offset to the picture's width. */
KERNEL(widen, 2, 2, haze_uniforms)
{
    float share;
    int left = cell_before(x, u.cell, &share);
    UNROLLED_FOR (int i = 0; i < 2; i++)
        OUT(i, mixed(AT(i, left, y), AT(i, left + 1, y), share));
}

/* Inputs 3 and 4 come from widen. */
KERNEL(recover, 5, 3, haze_uniforms)
{
    float share;
    int above = cell_before(y, u.cell, &share);
    float slope = mixed(AT(3, x, above), AT(3, x, above + 1), share);
    float offset = mixed(AT(4, x, above), AT(4, x, above + 1), share);
    float dark = darkness(k, u, x, y);
    float veil = clamped(slope * dark + offset, 0.0F, dark);
    /* Not 1 / transmission - 1, whose rounding a bright airlight would multiply into the shadows. */
    float removed = minimum(u.strength * veil, 1.0F - u.least_transmission);
    float gain = removed / (1.0F - removed);
    UNROLLED_FOR (int c = 0; c < 3; c++)
        OUT(c, IN(c) + gain * (IN(c) - u.airlight[c]));
}
