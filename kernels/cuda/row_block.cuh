/* What the kernels of rows.h share. A block takes one row, and is made of whole warps. Its size
 * follows from the row's length alone, so that no bit depends on the ranks. */
#ifndef HALOCLINE_KERNELS_CUDA_ROW_BLOCK_CUH
#define HALOCLINE_KERNELS_CUDA_ROW_BLOCK_CUH

#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/warp_row.cuh"
#include "kernels/row_cells.h"

constexpr int MOST_THREADS = 1024;

cudaError_t rows_relax(const rows &call, cudaStream_t stream);
cudaError_t rows_scalars(const rows &call, cudaStream_t stream);

/* Each kernel begins with it. */
static __device__ __forceinline__ int64_t begin_row(const rows &c)
{
    admit_next_kernel();
    await_earlier_kernels();
    return c.first + blockIdx.x * c.stride;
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

static __device__ __forceinline__ double dot_term(const rows &c, int k, int64_t at)
{
    return c.dot[k][1] ? c.dot[k][0][at] * c.dot[k][1][at] : c.dot[k][0][at];
}

/* A thread reads every blockDim.x-th cell, from its own index on. */
static __device__ __forceinline__ void sum_row(const rows &c, int64_t j)
{
    for (int k = 0; k < ROW_SUMS && c.dot[k][0]; k++) {
        double share = 0.0;
#pragma unroll 4
        for (int64_t at = j * c.pitch + threadIdx.x; at < j * c.pitch + c.nx; at += blockDim.x)
            share += dot_term(c, k, at);
        store_sum(c, j, k, share);
    }
}

#endif
