/* The widest float vector of the instruction set being compiled for, for primitives' native schedules. A schedule may
 * run up to GPC_ROW_SLACK floats past the end of its rows, so it needs no scalar tail. */
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "dialect.h"

#if defined(__AVX512F__)
enum {
    LANES = 16
};
#elif defined(__AVX__)
enum {
    LANES = 8
};
#else
enum {
    LANES = 4
};
#endif

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));
typedef vector unaligned_vector __attribute__((aligned(sizeof(float))));

FUNCTION vector vector_load(const float *from)
{
    return *(const unaligned_vector *)from;
}

/* The vector at from + shift, for a constant shift of 0 to 4, by way of those at from and from + 4. Loads that are not
 * aligned go at half speed, and the compiler shares these two among all shifts. */
FUNCTION vector vector_load_shifted(const float *from, const int shift)
{
#if defined(__AVX512BW__)
#define SHIFTED(by) (vector) _mm512_alignr_epi8((__m512i)vector_load(from + 4), (__m512i)vector_load(from), 4 * (by))
#elif defined(__AVX2__)
#define SHIFTED(by) (vector) _mm256_alignr_epi8((__m256i)vector_load(from + 4), (__m256i)vector_load(from), 4 * (by))
#else
#define SHIFTED(by) vector_load(from + (by))
#endif
    return shift == 1 ? SHIFTED(1) : shift == 2 ? SHIFTED(2) : shift == 3 ? SHIFTED(3) : vector_load(from + shift);
#undef SHIFTED
}

/* Keeps a value in a register, where the compiler would load it again for each use. */
FUNCTION vector vector_held(vector value)
{
#ifdef __x86_64__
    __asm__("" : "+v"(value));
#endif
    return value;
}

FUNCTION void vector_store(float *to, vector value)
{
    *(unaligned_vector *)to = value;
}

/* Index these with the canvas x. */
FUNCTION const float *input_row(PLANES, int i, int y)
{
    return k->in[i].data + GPC_NEAREST_ROW(k->in[i], y);
}

FUNCTION float *output_row(PLANES, int i, int y)
{
    return k->out[i].data + GPC_ROW(k->out[i], y);
}
