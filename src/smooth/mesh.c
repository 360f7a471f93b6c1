#include "smooth/mesh.h"

#include "base/world.h"

#include <math.h>
#include <stdlib.h>

#define RADIANS (M_PI / 180.0)
/* The cells of a row on a pole are one point, so the conductance between them is infinite. This
 * many times that of a row in the middle of the cap is as good, and still easy to solve for. */
#define POLE_CONDUCTANCE 100.0
/* In cells: how far from 360 degrees a seam or a repeated longitude may be. */
#define SEAM_SLACK 0.25
/* Half of the height, in degrees, that a lone row is given. It cancels out. */
#define LONE_ROW 1e-3

static double width(const struct source_cell *cell)
{
    return cell->upper - cell->lower;
}

static double middle(const struct source_cell *cell)
{
    return 0.5 * (cell->lower + cell->upper);
}

/* The edges of an even axis are free of the rounding that its stored centres may have. */
static double centre(const struct source_axis *axis, int64_t k)
{
    return axis->even ? middle(&axis->cells[k]) : axis->cells[k].centre;
}

static double extent(const struct source_axis *axis)
{
    return source_axis_to(axis) - source_axis_from(axis);
}

static void measure_columns(struct mesh *mesh, const struct source_axis *axis)
{
    const int64_t last = axis->count - 1;
    const bool wraps = last > 0 && 360.0 - extent(axis) < SEAM_SLACK * width(&axis->cells[0]);
    for (int64_t i = 0; i <= last; i++) {
        const double before = i > 0 ? centre(axis, i - 1) : centre(axis, last) - 360.0;
        const double wide = RADIANS * width(&axis->cells[i]);
        mesh->factors[AXIS_X][i] = (struct mesh_factors){
            .area = wide,
            .west = i > 0 || wraps ? 1.0 / (RADIANS * (centre(axis, i) - before)) : 0.0,
            .south = wide};
    }
}

static void measure_rows(struct mesh *mesh, const struct source_axis *axis)
{
    for (int64_t j = 0; j < axis->count; j++) {
        const struct source_cell *cell = &axis->cells[j];
        const double high = RADIANS * width(cell);
        const double circle = cos(RADIANS * centre(axis, j));
        const double least_circle = cos(RADIANS * middle(cell)) / POLE_CONDUCTANCE;
        struct mesh_factors *row = &mesh->factors[AXIS_Y][j];
        /* sin(upper) - sin(lower), without the cancellation. */
        row->area = 2.0 * cos(RADIANS * middle(cell)) * sin(0.5 * high);
        row->west = high / fmax(circle, least_circle);
        if (j > 0)
            row->south =
                cos(RADIANS * cell->lower) / (RADIANS * (centre(axis, j) - centre(axis, j - 1)));
        if (circle < least_circle)
            mesh->on_pole[cell->centre < 0.0 ? SOUTH : NORTH] = true;
    }
}

static int64_t cell_at(const struct source_axis *axis, double longitude)
{
    for (int64_t i = 0; i < axis->count; i++)
        if (fabs(remainder(longitude - axis->cells[i].centre, 360.0)) <=
            SEAM_SLACK * width(&axis->cells[i]))
            return i;
    return -1;
}

static bool place_columns(struct mesh *mesh, const struct source_axis *axis,
                          const struct axis_points *points, struct error *error)
{
    mesh->stored_columns = points->count;
    mesh->column_of = allocate((size_t)points->count, sizeof *mesh->column_of);
    mesh->repeated = allocate((size_t)points->count, sizeof *mesh->repeated);
    for (int64_t k = 0; k < points->count; k++)
        mesh->repeated[k] = true;
    for (int64_t i = 0; i < axis->count; i++) {
        mesh->column_of[axis->cells[i].stored] = i;
        mesh->repeated[axis->cells[i].stored] = false;
    }
    for (int64_t k = 0; k < points->count; k++) {
        if (mesh->repeated[k])
            mesh->column_of[k] = cell_at(axis, points->centres[k]);
        if (mesh->column_of[k] < 0)
            return error_set(error, "goes more than once round, but %g repeats no longitude",
                             points->centres[k]);
    }
    return true;
}

static bool make_columns(struct mesh *mesh, struct source_axis *axis,
                         const struct axis_points *points, struct error *error)
{
    if (!source_axis_make(axis, points, AXIS_LONGITUDE, 0.0, 360.0, error))
        return false;
    mesh->factors[AXIS_X] = allocate((size_t)axis->count, sizeof(struct mesh_factors));
    measure_columns(mesh, axis);
    return place_columns(mesh, axis, points, error);
}

static bool make_rows(struct mesh *mesh, struct source_axis *axis, const struct axis_points *points,
                      struct error *error)
{
    if (!source_axis_make(axis, points, AXIS_LATITUDE, -90.0, 90.0, error))
        return false;
    if (axis->count == 1) {
        const double latitude = fmax(-90.0, fmin(points->centres[0], 90.0));
        axis->cells[0] = (struct source_cell){0, latitude, fmax(latitude - LONE_ROW, -90.0),
                                              fmin(latitude + LONE_ROW, 90.0)};
        axis->even = false;
    }
    for (int64_t j = 0; j < axis->count; j++)
        if (!(width(&axis->cells[j]) > 0.0))
            return error_set(error, "has a row without area, at %g", axis->cells[j].centre);
    mesh->descending = axis->cells[0].stored > 0;
    mesh->factors[AXIS_Y] = allocate((size_t)axis->count, sizeof(struct mesh_factors));
    measure_rows(mesh, axis);
    return true;
}

bool mesh_make(struct mesh *mesh, const struct coordinates *coordinates, struct error *error)
{
    *mesh = (struct mesh){0};
    bool ok = true;
    for (enum axis which = AXIS_X; ok && which < AXES; which++) {
        struct source_axis axis;
        ok = (which == AXIS_X ? make_columns : make_rows)(mesh, &axis, &coordinates->points[which],
                                                          error) ||
             error_prefix(error, "the axis '%s' ", coordinates->name[which]);
        mesh->cells[which] = axis.count;
        if (ok && axis.count > 1)
            mesh->spacing =
                fmax(mesh->spacing, EARTH_RADIUS * RADIANS * extent(&axis) / (double)axis.count);
        source_axis_free(&axis);
    }
    return ok;
}

void mesh_free(struct mesh *mesh)
{
    free(mesh->factors[AXIS_X]);
    free(mesh->factors[AXIS_Y]);
    free(mesh->column_of);
    free(mesh->repeated);
    *mesh = (struct mesh){0};
}

struct tile mesh_band(const struct mesh *mesh, int rank)
{
    const struct grid grid = {.cells = {mesh->cells[AXIS_X], mesh->cells[AXIS_Y]}};
    return tile_of(&grid, (const int64_t[AXES]){1, world_size()}, rank);
}

struct box mesh_stored(const struct mesh *mesh, struct box cells)
{
    const int64_t rows = mesh->cells[AXIS_Y];
    if (mesh->descending)
        return (struct box){0, mesh->stored_columns, rows - cells.y1, rows - cells.y0};
    return (struct box){0, mesh->stored_columns, cells.y0, cells.y1};
}
