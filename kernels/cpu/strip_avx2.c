/* The tuned kernel with four lanes. strip_portable.c says what each function does. */
#include "kernels/cpu/strip.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 4
#define LANES_TARGET __attribute__((target("avx2,fma")))
#include "kernels/cpu/lanes.h"

LANES_INLINE lanes broadcast(double value)
{
    return _mm256_set1_pd(value);
}

LANES_INLINE lanes fused(lanes a, lanes b, lanes c)
{
    return _mm256_fmadd_pd(a, b, c);
}

LANES_INLINE lanes rotate_up(lanes v)
{
    return _mm256_permute4x64_pd(v, _MM_SHUFFLE(2, 1, 0, 3));
}

LANES_INLINE lanes rotate_down(lanes v)
{
    return _mm256_permute4x64_pd(v, _MM_SHUFFLE(0, 3, 2, 1));
}

LANES_INLINE lanes where_open(const uint8_t *faces, int face, lanes conductance)
{
    int32_t four;
    memcpy(&four, faces, sizeof four);
    const __m256i bit = _mm256_set1_epi64x(face);
    const __m256i open = _mm256_and_si256(_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(four)), bit);
    return _mm256_and_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(open, bit)), conductance);
}

LANES_INLINE void transpose(lanes v[LANES])
{
    const lanes pairs[] = {_mm256_unpacklo_pd(v[0], v[1]), _mm256_unpackhi_pd(v[0], v[1]),
                           _mm256_unpacklo_pd(v[2], v[3]), _mm256_unpackhi_pd(v[2], v[3])};
    UNROLLED
    for (int k = 0; k < 2; k++) {
        v[k] = _mm256_permute2f128_pd(pairs[k], pairs[k + 2], 0x20);
        v[k + 2] = _mm256_permute2f128_pd(pairs[k], pairs[k + 2], 0x31);
    }
}

#include "kernels/cpu/strip_stream.h"

LANES_TARGET void cpu_strip_avx2(const struct sweep *call, struct box box,
                                 struct strip_memory *memory)
{
    stream_strip(call, box, memory);
}
#endif
