#include "worker/opencl/copy.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef uint32_t words __attribute__((vector_size(16)));

static void store(unsigned char *to, words value, G_GNUC_UNUSED bool bypass_cache)
{
#ifdef __SSE2__
    if (bypass_cache) {
        _mm_stream_si128((__m128i *)to, (__m128i)value);
        return;
    }
#endif
    memcpy(to, &value, sizeof value);
}

/* Adding one to an exponent of all ones carries into the sign's place. Returns whether none did. */
static bool copy_row(unsigned char *to, const unsigned char *from, size_t size, int sample, bool bypass_cache)
{
    const uint32_t exponents = sample == GPC_SAMPLE_F32 ? 0x7f800000 : sample == GPC_SAMPLE_F16 ? 0x7c007c00 : 0;
    const uint32_t ones = exponents & ~(exponents << 1), signs = exponents + ones;
    bypass_cache &= (uintptr_t)to % sizeof(words) == 0;
    words carries = {0}, value;
    size_t at = 0;
    for (; at + sizeof value <= size; at += sizeof value) {
        memcpy(&value, from + at, sizeof value);
        carries |= (value & exponents) + ones;
        store(to + at, value, bypass_cache);
    }
    words rest = {0};
    memcpy(to + at, memcpy(&rest, from + at, size - at), size - at);
    carries |= (rest & exponents) + ones;
    return !((carries[0] | carries[1] | carries[2] | carries[3]) & signs);
}

gpc_rect copy_pixels(const image *to, const image *from, gpc_rect rect)
{
    size_t size = (size_t)rect_width(rect) * from->channels * image_sample_size(from);
    bool bypass_cache = image_pixels(to).bypass_cache;
    int first = rect.y1, end = rect.y0;
#pragma omp parallel reduction(min : first) reduction(max : end) if (image_is_worth_threads(from, rect))
    {
#pragma omp for nowait
        for (int y = rect.y0; y < rect.y1; y++)
            if (!copy_row(image_pixel(to, rect.x0, y), image_pixel(from, rect.x0, y), size, from->sample,
                          bypass_cache)) {
                first = MIN(first, y);
                end = MAX(end, y + 1);
            }
        image_publish();
    }
    return (gpc_rect){rect.x0, first, rect.x1, end};
}
