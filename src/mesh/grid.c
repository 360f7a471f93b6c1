#include "mesh/grid.h"

#include "core/operations.h"

#include <math.h>

#define RADIANS (M_PI / 180.0)

struct box grid_box(const struct grid *grid)
{
    return (struct box){0, grid->cells[AXIS_X], 0, grid->cells[AXIS_Y]};
}

static double extent(const struct grid *grid, enum axis axis)
{
    return grid->to[axis] - grid->from[axis];
}

static double spacing(const struct grid *grid, enum axis axis)
{
    return extent(grid, axis) / (double)grid->cells[axis];
}

double grid_edge(const struct grid *grid, enum axis axis, int64_t index)
{
    if (index == grid->cells[axis])
        return grid->to[axis];
    return grid->from[axis] + extent(grid, axis) * (double)index / (double)grid->cells[axis];
}

double grid_centre(const struct grid *grid, enum axis axis, int64_t index)
{
    return grid->from[axis] +
           extent(grid, axis) * ((double)index + 0.5) / (double)grid->cells[axis];
}

int64_t grid_wrap(const struct grid *grid, enum axis axis, int64_t index)
{
    int64_t cells = grid->cells[axis];
    if (index >= 0 && index < cells)
        return index;
    return grid->periodic[axis] ? (index % cells + cells) % cells : -1;
}

int64_t grid_locate(const struct grid *grid, enum axis axis, double coordinate)
{
    const double rounding = 1e-9; /* of a cell */
    double offset = coordinate - grid->from[axis];
    if (grid->geometry == GEOMETRY_SPHERE && axis == AXIS_X)
        offset -= 360.0 * floor((offset + rounding * spacing(grid, axis)) / 360.0);
    double place = offset / spacing(grid, axis) + rounding;
    if (!(place >= 0.0 && place <= (double)grid->cells[axis] + 2.0 * rounding))
        return -1;
    return min64((int64_t)place, grid->cells[axis] - 1);
}

double grid_distance(const struct grid *grid, double x0, double y0, double x1, double y1)
{
    return distance_on(grid_curvature_radius(grid), x0, y0, x1, y1);
}

double grid_area(const struct grid *grid, int64_t row)
{
    double dx = spacing(grid, AXIS_X);
    double dy = spacing(grid, AXIS_Y);
    if (grid->geometry == GEOMETRY_PLANE)
        return dx * dy;
    /* sin(north) - sin(south), without the cancellation. */
    double band = 2.0 * cos(RADIANS * grid_centre(grid, AXIS_Y, row)) * sin(0.5 * RADIANS * dy);
    return grid->radius * grid->radius * RADIANS * dx * band;
}

struct face_size grid_west_face(const struct grid *grid, int64_t row)
{
    double dx = spacing(grid, AXIS_X);
    double dy = spacing(grid, AXIS_Y);
    if (grid->geometry == GEOMETRY_PLANE)
        return (struct face_size){dy, dy / dx};
    return (struct face_size){grid->radius * RADIANS * dy,
                              dy / (dx * cos(RADIANS * grid_centre(grid, AXIS_Y, row)))};
}

struct face_size grid_south_face(const struct grid *grid, int64_t row)
{
    double dx = spacing(grid, AXIS_X);
    double dy = spacing(grid, AXIS_Y);
    if (grid->geometry == GEOMETRY_PLANE)
        return (struct face_size){dx, dx / dy};
    double latitude = grid_edge(grid, AXIS_Y, row);
    double shrink = fabs(latitude) >= 90.0 ? 0.0 : cos(RADIANS * latitude);
    return (struct face_size){grid->radius * RADIANS * dx * shrink, dx * shrink / dy};
}

struct label grid_place(const struct grid *grid, int64_t i, int64_t j)
{
    bool sphere = grid->geometry == GEOMETRY_SPHERE;
    return label_format("%s = %.6g, %s = %.6g", sphere ? "lon" : "x", grid_centre(grid, AXIS_X, i),
                        sphere ? "lat" : "y", grid_centre(grid, AXIS_Y, j));
}

struct label grid_place_of(const struct grid *grid, int64_t cell)
{
    return grid_place(grid, cell % grid->cells[AXIS_X], cell / grid->cells[AXIS_X]);
}
