#include "mesh/grid.h"

#include "core/operations.h"
#include "mesh/metric.h"

#include <inttypes.h>
#include <math.h>

#define RADIANS (M_PI / 180.0)

struct box grid_box(const struct grid *grid)
{
    return (struct box){0, grid->cells[AXIS_X], 0, grid->cells[AXIS_Y]};
}

bool grid_cell(const struct grid *grid, int64_t i, int64_t j, struct cell *cell)
{
    const int64_t ny = grid->cells[AXIS_Y];
    const bool beyond = grid->fold.kind && j >= ny;
    const bool on_fold = fold_rows(grid->fold) && j == ny - 1;
    const int64_t image = beyond || on_fold ? grid_wrap(grid, AXIS_X, grid->fold.mirror - i) : 0;
    const bool turned = beyond || (on_fold && image < grid_wrap(grid, AXIS_X, i));
    if (turned) {
        i = image;
        j = 2 * ny - 1 - fold_rows(grid->fold) - j;
    }
    *cell = (struct cell){grid_nearest(grid, AXIS_X, i), grid_nearest(grid, AXIS_Y, j), turned};
    return grid_wrap(grid, AXIS_X, i) >= 0 && grid_wrap(grid, AXIS_Y, j) >= 0;
}

struct box grid_rows_under(const struct grid *grid, struct box box)
{
    struct box rows = {0, grid->cells[AXIS_X], INT64_MAX, 0};
    for (int64_t j = box.y0; j < box.y1; j++) {
        struct cell cell;
        (void)grid_cell(grid, 0, j, &cell);
        rows.y0 = min64(rows.y0, cell.j);
        rows.y1 = max64(rows.y1, cell.j + 1);
    }
    return box_is_empty(box) ? (struct box){0} : rows;
}

void grid_take_row(const struct grid *grid, struct box rows, const double *from,
                   struct span_of_cells span, double *values)
{
    const bool is_inner = span.j >= 0 && span.j < grid->cells[AXIS_Y] - 1;
    for (int64_t i = span.i; i < span.i + span.count; i++) {
        struct cell cell = {i, span.j, false};
        if (!is_inner || i < 0 || i >= rows.x1)
            (void)grid_cell(grid, i, span.j, &cell);
        *values++ = from[box_index(rows, cell.i, cell.j)];
    }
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

bool grid_find(const struct grid *grid, const double at[AXES], int64_t *cell, struct error *error)
{
    if (grid->metric)
        return grid->metric->locate(grid->metric, at, cell, error);
    const int64_t i = grid_locate(grid, AXIS_X, at[AXIS_X]),
                  j = grid_locate(grid, AXIS_Y, at[AXIS_Y]);
    *cell = i < 0 || j < 0 ? -1 : j * grid->cells[AXIS_X] + i;
    return true;
}

struct label grid_span_text(const struct grid *grid)
{
    return grid->metric ? (struct label){""}
                        : label_format(", which spans %g to %g and %g to %g", grid->from[AXIS_X],
                                       grid->to[AXIS_X], grid->from[AXIS_Y], grid->to[AXIS_Y]);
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
    const bool sphere = grid->geometry == GEOMETRY_SPHERE;
    double at[AXES] = {grid_centre(grid, AXIS_X, i), grid_centre(grid, AXIS_Y, j)};
    if (grid->metric && !grid->metric->place(grid->metric, i, j, at))
        return label_format("column %" PRId64 ", row %" PRId64, i, j);
    return label_format("%s = %.6g, %s = %.6g", sphere ? "lon" : "x", at[AXIS_X],
                        sphere ? "lat" : "y", at[AXIS_Y]);
}

struct label grid_place_of(const struct grid *grid, int64_t cell)
{
    return grid_place(grid, cell % grid->cells[AXIS_X], cell / grid->cells[AXIS_X]);
}
