/* What the kernels of ROWS_RELAX share. A row's system is two recurrences round it, and each of
 * those a scan. */
#ifndef HALOCLINE_KERNELS_CUDA_ROW_SCAN_CUH
#define HALOCLINE_KERNELS_CUDA_ROW_SCAN_CUH

#include "kernels/cuda/row_block.cuh"

#include <type_traits>

template <class REAL>
static __device__ __forceinline__ const auto &arrays_of(const level_arrays &level)
{
    if constexpr (std::is_same_v<REAL, float>)
        return level.single;
    else
        return level;
}

template <class REAL>
static __device__ __forceinline__ int64_t pitch_of(const rows &c)
{
    return c.pitch * int64_t{sizeof(double) / sizeof(REAL)};
}

/* What a stretch of a recurrence makes of the value that enters it. */
template <class REAL>
struct affine {
    REAL factor, offset;

    __device__ REAL of(REAL value) const
    {
        return fma(factor, value, offset);
    }

    __device__ affine then(affine next) const
    {
        return {next.factor * factor, next.of(offset)};
    }
};

template <bool DOWNWARDS, class REAL>
static __device__ __forceinline__ REAL from_earlier_lane(REAL value, int apart)
{
    return DOWNWARDS ? __shfl_down_sync(ALL_LANES, value, apart)
                     : __shfl_up_sync(ALL_LANES, value, apart);
}

/* Joins each of the first `lanes` stretches to all before it. `place` counts from the first. */
template <bool DOWNWARDS, class REAL>
static __device__ __forceinline__ affine<REAL> scan_warp(affine<REAL> own, int place, int lanes)
{
#pragma unroll
    for (int apart = 1; apart < WARP && apart < lanes; apart *= 2) {
        const affine<REAL> earlier = {from_earlier_lane<DOWNWARDS>(own.factor, apart),
                                      from_earlier_lane<DOWNWARDS>(own.offset, apart)};
        own = place >= apart ? earlier.then(own) : own;
    }
    return own;
}

/* The value that enters each thread's stretch, where all of them form a ring. */
template <bool DOWNWARDS, class REAL>
static __device__ __forceinline__ REAL entering(affine<REAL> own, REAL closure)
{
    __shared__ affine<REAL> of_warp[WARP];
    const int thread = DOWNWARDS ? blockDim.x - 1 - threadIdx.x : threadIdx.x;
    const int warps = blockDim.x / WARP, warp = thread / WARP, place = thread % WARP;
    const affine<REAL> within = scan_warp<DOWNWARDS>(own, place, WARP);
    if (place == WARP - 1)
        of_warp[warp] = within;
    __syncthreads();
    const int lane = threadIdx.x % WARP;
    const affine<REAL> through = scan_warp<false>(of_warp[min(lane, warps - 1)], lane, warps);
    const REAL round = __shfl_sync(ALL_LANES, through.offset, warps - 1) * closure;
    const REAL from_warp = __shfl_sync(ALL_LANES, through.of(round), max(warp - 1, 0));
    const REAL into_warp = warp > 0 ? from_warp : round;
    const REAL from_lane = from_earlier_lane<DOWNWARDS>(within.of(into_warp), 1);
    return place > 0 ? from_lane : into_warp;
}

#endif
