/* ROWS_FACTOR. Each thread has a stretch of the row, and a scan tells it the excess that enters. */
#include "kernels/cuda/row_block.cuh"
#include "kernels/row_factor.h"

namespace
{

constexpr int THREADS = 256;

/* Leaves in `of_thread` each thread's value, joined to all before it. */
template <class VALUE, class JOIN>
__device__ void scan_block(VALUE *of_thread, VALUE own, JOIN join)
{
    of_thread[threadIdx.x] = own;
    __syncthreads();
    for (unsigned apart = 1; apart < THREADS; apart *= 2) {
        if (threadIdx.x >= apart)
            own = join(of_thread[threadIdx.x - apart], own);
        __syncthreads();
        of_thread[threadIdx.x] = own;
        __syncthreads();
    }
}

__global__ void __launch_bounds__(THREADS) factor_kernel(const __grid_constant__ rows c)
{
    __shared__ ladder ladders[THREADS];
    __shared__ double products[THREADS];
    const int64_t j = begin_row(c), length = (c.nx - 1) / THREADS + 1;
    const int64_t begin = min(c.nx, length * threadIdx.x), end = min(c.nx, begin + length);
    scan_block(ladders, ladder_of(&c, j, begin, end),
               [](ladder first, ladder next) { return ladder_joined(first, next); });
    const double round = ring_excess(ladders[THREADS - 1]);
    const double excess = threadIdx.x ? excess_after(ladders[threadIdx.x - 1], round) : round;
    scan_block(products, factor_stretch(&c, j, begin, end - begin, excess),
               [](double first, double next) { return product_of(first, next); });
    if (threadIdx.x == 0)
        c.here.closure[j] = 1.0 / (1.0 - products[THREADS - 1]);
}

} // namespace

cudaError_t rows_factor(const rows &call, cudaStream_t stream)
{
    return launch_chained<factor_kernel>({dim3(call.count), THREADS}, stream, call);
}
