/* One warp's rows of a patch, in registers: loading them, and one step. */
#ifndef HALOCLINE_KERNELS_CUDA_PATCH_ROWS_CUH
#define HALOCLINE_KERNELS_CUDA_PATCH_ROWS_CUH

#include "kernels/cuda/patch_coefficients.cuh"
#include "kernels/cuda/time_level.cuh"

/* `column` is the lane's first, and `first` the warp's first row. Rows more than `last` beyond that
 * are not needed, and may lie outside the arrays. */
template <class DESIGN>
struct patch_rows {
    static constexpr int V = DESIGN::cells, ROWS = DESIGN::rows;

    double u[ROWS + 2][V]; /* the first and the last are the neighbouring warps' */
    held_diffusion<DESIGN::form, V> diffusion[ROWS + 1];
    held_forcing<DESIGN::forced, V> forcing[ROWS + 1];
    double before[ROWS][V]; /* these two are used only by a recurrence */
    held_cells<V> base[ROWS];

    __device__ __forceinline__ void load_coefficients(const stencil &s, int64_t column,
                                                      int64_t first, int last)
    {
#pragma unroll
        for (int r = 0; r <= ROWS; r++) {
            const int64_t row = first + min(r, last);
            diffusion[r].load(s, column, row);
            forcing[r].load(s, column, row - FORCING_LAG<DESIGN>);
        }
    }

    __device__ __forceinline__ void load_recurrence(const sweep &call, int64_t column,
                                                    int64_t first, int last)
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            held_cells<V> row;
            row.load({call.recurrence.from, call.stencil.pitch, 1}, column, first + min(r, last));
            row.read(before[r]);
            base[r].load({call.recurrence.base, call.stencil.pitch, 1}, column,
                         first + min(r, last));
        }
    }

    /* WIDTH is 2 where each pair of cells stays together as the tile wraps, and else 1. */
    template <int WIDTH>
    __device__ __forceinline__ void load_pieces(const sweep &call, int64_t column, int64_t first,
                                                int last)
    {
        const stencil &s = call.stencil;
        const double *from[V];
#pragma unroll
        for (int v = 0; v < V; v += WIDTH)
            from[v] = call.from + first * s.pitch + column + v +
                      (call.wraps_x ? period_back(column + v, s.nx) : 0);
        const int period = call.wraps_y ? (int)s.ny : 0, south = call.wraps_y ? (int)-first : 0;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const int row = min(r, last);
            const int64_t start = (row + (row < south             ? period
                                          : row - south >= period ? -period
                                                                  : 0)) *
                                  s.pitch;
#pragma unroll
            for (int v = 0; v < V; v += WIDTH)
                if constexpr (WIDTH == 2) {
                    const double2 pair = *reinterpret_cast<const double2 *>(from[v] + start);
                    u[r + 1][v] = pair.x;
                    u[r + 1][v + 1] = pair.y;
                } else
                    u[r + 1][v] = from[v][start];
        }
    }

    __device__ __forceinline__ void load_state(const sweep &call, int64_t column, int64_t first,
                                               int last)
    {
        const int64_t nx = call.stencil.nx;
        const bool splits_pairs = call.wraps_x && nx % 2 && (column < 0 || column + V > nx);
        if (__any_sync(ALL_LANES, splits_pairs))
            load_pieces<1>(call, column, first, last);
        else
            load_pieces<2>(call, column, first, last);
    }

    /* Sets the cells of a column outside a wall, in the lane that has `rules`. FROM is the inside
     * cell's place in that lane, which is -1 or V in a neighbouring one. */
    template <int TO, int FROM>
    __device__ __forceinline__ void set_outside_column(const wall_rule *rules)
    {
#pragma unroll
        for (int r = 1; r <= ROWS; r++) {
            const double inside = FROM < 0    ? __shfl_up_sync(ALL_LANES, u[r][V - 1], 1)
                                  : FROM == V ? __shfl_down_sync(ALL_LANES, u[r][0], 1)
                                              : u[r][(FROM + V) % V];
            if (rules)
                u[r][TO] = wall_value(lane_walls<V>::rule_at(rules, r - 1), inside);
        }
    }

    template <int TO = 0>
    __device__ __forceinline__ void set_outside_east(int cell, const wall_rule *rules)
    {
        if (cell == TO)
            set_outside_column<TO, TO - 1>(rules);
        else if constexpr (TO + 1 < V)
            set_outside_east<TO + 1>(cell, rules);
    }

    /* In the uniform form a wall is only a value for the cell outside it, so the step itself needs
     * to know of none. */
    __device__ __forceinline__ void set_outside(const stencil &s, const lane_walls<V> &walls)
    {
        const int64_t lane_0 = walls.column - V * threadIdx.x;
        if (s.wall[WEST] && lane_0 < 0)
            set_outside_column<V - 1, V>(walls.column == -V ? s.wall[WEST] + walls.first_row
                                                            : nullptr);
        if (s.wall[EAST] && lane_0 + WARP * V > s.nx)
            set_outside_east((int)(s.nx % V), walls.column == s.nx / V * V
                                                  ? s.wall[EAST] + walls.first_row
                                                  : nullptr);
        if (min(walls.south_row, walls.north_row) <= ROWS)
#pragma unroll
            for (int r = 0; r <= ROWS; r++)
                walls.replace_rows(s, r, u[r], u[r + 1]);
    }

    template <bool WALLS>
    __device__ __forceinline__ void advance(const stencil &s, const lane_walls<V> &walls,
                                            blend shares)
    {
        time_level<DESIGN, WALLS> level;
#pragma unroll
        for (int v = 0; v < V; v++)
            level.last[v] = u[0][v];
#pragma unroll
        for (int r = 0; r <= ROWS; r++) {
            double row[V];
#pragma unroll
            for (int v = 0; v < V; v++)
                row[v] = u[r + 1][v];
            level.advance(s, walls, r, diffusion[r], forcing[r], row);
            if (r == 0)
                continue;
            if constexpr (DESIGN::recurs)
                level.blend_row(s, shares, forcing[r], u[r], before[r - 1], base[r - 1].held, row);
#pragma unroll
            for (int v = 0; v < V; v++) {
                before[r - 1][v] = u[r][v];
                u[r][v] = row[v];
            }
        }
    }

    __device__ __forceinline__ void step(const stencil &s, const lane_walls<V> &walls,
                                         bool meets_wall, blend shares)
    {
        constexpr bool uniform = DESIGN::form == STENCIL_UNIFORM;
        if (uniform && meets_wall)
            set_outside(s, walls);
        if (!uniform && meets_wall)
            advance<true>(s, walls, shares);
        else
            advance<false>(s, walls, shares);
    }
};

#endif
