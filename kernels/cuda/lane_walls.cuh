#ifndef HALOCLINE_KERNELS_CUDA_LANE_WALLS_CUH
#define HALOCLINE_KERNELS_CUDA_LANE_WALLS_CUH

#include "kernels/update.h"

/* The walls as one lane of a warp meets them. Rows count from the warp's first. */
template <int CELLS>
struct lane_walls {
    const wall_rule *west, *east; /* at the first row; NULL unless this lane is at the wall */
    int64_t column, first_row;    /* the lane's first */
    int east_cell;                /* which of the lane's cells is at the east wall */
    int south_row, north_row;     /* the first row inside, and the first outside; or none */

    __device__ static int row_in_warp(bool exists, int64_t row)
    {
        return exists && row >= 0 && row < INT32_MAX ? (int)row : INT32_MAX;
    }

    __device__ lane_walls(const stencil &s, int64_t first_column, int64_t first_row)
    {
        column = first_column + CELLS * threadIdx.x;
        this->first_row = first_row;
        const int64_t to_east = s.nx - 1 - column;
        west = s.wall[WEST] && column == 0 ? s.wall[WEST] + first_row : nullptr;
        east = s.wall[EAST] && to_east >= 0 && to_east < CELLS ? s.wall[EAST] + first_row : nullptr;
        east_cell = east ? (int)to_east : -1;
        south_row = row_in_warp(s.wall[SOUTH], -first_row);
        north_row = row_in_warp(s.wall[NORTH], s.ny - first_row);
    }

    __device__ bool crossed_by(int row) const
    {
        return __builtin_expect(row == south_row || row == north_row, 0);
    }

    __device__ const wall_rule *along(const stencil &s, bool north) const
    {
        return (north ? s.wall[NORTH] : s.wall[SOUTH]) + column;
    }

    /* These three are for STENCIL_UNIFORM, and replace the neighbours that lie outside. */
    __device__ void replace_west(int row, const double (&u)[CELLS],
                                 double (&neighbour)[CELLS]) const
    {
        const wall_rule rule = rule_at(west, row);
        if (west)
            neighbour[0] = wall_value(rule, u[0]);
    }

    __device__ void replace_east(int row, const double (&u)[CELLS],
                                 double (&neighbour)[CELLS]) const
    {
        const wall_rule rule = rule_at(east, row);
#pragma unroll
        for (int v = 0; v < CELLS; v++)
            if (v == east_cell)
                neighbour[v] = wall_value(rule, u[v]);
    }

    __device__ void replace_rows(const stencil &s, int row, double (&lower)[CELLS],
                                 double (&upper)[CELLS]) const
    {
        if (!crossed_by(row))
            return;
        const bool north = row == north_row;
        const wall_rule *rules = along(s, north);
#pragma unroll
        for (int v = 0; v < CELLS; v++) {
            const double outside = wall_value(rules[v], north ? lower[v] : upper[v]);
            upper[v] = north ? outside : upper[v];
            lower[v] = north ? lower[v] : outside;
        }
    }

    __device__ static wall_rule rule_at(const wall_rule *wall, int row)
    {
        double2 rule = make_double2(0.0, 0.0);
        if (wall)
            rule = __ldg(reinterpret_cast<const double2 *>(wall + row));
        return {rule.x, rule.y};
    }
};

#endif
