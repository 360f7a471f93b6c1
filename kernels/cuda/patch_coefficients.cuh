/* The coefficients of one row of a patch, which a lane keeps in registers for the whole pass. They
 * are those of the slots of strip_ring.cuh. */
#ifndef HALOCLINE_KERNELS_CUDA_PATCH_COEFFICIENTS_CUH
#define HALOCLINE_KERNELS_CUDA_PATCH_COEFFICIENTS_CUH

#include "kernels/cuda/warp_row.cuh"

template <int CELLS>
struct held_cells {
    double held[CELLS];

    __device__ __forceinline__ void load(const coefficient &c, int64_t column, int64_t row)
    {
        const double *first = c.origin + row * c.pitch + column * c.step;
#pragma unroll
        for (int v = 0; v < CELLS; v += 2) {
            const double2 pair = __ldg(reinterpret_cast<const double2 *>(first + v * c.step));
            held[v] = pair.x;
            held[v + 1] = pair.y;
        }
    }

    __device__ __forceinline__ void read(double (&values)[CELLS], int64_t = 1) const
    {
#pragma unroll
        for (int v = 0; v < CELLS; v++)
            values[v] = held[v];
    }
};

template <stencil_form FORM, int CELLS>
struct held_diffusion {
    __device__ void load(const stencil &, int64_t, int64_t)
    {
    }
};

template <int CELLS>
struct held_diffusion<STENCIL_CELLS, CELLS> {
    held_cells<CELLS> west_row, south_row, gain_row;

    __device__ __forceinline__ void load(const stencil &s, int64_t column, int64_t row)
    {
        west_row.load(s.west, column, row);
        south_row.load(s.south, column, row);
        gain_row.load(s.gain, column, row - 1);
    }

    __device__ __forceinline__ uint32_t read(const stencil &s, double (&west)[CELLS],
                                             double (&south)[CELLS], double (&gain)[CELLS]) const
    {
        west_row.read(west, s.west.step);
        south_row.read(south, s.south.step);
        gain_row.read(gain, s.gain.step);
        return UINT32_MAX;
    }
};

template <int CELLS>
struct held_diffusion<STENCIL_ROWS, CELLS> {
    double row_west, row_south, row_gain;
    uint32_t faces;

    __device__ __forceinline__ void load(const stencil &s, int64_t column, int64_t row)
    {
        row_west = __ldg(s.west.origin + row * s.west.pitch);
        row_south = __ldg(s.south.origin + row * s.south.pitch);
        row_gain = __ldg(s.gain.origin + (row - 1) * s.gain.pitch);
        const uint8_t *first = s.faces + row * s.faces_pitch + column;
        faces = CELLS == 4 ? __ldg(reinterpret_cast<const uint32_t *>(first))
                           : __ldg(reinterpret_cast<const uint16_t *>(first));
    }

    __device__ __forceinline__ uint32_t read(const stencil &, double (&west)[CELLS],
                                             double (&south)[CELLS], double (&gain)[CELLS]) const
    {
#pragma unroll
        for (int v = 0; v < CELLS; v++) {
            west[v] = row_west;
            south[v] = row_south;
            gain[v] = row_gain;
        }
        return faces;
    }
};

template <bool FORCED, int CELLS>
struct held_forcing {
    __device__ void load(const stencil &, int64_t, int64_t)
    {
    }
};

template <int CELLS>
struct held_forcing<true, CELLS> {
    held_cells<CELLS> source, damping;

    __device__ __forceinline__ void load(const stencil &s, int64_t column, int64_t row)
    {
        source.load(s.source, column, row);
        damping.load(s.damping, column, row);
    }
};

#endif
