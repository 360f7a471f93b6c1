/* The kernels of rows.h that work cell by cell or segment by segment, and the choice among all. */
#include "kernels/cuda/kernels.h"
#include "kernels/cuda/row_block.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int MOST_CELL_THREADS = 512;
constexpr int BATCH = 4;

template <row_job JOB, bool SINGLE>
__global__ void __launch_bounds__(MOST_CELL_THREADS, JOB == ROWS_APPLY ? 4 : 1)
    cells_kernel(const __grid_constant__ rows c)
{
    const int64_t j = begin_row(c);
    terms share = {};
    for (int64_t i = threadIdx.x; i < c.nx; i += blockDim.x) {
        const terms own = row_cell(JOB, SINGLE, &c, place_of(&c, i, j));
        for (int k = 0; k < sums_of_job(JOB); k++)
            share.of[k] += own.of[k];
    }
    for (int k = 0; k < sums_of_job(JOB); k++)
        store_sum(c, j, k, share.of[k]);
}

/* A thread's share of a segment: every WARP-th cell from `first` up to `end`. */
struct lane_cells {
    int64_t segment, first, end;
    int lane;
};

__device__ void find_extremes(const rows &c, lane_cells own)
{
    double most[EXTREMES] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
#pragma unroll BATCH
    for (int64_t at = own.first; at < own.end; at += WARP)
#pragma unroll
        for (int e = 0; e < EXTREMES; e++)
            most[e] = larger(most[e], extreme_at(&c, e, at));
    double to_store = 0.0;
#pragma unroll
    for (int e = 0; e < EXTREMES; e++) {
        for (int apart = WARP / 2; apart > 0; apart /= 2)
            most[e] = larger(most[e], __shfl_xor_sync(ALL_LANES, most[e], apart));
        to_store = own.lane == e ? most[e] : to_store;
    }
    if (own.lane < EXTREMES)
        c.segments.values[own.segment * EXTREMES + own.lane] = to_store;
}

__device__ void sum_segment(const rows &c, lane_cells own)
{
    double sum = 0.0;
    for (int64_t at = own.first; at < own.end; at += WARP)
        sum += if_in_use(&c, at, c.x[at]);
    sum = warp_sum(sum);
    if (own.lane == 0)
        c.segments.values[own.segment] = sum;
}

__device__ void raise_segment(const rows &c, lane_cells own)
{
    const double rise = c.segments.values[own.segment];
    for (int64_t at = own.first; at < own.end; at += WARP)
        c.here.z[at] += if_in_use(&c, at, rise);
}

/* A warp takes a segment. */
template <void (*WORK)(const rows &, lane_cells)>
__global__ void __launch_bounds__(THREADS) segments_kernel(const __grid_constant__ rows c)
{
    const segments &s = c.segments;
    const int64_t j = begin_row(c);
    const int lane = threadIdx.x % WARP;
    for (int64_t k = s.of_row[j] + threadIdx.x / WARP; k < s.of_row[j + 1]; k += THREADS / WARP)
        WORK(c, {k, j * c.pitch + s.each[k].begin + lane, j * c.pitch + s.each[k].end, lane});
    if constexpr (WORK == raise_segment) {
        __syncthreads(); /* the row's sum shares out its cells in another way */
        store_dot(c, j, c.here.b + j * c.pitch, c.here.z + j * c.pitch);
    }
}

template <int JOB = 0>
cudaError_t launch_cells(const rows &call, cudaStream_t stream)
{
    if constexpr (JOB < ROWS_COARSEN)
        if (call.job != JOB)
            return launch_cells<JOB + 1>(call, stream);
    const int64_t turns = ceil_div(call.nx, MOST_CELL_THREADS);
    const dim3 threads(round_up(ceil_div(call.nx, turns), WARP));
    const launch_shape shape = {dim3(call.count), threads};
    if constexpr (JOB == ROWS_TURN || JOB == ROWS_DESCEND)
        if (call.single)
            return launch_chained<cells_kernel<row_job(JOB), true>>(shape, stream, call);
    return launch_chained<cells_kernel<row_job(JOB), false>>(shape, stream, call);
}

} // namespace

cudaError_t cuda_rows(const rows *call, cudaStream_t stream)
{
    const launch_shape by_warps = {dim3(call->count), THREADS};
    switch (call->job) {
    case ROWS_RELAX:
        return rows_relax(*call, stream);
    case ROWS_SCALARS:
        return rows_scalars(*call, stream);
    case ROWS_FACTOR:
        return rows_factor(*call, stream);
    case ROWS_EXTREMES:
        return launch_chained<segments_kernel<find_extremes>>(by_warps, stream, *call);
    case ROWS_SEGMENT_SUMS:
        return launch_chained<segments_kernel<sum_segment>>(by_warps, stream, *call);
    case ROWS_SEGMENT_RAISE:
        return launch_chained<segments_kernel<raise_segment>>(by_warps, stream, *call);
    default:
        return launch_cells(*call, stream);
    }
}
