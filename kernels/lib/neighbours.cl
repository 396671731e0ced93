/* Inputs 0 to 2 are the guide, 3 to 5 the values, and 6 a table with a row for each neighbour. */

enum {
    NEIGHBOUR_DX,
    NEIGHBOUR_DY,
    NEIGHBOUR_PEAK,  /* the eighth root of its weight */
    NEIGHBOUR_SLOPE, /* of that root, over the squared distance in colour */
    NEIGHBOUR_FIELDS,
};

typedef struct {
    int count;
    int self_guided; /* the values are the guide, and need not be read again */
    float own_weight;
} neighbours_uniforms;

/* The sums are of weight times value, and of weight. Values count from the pixel's own colour in the guide. */
FUNCTION void add_neighbour(float sums[4], const float centre[3], const float colour[3], const float value[3],
                            float peak, float slope)
{
    float red = colour[0] - centre[0], green = colour[1] - centre[1], blue = colour[2] - centre[2];
    float weight = maximum(peak - slope * (red * red + green * green + blue * blue), 0.0F);
    weight *= weight;
    weight *= weight;
    weight *= weight;
    UNROLLED_FOR (int c = 0; c < 3; c++)
        sums[c] += weight * (value[c] - centre[c]);
    sums[3] += weight;
}

FUNCTION float mean_of(float centre, float own_value, float own_weight, float sum, float weights)
{
    return centre + (sum + own_weight * (own_value - centre)) / (weights + own_weight);
}

/* `values` is the first input that holds them. */
FUNCTION void add_neighbours(PLANES, int neighbours, const int values, float sums[4][GPC_RUN], PIXELS, int y)
{
    for (int i = 0; i < neighbours; i++) {
        int dx = (int)AT(6, NEIGHBOUR_DX, i), row = y + (int)AT(6, NEIGHBOUR_DY, i);
        float peak = AT(6, NEIGHBOUR_PEAK, i), slope = AT(6, NEIGHBOUR_SLOPE, i);
        EACH_PIXEL {
            float own[4], centre[3], colour[3], value[3];
            UNROLLED_FOR (int c = 0; c < 3; c++) {
                centre[c] = IN(c);
                colour[c] = AT(c, x + dx, row);
                value[c] = AT(values + c, x + dx, row);
            }
            UNROLLED_FOR (int c = 0; c < 4; c++)
                own[c] = OWN(sums[c]);
            add_neighbour(own, centre, colour, value, peak, slope);
            UNROLLED_FOR (int c = 0; c < 4; c++)
                OWN(sums[c]) = own[c];
        }
    }
}

LOOPING_KERNEL(average_neighbours, 7, 3, neighbours_uniforms)
{
    float sums[4][GPC_RUN];
    UNROLLED_FOR (int c = 0; c < 4; c++)
        EACH_PIXEL
            OWN(sums[c]) = 0.0F;
    if (u.self_guided)
        add_neighbours(k, u.count, 0, sums, first, count, y);
    else
        add_neighbours(k, u.count, 3, sums, first, count, y);
    UNROLLED_FOR (int c = 0; c < 3; c++)
        EACH_PIXEL
            OUT(c, mean_of(IN(c), IN(3 + c), u.own_weight, OWN(sums[c]), OWN(sums[3])));
}
