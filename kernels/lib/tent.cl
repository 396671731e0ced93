typedef struct {
    int radius;
} tent_uniforms;

FUNCTION float tent_weight(int tap, int radius)
{
    return 1.0F - absolute((float)tap) * (1.0F / (float)(radius + 1));
}

LOOPING_KERNEL(tent, 8, 8, tent_uniforms)
{
    UNROLLED_FOR (int i = 0; i < 8; i++) {
        float sums[GPC_RUN];
        EACH_PIXEL
            OWN(sums) = 0.0F;
        for (int row = -u.radius; row <= u.radius; row++)
            for (int column = -u.radius; column <= u.radius; column++) {
                float weight = tent_weight(row, u.radius) * tent_weight(column, u.radius);
                EACH_PIXEL
                    OWN(sums) += weight * AT(i, x + column, y + row);
            }
        EACH_PIXEL
            OUT(i, OWN(sums));
    }
}
