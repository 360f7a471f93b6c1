/* One time level of a warp's rows. A row goes in, and the row to its south comes out, one step on.
 * DIFFUSION and FORCING hold the coefficients, as the slots of strip_ring.cuh do. */
#ifndef HALOCLINE_KERNELS_CUDA_TIME_LEVEL_CUH
#define HALOCLINE_KERNELS_CUDA_TIME_LEVEL_CUH

#include "kernels/cuda/lane_walls.cuh"
#include "kernels/cuda/warp_row.cuh"

/* Gives 0 for a shut face of cell v, as its zero conductance would. It moves the face's bit to the
 * top of its byte, and spreads that over a mask. With `?:` instead, the compiler gathers the
 * conditions of all time levels first, spills registers, and halves the kernel's speed. */
template <uint32_t FACE>
static __device__ __forceinline__ double zero_if_shut(uint32_t faces, int v, double value)
{
    int mask;
    asm("prmt.b32 %0, %1, 0, %2;"
        : "=r"(mask)
        : "r"(faces * (0x80 / FACE)), "r"(0x8888 + 0x1111 * v));
    return __hiloint2double(__double2hiint(value) & mask, __double2loint(value) & mask);
}

/* The same design, with the arithmetic of a grid that has a fold. */
template <class DESIGN>
struct symmetric_design : DESIGN {
    static constexpr bool symmetric = true;
};

template <class DESIGN, bool WALLS>
struct time_level {
    static constexpr int V = DESIGN::cells;
    using walls_type = lane_walls<V>;

    double last[V] = {};       /* the row that arrived before this one */
    double start[V] = {};      /* its update, but for the row to its north */
    double south_flux[V] = {}; /* which a symmetric design keeps apart from that */

    template <class FORCING>
    __device__ __forceinline__ static void add_forcing(const stencil &s, FORCING &slot,
                                                       const double (&u)[V], double (&sum)[V])
    {
        if constexpr (DESIGN::forced) {
            double source[V], damping[V];
            slot.source.read(source, s.source.step);
            slot.damping.read(damping, s.damping.step);
#pragma unroll
            for (int v = 0; v < V; v++)
                sum[v] += forcing(source[v], damping[v], u[v]);
        }
    }

    template <class FORCING>
    __device__ __forceinline__ void advance_uniform(const stencil &s, const walls_type &walls,
                                                    int row, FORCING &forcing, double (&u)[V])
    {
        double west[V], east[V], out[V];
#pragma unroll
        for (int v = 0; v < V; v++) {
            west[v] = v > 0 ? u[v - 1] : __shfl_up_sync(ALL_LANES, u[V - 1], 1);
            east[v] = v < V - 1 ? u[v + 1] : __shfl_down_sync(ALL_LANES, u[0], 1);
        }
        if constexpr (WALLS) {
            walls.replace_west(row, u, west);
            walls.replace_east(row, u, east);
            walls.replace_rows(s, row, last, u);
        }
#pragma unroll
        for (int v = 0; v < V; v++) {
            out[v] = uniform_finish(&s, start[v], u[v]);
            start[v] = uniform_start(&s, u[v], west[v], east[v], last[v]);
        }
        if constexpr (!DESIGN::recurs)
            add_forcing(s, forcing, u, start);
        pass_on(u, out);
    }

    __device__ __forceinline__ void advance_square(const stencil &s, const walls_type &walls,
                                                   int row, double (&u)[V])
    {
        double south_west[V], north_east[V], out[V]; /* of `u`, and of `last` */
#pragma unroll
        for (int v = 0; v < V; v++)
            north_east[v] =
                u[v] + (v < V - 1 ? last[v + 1] : __shfl_down_sync(ALL_LANES, last[0], 1));
#pragma unroll
        for (int v = 0; v < V; v++)
            south_west[v] =
                v > 0 ? north_east[v - 1] : __shfl_up_sync(ALL_LANES, north_east[V - 1], 1);
        if constexpr (WALLS)
            sum_at_walls(s, walls, row, u, south_west, north_east);
#pragma unroll
        for (int v = 0; v < V; v++) {
            out[v] = square_end(&s, start[v], north_east[v]);
            start[v] = square_start(&s, u[v], south_west[v]);
        }
        pass_on(u, out);
    }

    __device__ __forceinline__ void sum_at_walls(const stencil &s, const walls_type &walls, int row,
                                                 const double (&u)[V], double (&south_west)[V],
                                                 double (&north_east)[V]) const
    {
        double west[V], east[V], south[V], north[V];
#pragma unroll
        for (int v = 0; v < V; v++) {
            west[v] = v > 0 ? u[v - 1] : __shfl_up_sync(ALL_LANES, u[V - 1], 1);
            east[v] = v < V - 1 ? last[v + 1] : __shfl_down_sync(ALL_LANES, last[0], 1);
            south[v] = last[v];
            north[v] = u[v];
        }
        walls.replace_west(row, u, west);
        walls.replace_east(row - 1, last, east);
        walls.replace_rows(s, row, south, north);
#pragma unroll
        for (int v = 0; v < V; v++) {
            south_west[v] = south[v] + west[v];
            north_east[v] = north[v] + east[v];
        }
    }

    template <class DIFFUSION, class FORCING>
    __device__ __forceinline__ void advance_flux(const stencil &s, const walls_type &walls, int row,
                                                 DIFFUSION &diffusion, FORCING &forcing,
                                                 double (&u)[V])
    {
        double west[V], south[V], gain[V], out[V], flux[V + 1];
        face below[V];
        const uint32_t open = diffusion.read(s, west, south, gain);
#pragma unroll
        for (int v = 0; v < V; v++) {
            const double neighbour = v > 0 ? u[v - 1] : __shfl_up_sync(ALL_LANES, u[V - 1], 1);
            flux[v] = face_flux(face_between(west[v], neighbour, u[v]));
            below[v] = face_between(south[v], last[v], u[v]);
            if constexpr (DESIGN::form == STENCIL_ROWS) {
                flux[v] = zero_if_shut<WEST_FACE_OPEN>(open, v, flux[v]);
                below[v].rise = zero_if_shut<SOUTH_FACE_OPEN>(open, v, below[v].rise);
            }
            out[v] = last[v];
        }
        flux[V] = __shfl_down_sync(ALL_LANES, flux[0], 1);
        if constexpr (WALLS)
            replace_faces(s, walls, row, u, flux, below);
        if constexpr (!DESIGN::recurs)
            add_forcing(s, forcing, last, out);
#pragma unroll
        for (int v = 0; v < V; v++)
            if constexpr (DESIGN::symmetric) {
                const double between = face_flux(below[v]);
                out[v] = symmetric_finish(start[v], south_flux[v], between, gain[v], out[v]);
                start[v] = flux[v + 1] - flux[v];
                south_flux[v] = between;
            } else {
                out[v] = flux_finish(start[v], below[v], gain[v], out[v]);
                start[v] = flux_start(flux[v], flux[v + 1], below[v]);
            }
        pass_on(u, out);
    }

    __device__ __forceinline__ void replace_faces(const stencil &s, const walls_type &walls,
                                                  int row, const double (&u)[V],
                                                  double (&flux)[V + 1], face (&below)[V]) const
    {
        const wall_rule west_rule = walls.rule_at(walls.west, row);
        const wall_rule east_rule = walls.rule_at(walls.east, row);
        if (walls.west)
            flux[0] = face_flux(face_at_wall(WEST, west_rule, u[0]));
#pragma unroll
        for (int v = 0; v < V; v++)
            if (v == walls.east_cell)
                flux[v + 1] = face_flux(face_at_wall(EAST, east_rule, u[v]));
        if (walls.crossed_by(row)) {
            const bool north = row == walls.north_row;
            const wall_rule *rules = walls.along(s, north);
#pragma unroll
            for (int v = 0; v < V; v++)
                below[v] = face_at_wall(north ? NORTH : SOUTH, rules[v], north ? last[v] : u[v]);
        }
    }

    /* Turns the row that has come out, whose values were `old`, into a recurrence's. */
    template <class FORCING>
    __device__ __forceinline__ static void
    blend_row(const stencil &s, blend shares, FORCING &forcing, const double (&old)[V],
              const double (&before)[V], const double (&base)[V], double (&u)[V])
    {
#pragma unroll
        for (int v = 0; v < V; v++)
            u[v] -= before[v];
        add_forcing(s, forcing, old, u);
#pragma unroll
        for (int v = 0; v < V; v++)
            u[v] = blended(shares, u[v], before[v], base[v]);
    }

    __device__ __forceinline__ void pass_on(double (&u)[V], const double (&out)[V])
    {
#pragma unroll
        for (int v = 0; v < V; v++) {
            last[v] = u[v];
            u[v] = out[v];
        }
    }

    template <class DIFFUSION, class FORCING>
    __device__ __forceinline__ void advance(const stencil &s, const walls_type &walls, int row,
                                            DIFFUSION &diffusion, FORCING &forcing, double (&u)[V])
    {
        if constexpr (DESIGN::square)
            advance_square(s, walls, row, u);
        else if constexpr (DESIGN::form == STENCIL_UNIFORM)
            advance_uniform(s, walls, row, forcing, u);
        else
            advance_flux(s, walls, row, diffusion, forcing, u);
    }
};

#endif
