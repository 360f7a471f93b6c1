/* What the kernels of rows.h share. A block takes one row, and is made of whole warps. Its size
 * follows from the row's length alone, so that no bit depends on the ranks. */
#ifndef HALOCLINE_KERNELS_CUDA_ROW_BLOCK_CUH
#define HALOCLINE_KERNELS_CUDA_ROW_BLOCK_CUH

#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/warp_row.cuh"
#include "kernels/row_cells.h"

constexpr int MOST_THREADS = 1024;

cudaError_t rows_relax(const rows &call, cudaStream_t stream);
cudaError_t rows_relax_long(const rows &call, cudaStream_t stream);
cudaError_t rows_factor(const rows &call, cudaStream_t stream);
cudaError_t rows_scalars(const rows &call, cudaStream_t stream);

static __device__ __forceinline__ int64_t row_of_block(const rows &c)
{
    return c.first + blockIdx.x * c.stride;
}

/* Each kernel calls it before it touches what the kernel before may write. */
static __device__ __forceinline__ int64_t begin_row(const rows &c)
{
    admit_next_kernel();
    await_earlier_kernels();
    return row_of_block(c);
}

template <class NUMBER>
static __device__ __forceinline__ NUMBER warp_sum(NUMBER own)
{
#pragma unroll
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        own += __shfl_xor_sync(ALL_LANES, own, apart);
    return own;
}

/* Makes the row's sum k from each thread's share of it. */
static __device__ __forceinline__ void store_sum(const rows &c, int64_t j, int k, double share)
{
    __shared__ double of_warp[ROW_SUMS][WARP];
    share = warp_sum(share);
    if (threadIdx.x % WARP == 0)
        of_warp[k][threadIdx.x / WARP] = share;
    __syncthreads();
    if (threadIdx.x >= WARP)
        return;
    const double sum = warp_sum(threadIdx.x < blockDim.x / WARP ? of_warp[k][threadIdx.x] : 0.0);
    if (threadIdx.x == 0)
        c.sums[ROW_SUMS * j + k] = sum;
}

/* The row's first sum is that of a times b. Each thread reads every blockDim.x-th cell. */
template <class REAL>
static __device__ __forceinline__ void store_dot(const rows &c, int64_t j, const REAL *a,
                                                 const REAL *b)
{
    double share = 0.0;
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < c.nx; i += blockDim.x)
        share += (double)a[i] * b[i];
    store_sum(c, j, 0, share);
}

#endif
