/* The time-blocked kernel for large tiles. Each warp streams northwards along a strip, and carries
 * every row through several time levels in registers before it stores it. Strips overlap by the
 * number of steps, so no warp waits for another. A block is one warp. */
#ifndef HALOCLINE_KERNELS_CUDA_STRIP_CUH
#define HALOCLINE_KERNELS_CUDA_STRIP_CUH

#include "kernels/cuda/strip_plan.cuh"
#include "kernels/cuda/strip_ring.cuh"
#include "kernels/cuda/time_level.cuh"

#include <cuda_runtime.h>
#include <type_traits>

/* A time level of a recurrence. Each row comes and goes with its values of the step before. */
template <class DESIGN, bool WALLS>
struct recurring_level : time_level<DESIGN, WALLS> {
    static constexpr int V = DESIGN::cells;
    double last_before[V] = {};

    __device__ __forceinline__ void recur(const stencil &s, const lane_walls<V> &walls, int row,
                                          strip_ring<DESIGN> &ring, int slot, blend shares,
                                          double (&u)[V], double (&before)[V])
    {
        double finished[V], base[V];
#pragma unroll
        for (int v = 0; v < V; v++)
            finished[v] = this->last[v];
        this->advance(s, walls, row, ring.diffusion[slot], ring.forcing[slot], u);
        ring.recurrence.base[slot].read(base);
        this->blend_row(s, shares, ring.forcing[slot], finished, last_before, base, u);
#pragma unroll
        for (int v = 0; v < V; v++) {
            last_before[v] = before[v];
            before[v] = finished[v];
        }
    }
};

/* Without GENERAL, the strip meets no wall and the pass has all its steps. */
template <class DESIGN, bool GENERAL>
static __device__ __forceinline__ void stream_strip(const sweep &call, const strip &place,
                                                    strip_ring<DESIGN> &ring)
{
    using ring_type = strip_ring<DESIGN>;
    const stencil &s = call.stencil;
    const int steps = GENERAL ? call.steps : DESIGN::steps;
    const lane_walls<DESIGN::cells> walls(s, place.column, place.row);
    std::conditional_t<DESIGN::recurs, recurring_level<DESIGN, GENERAL>,
                       time_level<DESIGN, GENERAL>>
        levels[DESIGN::steps];
    ring_filler<DESIGN> filler(call, place.column, place.row, place.rows);
    double *to = call.to + (place.row + steps) * s.pitch + place.column;
    int state_slot = 0, slot = 0;

#pragma unroll
    for (int k = 0; k < DESIGN::ahead; k++)
        filler.fetch_next(call, ring);

#pragma unroll(GENERAL ? 1 : 2)
    for (int row = 0; row < place.rows; row++) {
        __syncwarp(); /* every lane has finished with the slots that are filled next */
        filler.fetch_next(call, ring);
        __pipeline_wait_prior(DESIGN::ahead);
        __syncwarp();

        double u[DESIGN::cells];
        [[maybe_unused]] double before[DESIGN::cells];
        ring.state[state_slot].read(u);
        if constexpr (DESIGN::recurs)
            ring.recurrence.before[state_slot].read(before);
#pragma unroll
        for (int t = 0; t < DESIGN::steps; t++)
            if (t < steps) {
                const int own = slot >= t ? slot - t : slot - t + ring_type::slots;
                if constexpr (DESIGN::recurs)
                    levels[t].recur(s, walls, row - t, ring, own, call.recurrence.blends[t], u,
                                    before);
                else
                    levels[t].advance(s, walls, row - t, ring.diffusion[own], ring.forcing[own], u);
            }
        if (row >= 2 * steps) {
            store_row(place.keep0, place.keep1, ring.state[state_slot], u, to);
            if constexpr (DESIGN::recurs)
                store_row(place.keep0, place.keep1, ring.recurrence.before[state_slot], before,
                          call.recurrence.to + (to - call.to));
            to += s.pitch;
        }
        state_slot = state_slot + 1 == ring_type::state_slots ? 0 : state_slot + 1;
        slot = slot + 1 == ring_type::slots ? 0 : slot + 1;
    }
}

template <class DESIGN>
static __global__ void __launch_bounds__(WARP, DESIGN::warps_per_sm)
    strip_kernel(const __grid_constant__ sweep call, const __grid_constant__ strip_plan plan)
{
    __shared__ strip_ring<DESIGN> ring;
    const strip place = find_strip(plan, DESIGN::width, DESIGN::margin, call.steps);
    if (call.steps < DESIGN::steps || strip_meets_wall(call.stencil, place, call.steps))
        stream_strip<DESIGN, true>(call, place, ring);
    else
        stream_strip<DESIGN, false>(call, place, ring);
}

#endif
