/* What the host's kernels of rows.h share. Rows are summed in lanes that are fixed, so that a sum
 * does not depend on the processor's vectors. */
#ifndef HALOCLINE_KERNELS_CPU_ROW_LANES_H
#define HALOCLINE_KERNELS_CPU_ROW_LANES_H

#include "kernels/cpu/kernels.h"

#define INLINE static inline __attribute__((always_inline))

/* A row's recurrence waits for each cell before the next, so this many rows go side by side. */
#define GROUP 4
#define SUM_LANES 16

/* ROWS_RELAX, for up to GROUP rows. */
void cpu_relax_double(const struct rows *call, int64_t first, int rows);
void cpu_relax_single(const struct rows *call, int64_t first, int rows);

/* `term` is an expression in i. */
#define ADD_TO_LANES(lanes, count, term)                                                           \
    for (int64_t block = 0; block < (count); block += SUM_LANES) {                                 \
        if (block + SUM_LANES <= (count))                                                          \
            _Pragma("omp simd") for (int64_t i = block; i < block + SUM_LANES;                     \
                                     i++)(lanes)[i - block] += (term);                             \
        else                                                                                       \
            for (int64_t i = block; i < (count); i++)                                              \
                (lanes)[i - block] += (term);                                                      \
    }

INLINE void add_to_lanes(double *lanes, const double *terms,
                         int64_t count){ADD_TO_LANES(lanes, count, terms[i])}

INLINE double sum_of_lanes(const double *lanes)
{
    double sum = 0.0;
    for (int k = 0; k < SUM_LANES; k++)
        sum += lanes[k];
    return sum;
}

INLINE double dot_of_doubles(const double *a, const double *b, int64_t count)
{
    double lanes[SUM_LANES] = {0.0};
    ADD_TO_LANES(lanes, count, a[i] * b[i])
    return sum_of_lanes(lanes);
}

INLINE double dot_of_singles(const float *a, const float *b, int64_t count)
{
    double lanes[SUM_LANES] = {0.0};
    ADD_TO_LANES(lanes, count, (double)a[i] * b[i])
    return sum_of_lanes(lanes);
}

#endif
