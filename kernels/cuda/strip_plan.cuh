/* How the boxes of a sweep are cut into strips, one for each warp. */
#ifndef HALOCLINE_KERNELS_CUDA_STRIP_PLAN_CUH
#define HALOCLINE_KERNELS_CUDA_STRIP_PLAN_CUH

#include "kernels/calls.h"

/* Strips are numbered part by part, and within a part row by row. */
struct strip_plan {
    struct part {
        box area;
        int rows;
        unsigned across, first;
    } parts[SWEEP_MAX_BOXES * (SIDES + 1)];
    int part_count;
    unsigned strips;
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

static inline void add_strips(strip_plan &plan, box area, int width, int height)
{
    if (box_is_empty(area))
        return;
    const unsigned across = (unsigned)ceil_div(area.x1 - strip_origin(area), width);
    plan.parts[plan.part_count++] = {area, height, across, plan.strips};
    plan.strips += across * (unsigned)ceil_div(box_height(area), height);
}

/* This block's. It stores `width` columns, and loads `margin` more on either side. */
static __device__ __forceinline__ strip find_strip(const strip_plan &plan, int width, int margin,
                                                   int steps)
{
    int p = plan.part_count - 1;
    while (blockIdx.x < plan.parts[p].first)
        p--;
    const strip_plan::part &part = plan.parts[p];
    const unsigned index = blockIdx.x - part.first;
    const int64_t x0 = strip_origin(part.area) + int64_t{index % part.across} * width;
    const int64_t y0 = part.area.y0 + int64_t{index / part.across} * part.rows;

    strip found;
    found.column = x0 - margin;
    found.row = y0 - steps;
    found.rows = (int)min(int64_t{part.rows}, part.area.y1 - y0) + 2 * steps;
    found.keep0 = (int)(max(x0, part.area.x0) - found.column);
    found.keep1 = (int)(min(x0 + width, part.area.x1) - found.column);
    return found;
}

static __device__ inline bool strip_meets_wall(const stencil &s, const strip &place, int steps)
{
    return (s.wall[WEST] && place.column + place.keep0 < steps) ||
           (s.wall[EAST] && place.column + place.keep1 + steps > s.nx) ||
           (s.wall[SOUTH] && place.row < 0) || (s.wall[NORTH] && place.row + place.rows > s.ny);
}

/* The largest part of `area` whose strips meet no wall, with its strips where they were. */
template <class DESIGN>
static box clear_of_walls(const stencil &s, box area, int steps)
{
    if (s.wall[WEST] && area.x0 < steps)
        area.x0 = strip_origin(area) + DESIGN::width;
    if (s.wall[EAST] && area.x1 + steps > s.nx)
        area.x1 = strip_origin(area) +
                  (s.nx - steps - strip_origin(area)) / DESIGN::width * DESIGN::width;
    if (s.wall[SOUTH])
        area.y0 = max64(area.y0, steps);
    if (s.wall[NORTH])
        area.y1 = min64(area.y1, s.ny - steps);
    return area;
}

/* Strips at a wall take about twice as long for each row. So they are shorter, and come first. */
template <class DESIGN>
static strip_plan plan_strips(const sweep &call, int rows)
{
    strip_plan plan;
    plan.part_count = 0;
    plan.strips = 0;
    auto add = [&plan](box area, int height) { add_strips(plan, area, DESIGN::width, height); };
    const int wall_rows = (int)max64(min64(rows, 4), rows / 2 - call.steps);
    for (int b = 0; b < call.box_count; b++) {
        const box all = call.boxes[b];
        const box clear = clear_of_walls<DESIGN>(call.stencil, all, call.steps);
        if (box_is_empty(clear)) {
            add(all, wall_rows);
            continue;
        }
        add({all.x0, clear.x0, clear.y0, clear.y1}, wall_rows);
        add({clear.x1, all.x1, clear.y0, clear.y1}, wall_rows);
        add({all.x0, all.x1, all.y0, clear.y0}, wall_rows);
        add({all.x0, all.x1, clear.y1, all.y1}, wall_rows);
        add(clear, rows);
    }
    return plan;
}

#endif
