/* Native schedules of the kernels in pixels.cl. */
#include "interleave.h"
#include "vector.h"

#include "pixels.cl"

const gpc_plumbing gpc_this_plumbing = {&unpack, &pack, &extend, &scan};
const int gpc_opaque_zero = 0;

#ifdef __AVX2__
enum {
    CACHE_LINE = 64
};

FUNCTION void prefetch(uintptr_t address, const size_t size)
{
    UNROLLED_FOR (size_t line = 0; line < size; line += CACHE_LINE)
        __builtin_prefetch((const void *)(address + line), 0, 2);
}

/* Does whole groups of eight pixels, and returns the x at which it stopped. */
FUNCTION int convert_groups(PLANES, const bool packing, const gpc_layout layout, int x, int end, int y)
{
    const size_t group_size = (size_t)GROUP * layout.channels * sample_size(layout.sample), stride = k->pixels.stride;
    unsigned char *group = pixel_row(k, y) + (x - k->pixels.x0) * (group_size / GROUP);
    const bool bypass = k->pixels.bypass_cache && layout.channels != 3 && (uintptr_t)group % sizeof(__m128) == 0;
    const bool watched = packing && k->pixels.suspect;
    const gpc_upcoming next = k->upcoming;
    const uintptr_t upcoming = next.origin + y * next.stride;
    float *rows[4];
    UNROLLED_FOR (int c = 0; c < layout.planes; c++)
        rows[c] = packing ? (float *)input_row(k, c, y) : output_row(k, c, y);

    __m256 zeros = _mm256_setzero_ps(); /* until one is a product with infinity or NaN */
    for (ptrdiff_t at = x, last = end - GROUP - group_overrun(layout);; at += GROUP, group += group_size) {
        if (at > last) {
            if (watched && _mm256_movemask_ps(_mm256_cmp_ps(zeros, zeros, _CMP_UNORD_Q)))
                *k->pixels.suspect = true;
            return (int)at;
        }
        __m256 channels[4];
        if (packing) {
            UNROLLED_FOR (int c = 0; c < 4; c++)
                channels[c] = c < layout.planes ? _mm256_loadu_ps(rows[c] + at) : _mm256_set1_ps(1);
            if (watched)
                zeros += ((channels[0] + channels[1]) + (channels[2] + channels[3])) * 0.0F;
            if (next.origin)
                prefetch(upcoming + at * next.pixel_size, group_size);
            if (!bypass)
                prefetch((uintptr_t)group + stride, group_size);
            store_group(group, layout, channels, bypass);
            continue;
        }
        /* Rows are short and far apart, which the hardware's prefetcher is slow to notice. */
        prefetch((uintptr_t)group + stride, group_size);
        load_group(group, layout, channels);
        UNROLLED_FOR (int c = 0; c < layout.planes; c++)
            _mm256_storeu_ps(rows[c] + at, channels[c]);
    }
}
#endif

static void watch_row(PLANES, int planes, int first, int end, int y)
{
    int finite = 1;
    for (int c = 0; c < planes; c++)
        for (const float *value = input_row(k, c, y) + first, *last = value + (end - first); value < last; value++)
            finite &= is_finite(*value);
    *k->pixels.suspect |= !finite;
}

/* `layout` is a constant here, so each use is a vectorised loop of its own. The copy of the planes is for the compiler,
 * which must assume that a store of bytes changes anything whose address it does not know. */
FUNCTION void convert_rows(PLANES, const bool packing, const gpc_layout layout, gpc_rect area)
{
    gpc_planes local;
    local.pixels = k->pixels;
    UNROLLED_FOR (int c = 0; c < layout.planes; c++)
        *(packing ? &local.in[c] : &local.out[c]) = packing ? k->in[c] : k->out[c];

    for (int y = area.y0; y < area.y1; y++) {
        int first = area.x0;
#ifdef __AVX2__
        if (has_groups(layout))
            first = convert_groups(k, packing, layout, first, area.x1, y);
#endif
        INDEPENDENT_FOR (int x = first; x < area.x1; x++) {
            if (packing)
                pack_pixel(&local, layout, x, y);
            else
                unpack_pixel(&local, layout, x, y);
        }
        if (packing && k->pixels.suspect)
            watch_row(k, layout.planes, first, area.x1, y);
    }
}

FUNCTION void convert_samples(PLANES, const bool packing, const int sample, const gpc_layout *layout, gpc_rect area)
{
    if (layout->planes == 4)
        convert_rows(k, packing, (gpc_layout){sample, 4, 4}, area);
    else if (packing && layout->channels == 4)
        convert_rows(k, packing, (gpc_layout){sample, 4, 3}, area);
    else if (layout->channels == 3)
        convert_rows(k, packing, (gpc_layout){sample, 3, 3}, area);
    else if (!packing && layout->channels == 2)
        convert_rows(k, packing, (gpc_layout){sample, 2, 2}, area);
    else
        convert_rows(k, packing, (gpc_layout){sample, 1, 1}, area);
}

FUNCTION void convert(PLANES, const bool packing, const gpc_layout *layout, gpc_rect area)
{
    if (layout->sample == GPC_SAMPLE_U8)
        convert_samples(k, packing, GPC_SAMPLE_U8, layout, area);
    else if (layout->sample == GPC_SAMPLE_U16)
        convert_samples(k, packing, GPC_SAMPLE_U16, layout, area);
    else if (layout->sample == GPC_SAMPLE_F16)
        convert_samples(k, packing, GPC_SAMPLE_F16, layout, area);
    else
        convert_samples(k, packing, GPC_SAMPLE_F32, layout, area);
}

static void unpack_native(PLANES, const void *uniforms, gpc_rect area)
{
    convert(k, false, uniforms, area);
}

static void pack_native(PLANES, const void *uniforms, gpc_rect area)
{
    convert(k, true, uniforms, area);
}

static void fill_columns(float *row, int first, int end, float value)
{
    for (int x = first; x < end; x++)
        row[x] = value;
}

static void extend_native(PLANES, const void *uniforms, gpc_rect area)
{
    const gpc_overhang u = *(const gpc_overhang *)uniforms;
    for (int c = 0; c < u.planes; c++)
        for (int y = area.y0; y < area.y1; y++) {
            float *row = output_row(k, c, y);
            if (area.x0 < 0)
                fill_columns(row, area.x0, 0, row[0]);
            if (area.x1 > 0)
                fill_columns(row + u.canvas_width, 0, area.x1, row[u.canvas_width - 1]);
        }
}

static void scan_native(PLANES, const void *uniforms, gpc_rect area)
{
    for (int y = area.y0; y < area.y1; y++)
        scan_run(k, *(const gpc_scan *)uniforms, area.x0, area.x1 - area.x0, y);
}
