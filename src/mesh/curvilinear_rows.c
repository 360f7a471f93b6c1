#include "mesh/curvilinear_rows.h"

#include "mesh/cell_shape.h"

#include <stdlib.h>

/* Centres that coincide, as on a pole, count as this share of their cells' width apart. */
#define LEAST_DISTANCE 0.01

/* Some rows of cells, and the points around them. */
struct shaped_rows {
    const struct storage *storage;
    bool on_sphere;
    struct points points;
    struct box cells, stored;
    double *corners[AXES]; /* over `stored`; NULL without any */
    struct cell_shape *shapes;
};

static bool is_inner(const struct grid *grid, int64_t i, int64_t j)
{
    return i >= 0 && i < grid->cells[AXIS_X] && j >= 0 && j < grid->cells[AXIS_Y] - 1;
}

static bool find_cell(const struct shaped_rows *b, int64_t i, int64_t j, struct cell *cell)
{
    *cell = (struct cell){i, j, false};
    return is_inner(&b->storage->grid, i, j) || grid_cell(&b->storage->grid, i, j, cell);
}

static struct vector centre_of(const struct shaped_rows *b, struct cell cell)
{
    return points_at(&b->points, b->storage->stored_of[cell.i], storage_row(b->storage, cell.j));
}

static struct vector centre_at(const struct shaped_rows *b, int64_t i, int64_t j)
{
    struct cell cell;
    return find_cell(b, i, j, &cell) ? centre_of(b, cell) : NO_VECTOR;
}

/* `corners` comes with those of the cell to the west, two of which spare their sines. */
static void find_corners(const struct shaped_rows *b, int64_t i, int64_t j, struct vector *corners)
{
    const int64_t first =
        CORNERS * box_index(b->stored, b->storage->stored_of[i], storage_row(b->storage, j));
    const double *x = b->corners[AXIS_X] + first, *y = b->corners[AXIS_Y] + first;
    const struct vector west[CORNERS] = {corners[0], corners[1], corners[2], corners[3]};
    for (int k = 0; k < CORNERS; k++) {
        int same = i > 0 ? 0 : CORNERS;
        while (same < CORNERS && (x[same - CORNERS] != x[k] || y[same - CORNERS] != y[k]))
            same++;
        corners[k] = same < CORNERS ? west[same]
                     : point_is_possible(b->on_sphere, x[k], y[k])
                         ? vector_at(b->on_sphere, x[k], y[k])
                         : NO_VECTOR;
    }
}

/* A cell at the end of a fold through the centres is its own image. */
static void even_out(struct cell_shape *shape)
{
    for (int side = WEST; side < SIDES; side += 2)
        shape->side[side] = shape->side[side + 1] =
            0.5 * (shape->side[side] + shape->side[side + 1]);
}

static void shape_row(struct shaped_rows *b, int64_t j)
{
    const struct grid *grid = &b->storage->grid;
    const bool on_fold = fold_rows(grid->fold) && j == grid->cells[AXIS_Y] - 1;
    struct cell_points cell = {.corner = {NO_VECTOR, NO_VECTOR, NO_VECTOR, NO_VECTOR}};
    for (int64_t i = 0; i < b->cells.x1; i++) {
        cell.neighbour[WEST] = centre_at(b, i - 1, j);
        cell.centre = centre_at(b, i, j);
        cell.neighbour[EAST] = centre_at(b, i + 1, j);
        cell.neighbour[SOUTH] = centre_at(b, i, j - 1);
        cell.neighbour[NORTH] = centre_at(b, i, j + 1);
        if (b->corners[AXIS_X])
            find_corners(b, i, j, cell.corner);
        struct cell_shape *shape = &b->shapes[box_index(b->cells, i, j)];
        *shape = cell_shape_of(&cell, b->on_sphere);
        if (on_fold && grid_wrap(grid, AXIS_X, grid->fold.mirror - i) == i)
            even_out(shape);
    }
}

/* What a face needs of the cell on one side of it. */
struct face_side {
    struct vector centre;
    double length, width; /* both 0 if no cell is there */
};

static struct face_side side_of(const struct shaped_rows *b, int64_t i, int64_t j, enum side side)
{
    struct cell cell;
    if (!find_cell(b, i, j, &cell))
        return (struct face_side){0};
    const struct cell_shape *shape = &b->shapes[box_index(b->cells, cell.i, cell.j)];
    const double *across = &shape->side[side <= EAST ? SOUTH : WEST];
    return (struct face_side){centre_of(b, cell), shape->side[side ^ cell.turned],
                              0.5 * (across[0] + across[1])};
}

/* It has the same bits with its sides swapped, as they are beyond the fold. */
static struct face_size face_of(const struct shaped_rows *b, struct face_side one,
                                struct face_side other)
{
    const double width = one.width + other.width;
    if (one.width == 0.0 || other.width == 0.0) {
        const double length = one.length + other.length;
        return (struct face_size){length, width > 0.0 ? length / width : 0.0};
    }
    const double length = 0.5 * (one.length + other.length);
    const double distance = surface_distance(one.centre, other.centre, b->on_sphere);
    return (struct face_size){length, length / fmax(distance, LEAST_DISTANCE * width)};
}

static void measure_row(struct curvilinear *self, const struct shaped_rows *b, int64_t j)
{
    for (int64_t i = 0; i < self->held.x1; i++) {
        const struct face_size west =
            face_of(b, side_of(b, i - 1, j, EAST), side_of(b, i, j, WEST));
        const struct face_size south =
            face_of(b, side_of(b, i, j - 1, NORTH), side_of(b, i, j, SOUTH));
        struct cell cell;
        (void)find_cell(b, i, j, &cell);
        const struct cell_shape *shape = &b->shapes[box_index(b->cells, cell.i, cell.j)];
        const int64_t point = box_index(b->points.box, b->storage->stored_of[cell.i],
                                        storage_row(b->storage, cell.j));
        const double values[MEASURES] = {shape->area,        west.ratio,        south.ratio,
                                         shape->skew,        west.length,       south.length,
                                         b->points.x[point], b->points.y[point]};
        for (int what = 0; what < self->measures; what++)
            self->values[what][box_index(self->held, i, j)] = values[what];
    }
}

static bool read_block(struct shaped_rows *b, struct point_source *source, struct error *error)
{
    const struct box around =
        storage_rows(b->storage, grid_rows_under(&b->storage->grid, box_grow(b->cells, 1)));
    if (!points_read(&b->points, source, around.y0, around.y1, error))
        return false;
    if (!source->has_corners)
        return true;
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        b->corners[axis] = reallocate(NULL, (size_t)box_cells(b->stored), CORNERS * sizeof(double));
    return source->read(source, b->stored, CORNERS, b->corners[AXIS_X], b->corners[AXIS_Y], error);
}

bool curvilinear_measure_rows(struct curvilinear *self, int64_t y0, int64_t y1, struct error *error)
{
    struct shaped_rows b = {
        &self->storage, self->source->on_sphere,
        .cells = grid_rows_under(&self->storage.grid, (struct box){0, 1, y0 - 1, y1})};
    b.stored = storage_rows(b.storage, b.cells);
    b.shapes = reallocate(NULL, (size_t)box_cells(b.cells), sizeof *b.shapes);
    const bool ok = read_block(&b, self->source, error);
#pragma omp parallel if (box_cells(b.cells) > 4096)
    if (ok) {
#pragma omp for
        for (int64_t j = b.cells.y0; j < b.cells.y1; j++)
            shape_row(&b, j);
#pragma omp for
        for (int64_t j = y0; j < y1; j++)
            measure_row(self, &b, j);
    }
    points_free(&b.points);
    free(b.corners[AXIS_X]);
    free(b.corners[AXIS_Y]);
    free(b.shapes);
    return ok;
}
