/* The time-blocked kernel for small tiles and for rims, where strips would be too few or too short.
 * A block holds a patch in registers, takes all the steps on it, and stores the middle. Its warps
 * lie above each other, and pass their edge rows through shared memory before each step. */
#ifndef HALOCLINE_KERNELS_CUDA_PATCH_CUH
#define HALOCLINE_KERNELS_CUDA_PATCH_CUH

#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/patch_rows.cuh"
#include "kernels/cuda/strip_plan.cuh"

#include <cuda_runtime.h>

/* Each lane holds CELLS adjacent columns of ROWS rows. A block has up to WARPS warps. */
template <stencil_form FORM, bool FORCED, bool SQUARE, bool RECURS, int CELLS, int ROWS, int WARPS>
struct patch_design {
    static constexpr stencil_form form = FORM;
    static constexpr bool forced = FORCED, square = SQUARE, recurs = RECURS, symmetric = false;
    static constexpr int cells = CELLS, rows = ROWS, warps = WARPS;
};

/* Columns on each side that go stale during a pass, in whole lanes. */
static __host__ __device__ inline int patch_margin(int cells, int steps)
{
    return (steps + cells - 1) / cells * cells;
}

/* What a warp shows its neighbours. Steps take turns with two, so one barrier to a step will do. */
template <int CELLS>
struct patch_edges {
    shared_row<CELLS> south[2], north[2];
};

/* Whether a wall touches the cells that a warp holds. */
template <class DESIGN>
static __device__ bool rows_meet_wall(const stencil &s, const strip &place, int64_t first)
{
    return (s.wall[WEST] && place.column <= 0) ||
           (s.wall[EAST] && place.column + WARP * DESIGN::cells >= s.nx) ||
           (s.wall[SOUTH] && first <= 0) || (s.wall[NORTH] && first + DESIGN::rows >= s.ny);
}

/* Stores a warp's rows `from` to `until`. They take turns with the two rows of `scratch`. */
template <int V, int ROWS>
static __device__ __forceinline__ void
store_rows(const strip &place, shared_row<V> *const (&scratch)[2], const double (*values)[V],
           int from, int until, double *to, int64_t pitch)
{
    __syncwarp();
    if ((place.keep0 | place.keep1) % 2 == 0) {
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            if (r >= from && r <= until)
                store_row<true>(place.keep0, place.keep1, *scratch[r % 2], values[r],
                                to + r * pitch);
        return;
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        if (r >= from && r <= until)
            store_row(place.keep0, place.keep1, *scratch[r % 2], values[r], to + r * pitch);
}

/* The patches are planned as strips that are one block high. */
template <class DESIGN>
static __global__ void __launch_bounds__(WARP *DESIGN::warps, 1)
    patch_kernel(const __grid_constant__ sweep call, const __grid_constant__ strip_plan plan)
{
    constexpr int V = DESIGN::cells, ROWS = DESIGN::rows;
    extern __shared__ double2 shared_memory[];
    patch_edges<V> *const edges = reinterpret_cast<patch_edges<V> *>(shared_memory);
    const stencil &s = call.stencil;
    const int margin = patch_margin(V, call.steps);
    const strip place = find_strip(plan, WARP * V - 2 * margin, margin, call.steps);
    /* The shuffle tells the compiler that all lanes take the same branches. */
    const int warp = __shfl_sync(ALL_LANES, threadIdx.y, 0);
    const int below = warp * ROWS, last = place.rows - 1 - below;
    const int64_t first = place.row + below, column = place.column + V * threadIdx.x;
    const bool meets_wall = rows_meet_wall<DESIGN>(s, place, first);
    const lane_walls<V> walls(s, place.column, first);
    patch_edges<V> &own = edges[warp];
    patch_edges<V> &south = edges[max(warp - 1, 0)];
    patch_edges<V> &north = edges[min(warp + 1, (int)blockDim.y - 1)];

    patch_rows<DESIGN> rows;
    rows.load_coefficients(s, column, first, last);
    await_earlier_kernels();
    rows.load_state(call, column, first, last);
    if constexpr (DESIGN::recurs)
        rows.load_recurrence(call, column, first, last);
#pragma unroll 1
    for (int t = 0; t < call.steps; t++) {
        own.south[t % 2].write(rows.u[1]);
        own.north[t % 2].write(rows.u[ROWS]);
        __syncthreads();
        if (last < 0)
            continue;
        south.north[t % 2].read(rows.u[0]);
        north.south[t % 2].read(rows.u[ROWS + 1]);
        rows.step(s, walls, meets_wall, DESIGN::recurs ? call.recurrence.blends[t] : blend{});
    }

    /* No warp still reads the edges of the step before the last. */
    shared_row<V> *const scratch[] = {&own.south[call.steps % 2], &own.north[call.steps % 2]};
    const int64_t start = first * s.pitch + place.column;
    const int from = call.steps - below, until = last - call.steps;
    store_rows<V, ROWS>(place, scratch, rows.u + 1, from, until, call.to + start, s.pitch);
    if constexpr (DESIGN::recurs)
        store_rows<V, ROWS>(place, scratch, rows.before, from, until, call.recurrence.to + start,
                            s.pitch);
}

#endif
