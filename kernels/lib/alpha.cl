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
    float weight = IN(3), share = clamped(weight * (1.0F / LEAST_WEIGHT), 0.0F, 1.0F);
    float gain = share / maximum(weight, LEAST_WEIGHT);
    UNROLLED_FOR (int c = 0; c < 3; c++)
        OUT(c, IN(c) * gain);

    /* Stretched by more than the sums' rounding, so that opaque stays exactly 1 and clear exactly 0. */
    const float stretch = 1e-5F;
    OUT(3, clamped((weight - LEAST_WEIGHT) * ((1.0F + 2 * stretch) / (1.0F - LEAST_WEIGHT)) - stretch, 0.0F, 1.0F));
}
