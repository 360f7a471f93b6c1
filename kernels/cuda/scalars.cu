/* ROWS_SCALARS, in one block. Each warp adds its rows' sums to the digits that they share. */
#define EXACT_INLINE static __device__ __forceinline__
#include "core/exact_digits.h"
#include "kernels/cuda/row_block.cuh"

namespace
{

struct digit_sum {
    int64_t digits[EXACT_SUM_DIGITS];
    int from, to; /* with one more for the carries; empty if all terms are 0 */
    bool finite;
};

/* All of a warp's threads call it. */
__device__ void add_terms(digit_sum &sum, double value)
{
    if (!isfinite(value))
        sum.finite = false;
    const bool counts = isfinite(value) && value != 0.0;
    const exact_term term = exact_term_of(counts ? value : 0.0);
    int from = counts ? term.first : EXACT_SUM_DIGITS, to = counts ? term.first + TERM_DIGITS : 0;
    for (int apart = WARP / 2; apart > 0; apart /= 2) {
        from = min(from, __shfl_xor_sync(ALL_LANES, from, apart));
        to = max(to, __shfl_xor_sync(ALL_LANES, to, apart));
    }
    const bool leads = threadIdx.x % WARP == 0;
    if (leads && from < to) {
        atomicMin(&sum.from, from);
        atomicMax(&sum.to, to + 1);
    }
    for (int place = from; place < to; place++) {
        int64_t digit = 0;
#pragma unroll
        for (int k = 0; k < TERM_DIGITS; k++)
            digit += term.first + k == place ? term.digits[k] : 0;
        digit = warp_sum(digit);
        if (leads)
            atomicAdd(reinterpret_cast<unsigned long long *>(&sum.digits[place]),
                      (unsigned long long)digit);
    }
}

__global__ void __launch_bounds__(MOST_THREADS) scalars_kernel(const __grid_constant__ rows c)
{
    __shared__ digit_sum sum;
    for (int place = threadIdx.x; place < EXACT_SUM_DIGITS; place += blockDim.x)
        sum.digits[place] = 0;
    if (threadIdx.x == 0) {
        sum.from = EXACT_SUM_DIGITS;
        sum.to = 0;
        sum.finite = true;
    }
    __syncthreads();
    (void)begin_row(c);
    const cg_scalars before = threadIdx.x == 0 ? *c.scalars : cg_scalars{};
    for (int64_t first = 0; c.update.adds_rows && first < c.count; first += blockDim.x) {
        const int64_t j = first + threadIdx.x;
        add_terms(sum, j < c.count ? c.sums[ROW_SUMS * j] : 0.0);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        update_scalars(&c, before,
                       !c.update.adds_rows ? c.update.total
                       : !sum.finite       ? NAN
                       : sum.from < sum.to ? exact_digits_value(sum.digits, sum.from, sum.to)
                                           : 0.0);
}

} // namespace

cudaError_t rows_scalars(const rows &call, cudaStream_t stream)
{
    const int64_t terms = call.update.adds_rows ? call.count : 1;
    const dim3 threads(min64(round_up(terms, WARP), MOST_THREADS));
    return launch_chained<scalars_kernel>({1, threads}, stream, call);
}
