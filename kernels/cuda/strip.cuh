/* The time-blocked kernel. Each warp streams northwards along a strip, and carries every row
 * through several time levels in registers before it stores it. Strips overlap by the number of
 * steps, so no warp waits for another. A block is one warp. */
#ifndef HALOCLINE_KERNELS_CUDA_STRIP_CUH
#define HALOCLINE_KERNELS_CUDA_STRIP_CUH

#include "kernels/cuda/strip_level.cuh"

#include <cuda_runtime.h>

/* How the boxes of a sweep are cut into strips, numbered box by box and then row by row. */
struct strip_plan {
    int rows;
    unsigned across[SWEEP_MAX_BOXES];
    unsigned first[SWEEP_MAX_BOXES + 1];
};

struct strip {
    int64_t column, row; /* the first that are loaded */
    int rows;            /* how many are loaded */
    int keep0, keep1;    /* the columns that are stored, counted from `column` */
};

/* Strips start on sectors of 32 bytes. */
static __host__ __device__ inline int64_t strip_origin(const box &area)
{
    return area.x0 & ~int64_t{3};
}

template <class DESIGN>
static __device__ strip find_strip(const sweep &call, const strip_plan &plan)
{
    int b = 0;
    while (blockIdx.x >= plan.first[b + 1])
        b++;
    const box area = call.boxes[b];
    const unsigned index = blockIdx.x - plan.first[b];
    const int64_t x0 = strip_origin(area) + int64_t{index % plan.across[b]} * DESIGN::width;
    const int64_t y0 = area.y0 + int64_t{index / plan.across[b]} * plan.rows;

    strip found;
    found.column = x0 - DESIGN::margin;
    found.row = y0 - call.steps;
    found.rows = (int)min(int64_t{plan.rows}, area.y1 - y0) + 2 * call.steps;
    found.keep0 = (int)(max(x0, area.x0) - found.column);
    found.keep1 = (int)(min(x0 + DESIGN::width, area.x1) - found.column);
    return found;
}

/* Goes through shared memory, so that each store covers whole sectors. */
template <int CELLS>
static __device__ __forceinline__ void store_row(const strip &place, strip_row<CELLS> &scratch,
                                                 const double (&u)[CELLS], double *row)
{
    if constexpr (CELLS > 2) {
        scratch.write(u);
        __syncwarp();
    }
#pragma unroll
    for (int k = 0; k < CELLS / 2; k++) {
        const int piece = k * WARP + threadIdx.x, column = 2 * piece;
        const double2 pair = CELLS > 2 ? scratch.piece(piece) : make_double2(u[0], u[1]);
        const bool left = column >= place.keep0 && column < place.keep1;
        const bool right = column + 1 >= place.keep0 && column + 1 < place.keep1;
        if (left && right)
            *reinterpret_cast<double2 *>(row + column) = pair;
        if (left && !right)
            row[column] = pair.x;
        if (right && !left)
            row[column + 1] = pair.y;
    }
}

/* Without GENERAL, the strip meets no wall and the pass has all its steps. */
template <class DESIGN, bool GENERAL>
static __device__ __forceinline__ void stream_strip(const sweep &call, const strip &place,
                                                    strip_ring<DESIGN> &ring)
{
    using ring_type = strip_ring<DESIGN>;
    const stencil &s = call.stencil;
    const int steps = GENERAL ? call.steps : DESIGN::steps;
    const strip_walls<DESIGN::cells> walls(s, place.column, place.row);
    strip_level<DESIGN, GENERAL> levels[DESIGN::steps];
    ring_filler<DESIGN> filler(call, place.column, place.row, place.rows);
    double *to = call.to + (place.row + steps) * s.pitch + place.column;
    int state_slot = 0, slot = 0;

#pragma unroll
    for (int k = 0; k < DESIGN::ahead; k++)
        filler.fetch_next(s, ring);

#pragma unroll(GENERAL ? 1 : 2)
    for (int row = 0; row < place.rows; row++) {
        __syncwarp(); /* every lane has finished with the slots that are filled next */
        filler.fetch_next(s, ring);
        __pipeline_wait_prior(DESIGN::ahead);
        __syncwarp();

        double u[DESIGN::cells];
        ring.state[state_slot].read(u);
#pragma unroll
        for (int t = 0; t < DESIGN::steps; t++)
            if (t < steps)
                levels[t].advance(s, walls, row - t, ring,
                                  slot >= t ? slot - t : slot - t + ring_type::slots, u);
        if (row >= 2 * steps) {
            store_row(place, ring.state[state_slot], u, to);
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
    const stencil &s = call.stencil;
    const strip place = find_strip<DESIGN>(call, plan);
    const bool at_wall = (s.wall[WEST] && place.column < 0) ||
                         (s.wall[EAST] && place.column + DESIGN::columns > s.nx) ||
                         (s.wall[SOUTH] && place.row < 0) ||
                         (s.wall[NORTH] && place.row + place.rows > s.ny);
    if (at_wall || call.steps < DESIGN::steps)
        stream_strip<DESIGN, true>(call, place, ring);
    else
        stream_strip<DESIGN, false>(call, place, ring);
}

template <class DESIGN>
static strip_plan plan_strips(const sweep &call, int rows)
{
    strip_plan plan = {};
    plan.rows = rows;
    for (int b = 0; b < call.box_count; b++) {
        const box &area = call.boxes[b];
        plan.across[b] = (unsigned)ceil_div(area.x1 - strip_origin(area), DESIGN::width);
        plan.first[b + 1] =
            plan.first[b] + plan.across[b] * (unsigned)ceil_div(box_height(area), rows);
    }
    return plan;
}

#endif
