/* ROWS_RELAX. A row's system is two recurrences round it, and each of those a scan. */
#include "kernels/cuda/row_block.cuh"

namespace
{

constexpr int HELD = 4; /* adjacent cells to a thread, in a row that fits the registers */
static_assert(ROW_ALIGNMENT % HELD == 0, "a thread's cells must lie within the pitch");

constexpr int THREADS = 256; /* for a longer row */
constexpr int BATCH = 4;
constexpr int STATIC_SHARED_BYTES = 2048; /* more than the scans and sums take */

/* What a stretch of a recurrence makes of the value that enters it. */
struct affine {
    double factor, offset;

    __device__ double of(double value) const
    {
        return fma(factor, value, offset);
    }

    __device__ affine then(affine next) const
    {
        return {next.factor * factor, next.of(offset)};
    }
};

template <bool DOWNWARDS>
__device__ __forceinline__ double from_earlier_lane(double value, int apart)
{
    return DOWNWARDS ? __shfl_down_sync(ALL_LANES, value, apart)
                     : __shfl_up_sync(ALL_LANES, value, apart);
}

/* Joins each of the first `lanes` stretches to all before it. `place` counts from the first. */
template <bool DOWNWARDS>
__device__ __forceinline__ affine scan_warp(affine own, int place, int lanes)
{
#pragma unroll
    for (int apart = 1; apart < WARP && apart < lanes; apart *= 2) {
        const affine earlier = {from_earlier_lane<DOWNWARDS>(own.factor, apart),
                                from_earlier_lane<DOWNWARDS>(own.offset, apart)};
        own = place >= apart ? earlier.then(own) : own;
    }
    return own;
}

/* The value that enters each thread's stretch, where all of them form a ring. */
template <bool DOWNWARDS>
__device__ __forceinline__ double entering(affine own, double closure)
{
    __shared__ affine of_warp[WARP];
    const int thread = DOWNWARDS ? blockDim.x - 1 - threadIdx.x : threadIdx.x;
    const int warps = blockDim.x / WARP, warp = thread / WARP, place = thread % WARP;
    const affine within = scan_warp<DOWNWARDS>(own, place, WARP);
    if (place == WARP - 1)
        of_warp[warp] = within;
    __syncthreads();
    const int lane = threadIdx.x % WARP;
    const affine through = scan_warp<false>(of_warp[min(lane, warps - 1)], lane, warps);
    const double round = __shfl_sync(ALL_LANES, through.offset, warps - 1) * closure;
    const double from_warp = __shfl_sync(ALL_LANES, through.of(round), max(warp - 1, 0));
    const double into_warp = warp > 0 ? from_warp : round;
    const double from_lane = from_earlier_lane<DOWNWARDS>(within.of(into_warp), 1);
    return place > 0 ? from_lane : into_warp;
}

/* A thread's cells of some array. Those beyond the row's end are loaded, but never stored. */
struct held {
    double of[HELD];

    __device__ __forceinline__ explicit held(const double *first)
    {
#pragma unroll
        for (int k = 0; k < HELD; k += 2) {
            const double2 pair = *reinterpret_cast<const double2 *>(first + k);
            of[k] = pair.x;
            of[k + 1] = pair.y;
        }
    }

    __device__ __forceinline__ void store(double *first, int count) const
    {
#pragma unroll
        for (int k = 0; k < HELD; k += 2)
            if (k + 1 < count)
                *reinterpret_cast<double2 *>(first + k) = make_double2(of[k], of[k + 1]);
            else if (k < count)
                first[k] = of[k];
    }

    __device__ __forceinline__ void add(const held &other)
    {
#pragma unroll
        for (int k = 0; k < HELD; k++)
            of[k] += other.of[k];
    }
};

/* from_beside, for them all. */
__device__ __forceinline__ held held_from_beside(const level_arrays &l, int64_t at, int64_t pitch)
{
    const held south_face(l.south + at), north_face(l.south + at + pitch), north(l.z + at + pitch);
    held sum(l.z + at - pitch);
#pragma unroll
    for (int k = 0; k < HELD; k++)
        sum.of[k] = south_face.of[k] * sum.of[k] + north_face.of[k] * north.of[k];
    return sum;
}

/* Solves y[k] += factor(k) times the y before it, of which the first `count` are the row's. */
template <bool WESTWARDS, class FACTOR>
__device__ __forceinline__ void recur_held(held &y, int count, double closure, FACTOR factor)
{
    affine own = {1.0, 0.0};
#pragma unroll
    for (int n = 0; n < HELD; n++)
        if (const int k = WESTWARDS ? HELD - 1 - n : n; k < count)
            own = own.then({factor(k), y.of[k]});
    double carried = entering<WESTWARDS>(own, closure);
#pragma unroll
    for (int n = 0; n < HELD; n++)
        if (const int k = WESTWARDS ? HELD - 1 - n : n; k < count)
            y.of[k] = carried = fma(factor(k), carried, y.of[k]);
}

/* All loads come before all stores, so that a small grid waits for memory only once. */
template <bool RESTRICTS, bool COUPLED, bool CORRECTS>
__global__ void __launch_bounds__(MOST_THREADS) relax_kernel(const __grid_constant__ rows c)
{
    const level_arrays &l = c.here;
    const int64_t j = begin_row(c), start = j * c.pitch, shift = finer_shift(&c, j);
    const int column = HELD * threadIdx.x, count = min(HELD, (int)c.nx - column);
    const int64_t at = start + (count > 0 ? column : 0);

    const held b = RESTRICTS ? held_from_beside(c.finer, at + shift, c.pitch) : held(l.b + at);
    held y = b;
    if constexpr (COUPLED)
        y.add(held_from_beside(l, at, c.pitch));
    const held lower(l.lower + at), pivot(l.pivot + at);
    const double next_lower = l.lower[column + HELD < c.nx ? at + HELD : start];
    const double closure = l.closure[j];
    [[maybe_unused]] held corrected = CORRECTS ? held(c.finer.z + at + shift) : y;
    if constexpr (RESTRICTS)
        b.store(l.b + at, count);

    recur_held<false>(y, count, closure, [&](int k) { return lower.of[k]; });
#pragma unroll
    for (int k = 0; k < HELD; k++)
        y.of[k] *= pivot.of[k];
    recur_held<true>(y, count, closure,
                     [&](int k) { return k + 1 < count ? lower.of[(k + 1) % HELD] : next_lower; });
    y.store(l.z + at, count);
    if constexpr (CORRECTS) {
        corrected.add(y);
        corrected.store(c.finer.z + at + shift, count);
    }
    for (int n = 0; n < ROW_SUMS && c.dot[n][0]; n++) {
        double share = 0.0;
#pragma unroll
        for (int k = 0; k < HELD; k++)
            share += k < count ? dot_term(c, n, at + k) : 0.0;
        store_sum(c, j, n, share);
    }
}

template <bool... KNOWN>
cudaError_t relax_held(const rows &call, cudaStream_t stream)
{
    if constexpr (sizeof...(KNOWN) == 3) {
        const dim3 threads(round_up(ceil_div(call.nx, HELD), WARP));
        return launch_chained<relax_kernel<KNOWN...>>({dim3(call.count), threads}, stream, call);
    } else {
        const bool wanted[] = {call.restricts, call.coupled, call.corrects};
        return wanted[sizeof...(KNOWN)] ? relax_held<KNOWN..., true>(call, stream)
                                        : relax_held<KNOWN..., false>(call, stream);
    }
}

/* Solves y[i] += lower[i] y[i - 1], or westwards y[i] += lower[i + 1] y[i + 1], round the row. Each
 * thread has a stretch, whose length is odd so that the threads meet different banks. */
template <bool WESTWARDS>
__device__ void recur(double *y, const double *lower, int count, double closure)
{
    const int length = ((count - 1) / THREADS + 1) | 1;
    const int begin = (int)min(int64_t{count}, int64_t{length} * threadIdx.x);
    const int end = begin + min(length, count - begin);
    auto cell = [count](int k) { return WESTWARDS ? count - 1 - k : k; };
    auto factor = [=](int k) { return lower[WESTWARDS && k ? count - k : k]; };

    affine own = {1.0, 0.0};
    for (int k = begin; k < end; k++)
        own = own.then({factor(k), y[cell(k)]});
    double carried = entering<false>(own, closure);
    for (int k = begin; k < end; k++)
        y[cell(k)] = carried = fma(factor(k), carried, y[cell(k)]);
}

/* Over a thread's cells. It loads several before it stores any, so that their waits overlap. */
template <class LOAD, class STORE>
__device__ void in_batches(int64_t count, LOAD load, STORE store)
{
    for (int64_t first = threadIdx.x; first < count; first += BATCH * THREADS) {
        decltype(load(first)) values[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            values[k] = load(min(first + k * THREADS, count - 1));
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (first + k * THREADS < count)
                store(first + k * THREADS, values[k]);
    }
}

/* A row that is too long to be STAGED in shared memory is solved where it lies. */
template <bool STAGED>
__global__ void __launch_bounds__(THREADS) long_row_kernel(const __grid_constant__ rows c)
{
    extern __shared__ double staged[];
    const level_arrays &l = c.here;
    const int64_t j = begin_row(c), start = j * c.pitch, shift = finer_shift(&c, j);
    double *y = STAGED ? staged : l.z + start;
    double *lower = STAGED ? staged + c.nx : l.lower + start;
    auto take = [&](auto wanted) {
        in_batches(
            c.nx, [&](int64_t i) { return make_double2(wanted(start + i), l.lower[start + i]); },
            [&](int64_t i, double2 pair) {
                y[i] = pair.x;
                if (STAGED)
                    lower[i] = pair.y;
                if (c.restricts)
                    l.b[start + i] = pair.x;
            });
    };
    if (c.restricts)
        take([&](int64_t at) { return from_beside(&c.finer, at + shift, c.pitch); });
    else
        take([&](int64_t at) { return l.b[at]; });
    if (c.coupled)
        in_batches(
            c.nx, [&](int64_t i) { return from_beside(&l, start + i, c.pitch); },
            [&](int64_t i, double more) { y[i] += more; });
    __syncthreads();
    recur<false>(y, lower, (int)c.nx, l.closure[j]);
    __syncthreads();
    in_batches(
        c.nx, [&](int64_t i) { return l.pivot[start + i]; },
        [&](int64_t i, double pivot) { y[i] *= pivot; });
    __syncthreads();
    recur<true>(y, lower, (int)c.nx, l.closure[j]);
    __syncthreads();
    for (int64_t i = threadIdx.x; STAGED && i < c.nx; i += THREADS)
        l.z[start + i] = y[i];
    if (c.corrects)
        in_batches(
            c.nx, [&](int64_t i) { return c.finer.z[start + shift + i]; },
            [&](int64_t i, double before) { c.finer.z[start + shift + i] = before + y[i]; });
    sum_row(c, j);
}

cudaError_t allow_staging(int *bytes)
{
    int card = 0;
    if (cudaError_t status = cudaGetDevice(&card))
        return status;
    if (cudaError_t status =
            cudaDeviceGetAttribute(bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, card))
        return status;
    *bytes -= STATIC_SHARED_BYTES;
    return cudaFuncSetAttribute(long_row_kernel<true>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                *bytes);
}

} // namespace

cudaError_t rows_relax(const rows &call, cudaStream_t stream)
{
    if (call.nx <= HELD * MOST_THREADS)
        return relax_held(call, stream);
    static int most_bytes; /* a process uses one card */
    if (cudaError_t status = most_bytes ? cudaSuccess : allow_staging(&most_bytes))
        return status;
    const size_t bytes = 2 * call.nx * sizeof(double);
    const dim3 blocks(call.count);
    return bytes <= (size_t)most_bytes
               ? launch_chained<long_row_kernel<true>>({blocks, THREADS, bytes}, stream, call)
               : launch_chained<long_row_kernel<false>>({blocks, THREADS}, stream, call);
}
