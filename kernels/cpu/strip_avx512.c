/* The tuned kernel with eight lanes. strip_portable.c says what each function does. */
#include "kernels/cpu/strip.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 8
#define LANES_TARGET __attribute__((target("avx512f,fma")))
#include "kernels/cpu/lanes.h"

LANES_INLINE lanes broadcast(double value)
{
    return _mm512_set1_pd(value);
}

LANES_INLINE lanes fused(lanes a, lanes b, lanes c)
{
    return _mm512_fmadd_pd(a, b, c);
}

LANES_INLINE lanes rotate_up(lanes v)
{
    return _mm512_permutexvar_pd(_mm512_setr_epi64(7, 0, 1, 2, 3, 4, 5, 6), v);
}

LANES_INLINE lanes rotate_down(lanes v)
{
    return _mm512_permutexvar_pd(_mm512_setr_epi64(1, 2, 3, 4, 5, 6, 7, 0), v);
}

LANES_INLINE lanes where_open(const uint8_t *faces, int face, lanes conductance)
{
    const __m512i bits = _mm512_cvtepu8_epi64(_mm_loadl_epi64((const void *)faces));
    return _mm512_maskz_mov_pd(_mm512_test_epi64_mask(bits, _mm512_set1_epi64(face)), conductance);
}

LANES_INLINE void transpose(lanes v[LANES])
{
    lanes pairs[LANES], fours[LANES];
    UNROLLED
    for (int k = 0; k < LANES; k += 2) {
        pairs[k] = _mm512_unpacklo_pd(v[k], v[k + 1]);
        pairs[k + 1] = _mm512_unpackhi_pd(v[k], v[k + 1]);
    }
    UNROLLED
    for (int n = 0; n < 4; n++) {
        const int k = n % 2 + n / 2 * 4;
        fours[k] = _mm512_shuffle_f64x2(pairs[k], pairs[k + 2], 0x88);
        fours[k + 2] = _mm512_shuffle_f64x2(pairs[k], pairs[k + 2], 0xdd);
    }
    UNROLLED
    for (int k = 0; k < 4; k++) {
        v[k] = _mm512_shuffle_f64x2(fours[k], fours[k + 4], 0x88);
        v[k + 4] = _mm512_shuffle_f64x2(fours[k], fours[k + 4], 0xdd);
    }
}

#include "kernels/cpu/strip_stream.h"

LANES_TARGET void cpu_strip_avx512(const struct sweep *call, struct box box,
                                   struct strip_memory *memory)
{
    stream_strip(call, box, memory);
}
#endif
