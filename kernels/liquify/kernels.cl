typedef struct {
    int pixel[2]; /* the centre's, apart from its fraction so that a far brush is as exact as a near one */
    float fraction[2];
    float inverse_radius_squared;
    float shift[2], spread; /* at the centre, the displacement and how fast it grows outwards */
} brush_uniforms;

/* No product here goes straight into a sum, unless one term is 0. Only some devices would fuse the two, and dividing
 * by a weighted alpha magnifies the last bit of a displacement beyond the tolerance. */
FUNCTION float brush_displacement(const brush_uniforms u, const int axis, int x, int y)
{
    float from_x = (float)(x - u.pixel[0]) - u.fraction[0], from_y = (float)(y - u.pixel[1]) - u.fraction[1];
    float distance_squared = maximum(from_x * from_x, 0.0F) + maximum(from_y * from_y, 0.0F);
    float inside = 1.0F - minimum(distance_squared * u.inverse_radius_squared, 1.0F);
    return inside * inside * (u.shift[axis] + u.spread * (axis ? from_y : from_x));
}

KERNEL(brush, 0, 2, brush_uniforms)
{
    UNROLLED_FOR (int axis = 0; axis < 2; axis++)
        OUT(axis, brush_displacement(u, axis, x, y));
}

KERNEL(brush_over_field, 2, 2, brush_uniforms)
{
    UNROLLED_FOR (int axis = 0; axis < 2; axis++)
        OUT(axis, finite_or(IN(axis), 0.0F) + finite_or(brush_displacement(u, axis, x, y), 0.0F));
}
