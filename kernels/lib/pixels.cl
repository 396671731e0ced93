/* Between a client's interleaved pixels and planes, and the upkeep of planes. Every module's program has these. */

FUNCTION float from_half(int half_bits)
{
    int magnitude = half_bits & 0x7fff;
    int normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224 << 23 : 112 << 23);
    float subnormal = (float)magnitude * (1.0F / 16777216.0F);
    float value = magnitude < 0x0400 ? subnormal : float_of(normal);
    return half_bits > 0x7fff ? -value : value;
}

/* Rounds to the nearest, ties to even. */
FUNCTION int to_half(float value)
{
    int magnitude = bits_of(value) & 0x7fffffff;
    int normal = (magnitude - (112 << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    int subnormal = bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F);
    int finite = magnitude < (113 << 23) ? subnormal : clamped_int(normal, 0, 0x7c00);
    return (magnitude > 0x7f800000 ? 0x7e00 : finite) | ((bits_of(value) >> 16) & 0x8000);
}

FUNCTION GLOBAL unsigned char *pixel_row(PLANES, int y)
{
    return k->pixels.data + (size_t)(y - k->pixels.y0) * k->pixels.stride;
}

FUNCTION float load_sample(GLOBAL const unsigned char *row, int sample, int index)
{
    if (sample == GPC_SAMPLE_U8)
        return (float)row[index] * (1.0F / 255.0F);
    if (sample == GPC_SAMPLE_U16)
        return (float)((GLOBAL const unsigned short *)row)[index] * (1.0F / 65535.0F);
    if (sample == GPC_SAMPLE_F16)
        return from_half(((GLOBAL const unsigned short *)row)[index]);
    return ((GLOBAL const float *)row)[index];
}

FUNCTION int quantised(float value, float top)
{
    return (int)clamped(value * top + 0.5F, 0.0F, top);
}

FUNCTION void store_sample(GLOBAL unsigned char *row, int sample, int index, float value)
{
    if (sample == GPC_SAMPLE_U8)
        row[index] = (unsigned char)quantised(value, 255.0F);
    else if (sample == GPC_SAMPLE_U16)
        ((GLOBAL unsigned short *)row)[index] = (unsigned short)quantised(value, 65535.0F);
    else if (sample == GPC_SAMPLE_F16)
        ((GLOBAL unsigned short *)row)[index] = (unsigned short)to_half(value);
    else
        ((GLOBAL float *)row)[index] = value;
}

SCHEDULED_KERNEL(unpack, 0, 4, gpc_layout)
{
    UNROLLED_FOR (int c = 0; c < 4; c++)
        if (c < u.channels)
            OUT(c, load_sample(pixel_row(k, y), u.sample, (x - k->pixels.x0) * u.channels + c));
}

SCHEDULED_KERNEL(pack, 4, 0, gpc_layout)
{
    UNROLLED_FOR (int c = 0; c < 4; c++)
        if (c < u.channels)
            store_sample(pixel_row(k, y), u.sample, (x - k->pixels.x0) * u.channels + c, c < u.planes ? IN(c) : 1.0F);
}

/* Fills the columns of a window that overhang the canvas. It runs over both overhangs, as if they touched. */
SCHEDULED_KERNEL(extend, 0, 4, gpc_overhang)
{
    int to = x < 0 ? x : u.canvas_width + x;
    int from = x < 0 ? 0 : u.canvas_width - 1;
    UNROLLED_FOR (int c = 0; c < 4; c++)
        if (c < u.planes)
            k->out[c].data[GPC_ROW(k->out[c], y) + to] = k->out[c].data[GPC_ROW(k->out[c], y) + from];
}

FUNCTION int are_inputs_finite(PLANES, int x, int y)
{
    return is_finite(IN(0)) & is_finite(IN(1)) & is_finite(IN(2)) & is_finite(IN(3));
}

/* Sets the cell of its output where any input is not finite. Work-items that meet write the same value. */
LOOPING_KERNEL(scan, 4, 1, gpc_scan)
{
    for (int row = 0; row < GPC_SCAN_ROWS; row++) {
        int line = clamped_int(y * GPC_SCAN_ROWS + row, u.y0, u.y1 - 1), finite = 1;
        EACH_PIXEL
            finite &= are_inputs_finite(k, x, line);
        for (int x = first; !finite && x < first + count; x++)
            if (!are_inputs_finite(k, x, line))
                k->out[0].data[GPC_ROW(k->out[0], line / GPC_SCAN_CELL) + x / GPC_SCAN_CELL] = 1.0F;
    }
}
