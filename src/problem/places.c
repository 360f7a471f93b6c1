#include "problem/places.h"

#include <stdlib.h>

struct box cells_at_wall(const struct grid *grid, struct box box, enum side side)
{
    const int64_t nx = grid->cells[AXIS_X];
    const int64_t ny = grid->cells[AXIS_Y];
    const struct box beside[SIDES] = {{0, 1, box.y0, box.y1},
                                      {nx - 1, nx, box.y0, box.y1},
                                      {box.x0, box.x1, 0, 1},
                                      {box.x0, box.x1, ny - 1, ny}};
    if (grid->periodic[side <= EAST ? AXIS_X : AXIS_Y] || (side == NORTH && grid->fold.kind))
        return (struct box){0};
    return box_overlap(box, beside[side]);
}

/* Areas stay in square metres. So with another unit of length, what passes through a face is
 * multiplied by its square, of which the face's length holds one factor already. */
static struct face_size scale_face(const struct problem *problem, struct face_size face)
{
    const double unit = problem->length_unit;
    return (struct face_size){face.length * unit, face.ratio * (unit * unit)};
}

struct row_size measure_row(const struct problem *problem, int64_t row)
{
    const struct grid *grid = problem->grid;
    const struct face_size unit = scale_face(problem, (struct face_size){1.0, 1.0});
    if (grid->metric)
        return (struct row_size){1.0, unit, unit, unit};
    return (struct row_size){grid_area(grid, row), scale_face(problem, grid_west_face(grid, row)),
                             scale_face(problem, grid_south_face(grid, row)),
                             scale_face(problem, grid_south_face(grid, row + 1))};
}

struct face_size measure_face(const struct grid *grid, const struct row_size *row, enum side side,
                              int64_t i, int64_t j)
{
    struct face_size face = side <= EAST ? row->west : side == SOUTH ? row->south : row->north;
    if (!grid->metric)
        return face;
    i += side == EAST;
    j += side == NORTH;
    face.length *= metric_of_cell(grid->metric,
                                  side <= EAST ? MEASURE_WEST_LENGTH : MEASURE_SOUTH_LENGTH, i, j);
    face.ratio *=
        metric_of_cell(grid->metric, side <= EAST ? MEASURE_WEST_RATIO : MEASURE_SOUTH_RATIO, i, j);
    return face;
}

struct places places_of(const struct grid *grid, struct box box, enum side wall)
{
    const int64_t from[AXES] = {box.x0, box.y0};
    const int64_t count[AXES] = {box_width(box), box_height(box)};
    struct places places = {0};
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        places.index[axis] = allocate((size_t)count[axis], sizeof(int64_t));
        places.coordinate[axis] = allocate((size_t)count[axis], sizeof(double));
        for (int64_t k = 0; k < count[axis]; k++) {
            places.index[axis][k] = grid_nearest(grid, axis, from[axis] + k);
            places.coordinate[axis][k] = grid_centre(grid, axis, places.index[axis][k]);
        }
    }
    if (wall != SIDES) {
        const enum axis across = wall <= EAST ? AXIS_X : AXIS_Y;
        *places.coordinate[across] =
            wall == WEST || wall == SOUTH ? grid->from[across] : grid->to[across];
    }
    places.window = (struct window){box,
                                    wall,
                                    places.index[AXIS_X],
                                    places.index[AXIS_Y],
                                    places.coordinate[AXIS_X],
                                    places.coordinate[AXIS_Y]};
    return places;
}

void places_free(struct places *places)
{
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        free(places->index[axis]);
        free(places->coordinate[axis]);
    }
}
