/* ROWS_SCALARS, in one block. Each warp adds up some digits of all rows' sums. */
#define EXACT_INLINE static __device__ __forceinline__
#include "core/exact_digits.h"
#include "kernels/cuda/row_block.cuh"

namespace
{

constexpr int WARPS = 8;

struct digit_range {
    int from, to; /* with one more for the carries; empty if all terms are 0 */
    bool finite;
};

__device__ digit_range find_range(const rows &c)
{
    digit_range range = {EXACT_SUM_DIGITS, 0, true};
#pragma unroll 4
    for (int64_t j = threadIdx.x; j < c.count; j += WARP) {
        const double term = c.sums[ROW_SUMS * j];
        const int first = exact_term_of(term).first;
        range.finite &= isfinite(term);
        range.from = term != 0.0 ? min(range.from, first) : range.from;
        range.to = term != 0.0 ? max(range.to, first + TERM_DIGITS + 1) : range.to;
    }
    for (int apart = WARP / 2; apart > 0; apart /= 2) {
        range.from = min(range.from, __shfl_xor_sync(ALL_LANES, range.from, apart));
        range.to = max(range.to, __shfl_xor_sync(ALL_LANES, range.to, apart));
    }
    range.finite = !__any_sync(ALL_LANES, !range.finite);
    return range;
}

__device__ int64_t sum_digit(const rows &c, int place)
{
    int64_t sum = 0;
#pragma unroll 4
    for (int64_t j = threadIdx.x; j < c.count; j += WARP) {
        const exact_term term = exact_term_of(c.sums[ROW_SUMS * j]);
#pragma unroll
        for (int k = 0; k < TERM_DIGITS; k++)
            sum += term.first + k == place ? term.digits[k] : 0;
    }
    return warp_sum(sum);
}

/* Only the first thread gets it. */
__device__ double total_of_rows(const rows &c)
{
    __shared__ int64_t digits[EXACT_SUM_DIGITS];
    const digit_range range = find_range(c);
    if (!range.finite)
        return NAN;
    for (int place = range.from + threadIdx.y; place < range.to; place += WARPS) {
        const int64_t digit = sum_digit(c, place);
        if (threadIdx.x == 0)
            digits[place] = digit;
    }
    __syncthreads();
    return threadIdx.x + threadIdx.y == 0 && range.from < range.to
               ? exact_digits_value(digits, range.from, range.to)
               : 0.0;
}

__global__ void __launch_bounds__(WARP *WARPS) scalars_kernel(const __grid_constant__ rows c)
{
    (void)begin_row(c);
    const double total = c.update.adds_rows ? total_of_rows(c) : c.update.total;
    if (threadIdx.x + threadIdx.y == 0)
        update_scalars(&c, total);
}

} // namespace

cudaError_t rows_scalars(const rows &call, cudaStream_t stream)
{
    return launch_chained<scalars_kernel>({1, dim3(WARP, WARPS)}, stream, call);
}
