/* Between a group of eight interleaved pixels and a vector for each channel, on AVX2. The compiler finds nothing as
 * short by itself. The values are exactly those of load_sample() and store_sample() in pixels.cl.
 *
 * Shuffles stay within the halves of a register, so pixels 0 to 3 go through the low halves and 4 to 7 through the
 * high. */
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#include <stdint.h>

#include "dialect.h"

enum {
    GROUP = 8
};

FUNCTION int sample_size(int sample)
{
    return sample == GPC_SAMPLE_U8 ? 1 : sample == GPC_SAMPLE_F32 ? 4 : 2;
}

FUNCTION bool has_groups(gpc_layout layout)
{
    return layout.sample == GPC_SAMPLE_F32 || (layout.channels >= 3 && layout.sample != GPC_SAMPLE_F16);
}

/* Pixels after a group that are read or overwritten with it. */
FUNCTION int group_overrun(gpc_layout layout)
{
    return layout.channels == 3 ? 2 : 0;
}

/* Transposes the 4x4 floats in each half of four registers. */
FUNCTION void transpose_halves(__m256 v[4])
{
    __m256 low01 = _mm256_unpacklo_ps(v[0], v[1]), high01 = _mm256_unpackhi_ps(v[0], v[1]);
    __m256 low23 = _mm256_unpacklo_ps(v[2], v[3]), high23 = _mm256_unpackhi_ps(v[2], v[3]);
    v[0] = _mm256_shuffle_ps(low01, low23, 0x44);
    v[1] = _mm256_shuffle_ps(low01, low23, 0xee);
    v[2] = _mm256_shuffle_ps(high01, high23, 0x44);
    v[3] = _mm256_shuffle_ps(high01, high23, 0xee);
}

FUNCTION __m256i shuffled(__m256i bytes, __m128i order)
{
    return _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order));
}

/* A group has as many parts as a sample has bytes. Each fills a register, in which a pixel has room for four samples.
 */
FUNCTION __m256i load_part(const unsigned char *group, const gpc_layout layout, int part)
{
    const int size = sample_size(layout.sample), half = 4 * layout.channels;
    __m256i bytes = _mm256_loadu2_m128i((const __m128i_u *)(group + (size + part) * half),
                                        (const __m128i_u *)(group + part * half));
    if (layout.channels == 4 || size == 4)
        return bytes;
    return shuffled(bytes, size == 1 ? _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1)
                                     : _mm_setr_epi8(0, 1, 2, 3, 4, 5, -1, -1, 6, 7, 8, 9, 10, 11, -1, -1));
}

FUNCTION void store_parts(unsigned char *group, const gpc_layout layout, __m256i parts[4], bool bypass_cache)
{
    const int size = sample_size(layout.sample), half = 4 * layout.channels;
    UNROLLED_FOR (int part = 0; part < size; part++)
        if (layout.channels == 3 && size < 4)
            parts[part] = shuffled(parts[part],
                                   size == 1 ? _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1)
                                             : _mm_setr_epi8(0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, -1, -1, -1, -1));
    const int count = layout.channels == 1 ? 1 : size, pitch = layout.channels == 1 ? (int)sizeof(__m128i) : half;
    UNROLLED_FOR (int i = 0; i < 2 * count; i++) {
        __m128i bytes = i < count ? _mm256_castsi256_si128(parts[i]) : _mm256_extracti128_si256(parts[i - count], 1);
        if (bypass_cache)
            _mm_stream_si128((void *)(group + i * pitch), bytes);
        else
            _mm_storeu_si128((__m128i_u *)(group + i * pitch), bytes);
    }
}

FUNCTION void load_group(const unsigned char *group, const gpc_layout layout, __m256 channels[4])
{
    const int size = sample_size(layout.sample), bits = 8 * size;
    const float *floats = (const float *)group;
    if (layout.channels == 1) {
        channels[0] = _mm256_loadu_ps(floats);
        return;
    }
    if (layout.channels == 2) {
        __m256 first = _mm256_loadu2_m128(floats + 8, floats), second = _mm256_loadu2_m128(floats + 12, floats + 4);
        channels[0] = _mm256_shuffle_ps(first, second, 0x88);
        channels[1] = _mm256_shuffle_ps(first, second, 0xdd);
        return;
    }
    __m256i whole = load_part(group, layout, 0);
    UNROLLED_FOR (int part = 0; part < size; part++)
        channels[part] = (__m256)load_part(group, layout, part);
    if (size == 4) {
        transpose_halves(channels);
        return;
    }
    const int top = (1 << bits) - 1;
    __m256i words[2] = {whole, whole}; /* each pixel's red and green, and its blue and alpha */
    if (size == 2) {
        words[0] = (__m256i)_mm256_shuffle_ps(channels[0], channels[1], 0x88);
        words[1] = (__m256i)_mm256_shuffle_ps(channels[0], channels[1], 0xdd);
    }
    UNROLLED_FOR (int c = 0; c < 4; c++) {
        /* A shift would compete with the conversions, so the factor takes a sample's place value out. */
        const int place = c * bits % 32;
        __m256i sample = place + bits == 32 ? _mm256_srli_epi32(words[c / 2], place)
                                            : _mm256_and_si256(words[c / 2], _mm256_set1_epi32(top << place));
        channels[c] = _mm256_cvtepi32_ps(sample) * (1.0F / (float)top / (float)(place + bits == 32 ? 1 : 1 << place));
    }
}

FUNCTION void store_group(unsigned char *group, const gpc_layout layout, __m256 channels[4], bool bypass_cache)
{
    const int size = sample_size(layout.sample);
    const __m256 top = _mm256_set1_ps(size == 1 ? 255 : 65535);
    if (size == 4 && layout.channels > 1)
        transpose_halves(channels);
    /* A NaN passes the minimum and becomes the most negative integer. Packing makes 0 of all that is negative. */
    __m256i parts[4];
    UNROLLED_FOR (int c = 0; c < 4; c++)
        parts[c] = size == 4 ? (__m256i)channels[c] : _mm256_cvttps_epi32(_mm256_min_ps(top, channels[c] * top + 0.5F));
    if (size == 1) {
        __m256i planar =
            _mm256_packus_epi16(_mm256_packs_epi32(parts[0], parts[1]), _mm256_packs_epi32(parts[2], parts[3]));
        parts[0] = shuffled(planar, _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
    } else if (size == 2) {
        __m256i red_blue = _mm256_packus_epi32(parts[0], parts[2]),
                green_alpha = _mm256_packus_epi32(parts[1], parts[3]);
        __m256i red_green = _mm256_unpacklo_epi16(red_blue, green_alpha);
        __m256i blue_alpha = _mm256_unpackhi_epi16(red_blue, green_alpha);
        parts[0] = _mm256_unpacklo_epi32(red_green, blue_alpha);
        parts[1] = _mm256_unpackhi_epi32(red_green, blue_alpha);
    }
    store_parts(group, layout, parts, bypass_cache);
}
#endif
