/* The kernels of rows.h. A block takes one row. */
#include "kernels/cuda/kernels.h"
#include "kernels/row_factor.h"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace
{

constexpr int THREADS = 256;
/* Every card from Volta on can give a block this much, with room for the static part. */
constexpr size_t MOST_SHARED_BYTES = 62 * 1024;

__device__ int64_t own_row(const rows &c)
{
    return c.first + blockIdx.x * c.stride;
}

/* A thread reads only cells that it has itself just written. */
__device__ void sum_row(const rows &c, int64_t j)
{
    using reduction = cub::BlockReduce<double, THREADS>;
    __shared__ typename reduction::TempStorage room[ROW_SUMS];
    for (int k = 0; k < ROW_SUMS && c.dot[k][0]; k++) {
        double sum = 0.0;
        for (int64_t at = j * c.pitch + threadIdx.x; at < j * c.pitch + c.nx; at += THREADS)
            sum += c.dot[k][1] ? c.dot[k][0][at] * c.dot[k][1][at] : c.dot[k][0][at];
        sum = reduction(room[k]).Sum(sum);
        if (threadIdx.x == 0)
            c.sums[ROW_SUMS * j + k] = sum;
    }
}

template <row_job JOB>
__global__ void __launch_bounds__(THREADS) cells_kernel(const __grid_constant__ rows c)
{
    const int64_t j = own_row(c);
    for (int64_t i = threadIdx.x; i < c.nx; i += THREADS)
        row_cell(JOB, &c, place_of(&c, i, j));
    sum_row(c, j);
}

/* One thread, since it is done only when the step changes. */
__global__ void factor_kernel(const __grid_constant__ rows c)
{
    factor_row(&c, own_row(c));
}

/* What a stretch of a recurrence makes of the value that enters it. */
struct affine {
    double factor, offset;
};

struct followed_by {
    __device__ affine operator()(const affine &first, const affine &then) const
    {
        return {then.factor * first.factor, fma(then.factor, first.offset, then.offset)};
    }
};

/* Solves y[i] += lower[i] y[i - 1], or westwards y[i] += lower[i + 1] y[i + 1], round the row. Each
 * thread has a stretch, whose length is odd so that the threads meet different banks. */
template <bool WESTWARDS>
__device__ void recur(double *y, const double *lower, int count, double closure)
{
    using scan = cub::BlockScan<affine, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename scan::TempStorage room;
    const int length = ((count - 1) / THREADS + 1) | 1;
    const int begin = (int)min(int64_t{count}, int64_t{length} * threadIdx.x);
    const int end = begin + min(length, count - begin);
    auto cell = [count](int k) { return WESTWARDS ? count - 1 - k : k; };
    auto factor = [=](int k) { return lower[WESTWARDS && k ? count - k : k]; };

    affine own = {1.0, 0.0};
    for (int k = begin; k < end; k++)
        own = followed_by()(own, {factor(k), y[cell(k)]});
    affine before, whole;
    scan(room).ExclusiveScan(own, before, affine{1.0, 0.0}, followed_by(), whole);
    double carried = fma(before.factor, whole.offset * closure, before.offset);
    for (int k = begin; k < end; k++)
        y[cell(k)] = carried = fma(factor(k), carried, y[cell(k)]);
}

/* A row that is too long to be STAGED in shared memory is solved where it lies. */
template <bool STAGED>
__global__ void __launch_bounds__(THREADS) relax_kernel(const __grid_constant__ rows c)
{
    extern __shared__ double staged[];
    const level &l = c.here;
    const int64_t j = own_row(c), start = j * c.pitch, shift = finer_shift(&c, j);
    double *y = STAGED ? staged : l.z + start;
    double *lower = STAGED ? staged + c.nx : l.lower + start;
    for (int64_t i = threadIdx.x; i < c.nx; i += THREADS) {
        const int64_t at = start + i;
        const double wanted = c.restricts ? from_beside(&c.finer, at + shift, c.pitch) : l.b[at];
        y[i] = c.coupled ? wanted + from_beside(&l, at, c.pitch) : wanted;
        if (STAGED)
            lower[i] = l.lower[at];
        if (c.restricts)
            l.b[at] = wanted;
    }
    __syncthreads();
    recur<false>(y, lower, (int)c.nx, l.closure[j]);
    __syncthreads();
    for (int64_t i = threadIdx.x; i < c.nx; i += THREADS)
        y[i] *= l.pivot[start + i];
    __syncthreads();
    recur<true>(y, lower, (int)c.nx, l.closure[j]);
    __syncthreads();
    for (int64_t i = threadIdx.x; i < c.nx; i += THREADS) {
        if (STAGED)
            l.z[start + i] = y[i];
        if (c.corrects)
            c.finer.z[start + shift + i] += y[i];
    }
    sum_row(c, j);
}

cudaError_t relax(const rows &call, cudaStream_t stream)
{
    static const cudaError_t allowed = cudaFuncSetAttribute(
        relax_kernel<true>, cudaFuncAttributeMaxDynamicSharedMemorySize, MOST_SHARED_BYTES);
    if (allowed != cudaSuccess)
        return allowed;
    const size_t bytes = 2 * call.nx * sizeof(double);
    if (bytes <= MOST_SHARED_BYTES)
        relax_kernel<true><<<call.count, THREADS, bytes, stream>>>(call);
    else
        relax_kernel<false><<<call.count, THREADS, 0, stream>>>(call);
    return cudaGetLastError();
}

template <int JOB = 0>
void launch_cells(const rows &call, cudaStream_t stream)
{
    if (call.job == JOB)
        cells_kernel<row_job(JOB)><<<call.count, THREADS, 0, stream>>>(call);
    else if constexpr (JOB < ROWS_COARSEN)
        launch_cells<JOB + 1>(call, stream);
}

} // namespace

cudaError_t cuda_rows(const rows *call, cudaStream_t stream)
{
    if (call->job == ROWS_RELAX)
        return relax(*call, stream);
    if (call->job == ROWS_FACTOR)
        factor_kernel<<<call->count, 1, 0, stream>>>(*call);
    else
        launch_cells(*call, stream);
    return cudaGetLastError();
}
