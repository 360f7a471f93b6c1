/* A vector of LANES doubles. The including file defines LANES, and LANES_TARGET, the attribute that
 * lets a function use its instruction set. */
#ifndef HALOCLINE_KERNELS_CPU_LANES_H
#define HALOCLINE_KERNELS_CPU_LANES_H

#include <string.h>

#define LANES_INLINE static inline __attribute__((always_inline)) LANES_TARGET
/* For a loop that needs all the registers to itself. */
#define LANES_APART static __attribute__((noinline)) LANES_TARGET
/* Keeps the small arrays that a loop indexes in registers. */
#define UNROLLED _Pragma("GCC unroll 16")

typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), may_alias));

LANES_INLINE lanes load_lanes(const double *cells)
{
    lanes v;
    memcpy(&v, cells, sizeof v);
    return v;
}

#endif
