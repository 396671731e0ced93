typedef struct {
    float threshold, amount;
} glow_uniforms;

/* The light above the threshold. A pixel that is not finite gives none, or the blur would spread it. */
KERNEL(excess, 1, 1, glow_uniforms)
{
    OUT(0, maximum(finite_or(IN(0), 0.0F) - u.threshold, 0.0F));
}

/* Input 1 is that light, blurred. */
KERNEL(shine, 2, 1, glow_uniforms)
{
    OUT(0, IN(0) + u.amount * IN(1));
}
