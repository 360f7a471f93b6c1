/* A row of cells that one warp holds, CELLS adjacent columns to a lane, and its way through shared
 * memory. */
#ifndef HALOCLINE_KERNELS_CUDA_WARP_ROW_CUH
#define HALOCLINE_KERNELS_CUDA_WARP_ROW_CUH

#include "kernels/calls.h"

#include <cuda_pipeline_primitives.h>

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;

/* Plain uniform steps force a row as it arrives. All others force it as they finish it, a row
 * later. */
template <class DESIGN>
constexpr int FORCING_LAG = DESIGN::form != STENCIL_UNIFORM || DESIGN::recurs;

/* It is filled in lane order, and read CELLS to a lane; swapping neighbouring pieces in every other
 * line of 128 bytes keeps both free of bank conflicts. */
template <int CELLS>
struct shared_row {
    static constexpr int per_lane = CELLS / 2;
    double2 pieces[WARP * per_lane];

    __device__ double2 &piece(int index)
    {
        return pieces[per_lane == 2 ? index ^ ((index >> 3) & 1) : index];
    }

    /* With a step of 0 the row has one value. Only the first lane's pieces are then filled, and all
     * lanes read those: a copy for each would take longer than a row of different values. */
    __device__ void fetch(const double *first, int64_t step)
    {
#pragma unroll
        for (int k = 0; k < per_lane; k++)
            if (step || (k == 0 && threadIdx.x < per_lane))
                __pipeline_memcpy_async(&piece(k * WARP + threadIdx.x), first + 2 * WARP * k,
                                        sizeof(double2));
    }

    __device__ void read(double (&values)[CELLS], int64_t step = 1)
    {
#pragma unroll
        for (int k = 0; k < per_lane; k++) {
            double2 pair = piece((int)step * threadIdx.x * per_lane + k);
            values[2 * k] = pair.x;
            values[2 * k + 1] = pair.y;
        }
    }

    __device__ void write(const double (&values)[CELLS])
    {
#pragma unroll
        for (int k = 0; k < per_lane; k++)
            piece(threadIdx.x * per_lane + k) = make_double2(values[2 * k], values[2 * k + 1]);
    }
};

/* Stores the columns from keep0 up to keep1. It goes through shared memory, so that each store
 * covers whole sectors. With IN_PAIRS, both are even. */
template <bool IN_PAIRS = false, int CELLS>
static __device__ __forceinline__ void store_row(int keep0, int keep1, shared_row<CELLS> &scratch,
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
        const bool left = column >= keep0 && column < keep1;
        const bool right = IN_PAIRS ? left : column + 1 >= keep0 && column + 1 < keep1;
        if (left && right)
            *reinterpret_cast<double2 *>(row + column) = pair;
        if (left && !right)
            row[column] = pair.x;
        if (right && !left)
            row[column + 1] = pair.y;
    }
}

#endif
