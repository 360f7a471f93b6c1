/* One time level of a strip. A row goes in, and the row to its south comes out, one step on. */
#ifndef HALOCLINE_KERNELS_CUDA_STRIP_LEVEL_CUH
#define HALOCLINE_KERNELS_CUDA_STRIP_LEVEL_CUH

#include "kernels/cuda/strip_ring.cuh"
#include "kernels/update.h"

/* The walls as one lane of a strip meets them. Rows count from the strip's first. */
template <int CELLS>
struct strip_walls {
    const wall_rule *west, *east; /* at the first row; NULL unless this lane is at the wall */
    int64_t column;               /* the lane's first */
    int east_cell;                /* which of the lane's cells is at the east wall */
    int south_row, north_row;     /* the first row inside, and the first outside; or none */

    __device__ static int row_in_strip(bool exists, int64_t row)
    {
        return exists && row >= 0 && row < INT32_MAX ? (int)row : INT32_MAX;
    }

    __device__ strip_walls(const stencil &s, int64_t first_column, int64_t first_row)
    {
        column = first_column + CELLS * threadIdx.x;
        const int64_t to_east = s.nx - 1 - column;
        west = s.wall[WEST] && column == 0 ? s.wall[WEST] + first_row : nullptr;
        east = s.wall[EAST] && to_east >= 0 && to_east < CELLS ? s.wall[EAST] + first_row : nullptr;
        east_cell = east ? (int)to_east : -1;
        south_row = row_in_strip(s.wall[SOUTH], -first_row);
        north_row = row_in_strip(s.wall[NORTH], s.ny - first_row);
    }

    __device__ bool crossed_by(int row) const
    {
        return __builtin_expect(row == south_row || row == north_row, 0);
    }

    __device__ const wall_rule *along(const stencil &s, bool north) const
    {
        return (north ? s.wall[NORTH] : s.wall[SOUTH]) + column;
    }

    __device__ static wall_rule rule_at(const wall_rule *wall, int row)
    {
        double2 rule = make_double2(0.0, 0.0);
        if (wall)
            rule = __ldg(reinterpret_cast<const double2 *>(wall + row));
        return {rule.x, rule.y};
    }
};

template <class DESIGN, bool WALLS>
struct strip_level {
    static constexpr int V = DESIGN::cells;
    using ring_type = strip_ring<DESIGN>;
    using walls_type = strip_walls<V>;

    double last[V] = {};  /* the row that arrived before this one */
    double start[V] = {}; /* its update, but for the row to its north */

    __device__ __forceinline__ static void add_forcing(typename ring_type::forcing_type &slot,
                                                       const double (&u)[V], double (&sum)[V])
    {
        if constexpr (DESIGN::forced) {
            double source[V], damping[V];
            slot.source.read(source);
            slot.damping.read(damping);
#pragma unroll
            for (int v = 0; v < V; v++)
                sum[v] += forcing(source[v], damping[v], u[v]);
        }
    }

    __device__ __forceinline__ void advance_uniform(const stencil &s, const walls_type &walls,
                                                    int row, ring_type &ring, int slot,
                                                    double (&u)[V])
    {
        double west[V], east[V], out[V];
#pragma unroll
        for (int v = 0; v < V; v++) {
            west[v] = v > 0 ? u[v - 1] : __shfl_up_sync(ALL_LANES, u[V - 1], 1);
            east[v] = v < V - 1 ? u[v + 1] : __shfl_down_sync(ALL_LANES, u[0], 1);
        }
        if constexpr (WALLS) {
            const wall_rule west_rule = walls.rule_at(walls.west, row);
            const wall_rule east_rule = walls.rule_at(walls.east, row);
            if (walls.west)
                west[0] = wall_value(west_rule, u[0]);
#pragma unroll
            for (int v = 0; v < V; v++)
                if (v == walls.east_cell)
                    east[v] = wall_value(east_rule, u[v]);
            if (walls.crossed_by(row)) {
                const bool north = row == walls.north_row;
                const wall_rule *rules = walls.along(s, north);
#pragma unroll
                for (int v = 0; v < V; v++) {
                    const double outside = wall_value(rules[v], north ? last[v] : u[v]);
                    u[v] = north ? outside : u[v];
                    last[v] = north ? last[v] : outside;
                }
            }
        }
#pragma unroll
        for (int v = 0; v < V; v++) {
            out[v] = uniform_finish(&s, start[v], u[v]);
            start[v] = uniform_start(&s, u[v], west[v], east[v], last[v]);
        }
        add_forcing(ring.forcing[slot], u, start);
        pass_on(u, out);
    }

    __device__ __forceinline__ void advance_flux(const stencil &s, const walls_type &walls, int row,
                                                 ring_type &ring, int slot, double (&u)[V])
    {
        double west[V], south[V], gain[V], out[V], flux[V + 1];
        face below[V];
        ring.diffusion[slot].read(west, south, gain);
#pragma unroll
        for (int v = 0; v < V; v++) {
            const double neighbour = v > 0 ? u[v - 1] : __shfl_up_sync(ALL_LANES, u[V - 1], 1);
            flux[v] = face_flux(face_between(west[v], neighbour, u[v]));
            below[v] = face_between(south[v], last[v], u[v]);
            out[v] = last[v];
        }
        flux[V] = __shfl_down_sync(ALL_LANES, flux[0], 1);
        if constexpr (WALLS)
            replace_faces(s, walls, row, u, flux, below);
        add_forcing(ring.forcing[slot], last, out);
#pragma unroll
        for (int v = 0; v < V; v++) {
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

    __device__ __forceinline__ void pass_on(double (&u)[V], const double (&out)[V])
    {
#pragma unroll
        for (int v = 0; v < V; v++) {
            last[v] = u[v];
            u[v] = out[v];
        }
    }

    __device__ __forceinline__ void advance(const stencil &s, const walls_type &walls, int row,
                                            ring_type &ring, int slot, double (&u)[V])
    {
        if constexpr (DESIGN::form == STENCIL_UNIFORM)
            advance_uniform(s, walls, row, ring, slot, u);
        else
            advance_flux(s, walls, row, ring, slot, u);
    }
};

#endif
