/* Colours are weighted by alpha, so that hidden ones do not bleed into visible ones. Even a clear pixel has this much
 * weight, which keeps the colour of clear areas, and bounds the division where the filter's ringing cancels alpha. */
#define LEAST_WEIGHT (1.0F / 1024)

KERNEL(weigh, 4, 4, no_uniforms)
{
    float weight = mixed(LEAST_WEIGHT, 1.0F, clamped(IN(3), 0.0F, 1.0F));
    UNROLLED_FOR (int c = 0; c < 3; c++)
        OUT(c, IN(c) * weight);
    OUT(3, weight);
}

KERNEL(unweigh, 4, 4, no_uniforms)
{
    /* Below the least weight the gain fades, but never by a larger share than it changes above: the weight's rounding
     * would show in the colour. */
    float weight = IN(3), bounded = maximum(weight, LEAST_WEIGHT), mirrored_weight = 2.0F * bounded - weight;
    float gain = bounded / (mirrored_weight * mirrored_weight);
    UNROLLED_FOR (int c = 0; c < 3; c++)
        OUT(c, IN(c) * gain);

    /* Stretched by more than the sums' rounding, so that opaque stays exactly 1 and clear exactly 0. */
    const float stretch = 1e-5F;
    OUT(3, clamped((weight - LEAST_WEIGHT) * ((1.0F + 2 * stretch) / (1.0F - LEAST_WEIGHT)) - stretch, 0.0F, 1.0F));
}
