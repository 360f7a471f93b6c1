#include "mesh/curvilinear.h"

#include "mesh/cell_shape.h"
#include "mesh/curvilinear_rows.h"
#include "mesh/topology.h"

#include <stdlib.h>

#define BLOCK_CELLS (INT64_C(1) << 17)
#define FEWEST_BLOCK_ROWS 16
#define COMPARED_ROWS 8

static int64_t block_rows(const struct curvilinear *self)
{
    return max64(FEWEST_BLOCK_ROWS, BLOCK_CELLS / self->storage.stored[AXIS_X]);
}

static struct box to_hold(const struct curvilinear *self, struct box box)
{
    const struct box rows = grid_rows_under(&self->storage.grid, box);
    return (struct box){0, rows.x1 + 1, rows.y0, rows.y1 + 1};
}

double curvilinear_bytes(const struct curvilinear *self, struct box box)
{
    return (double)box_cells(to_hold(self, box)) * self->measures * sizeof(double);
}

static void let_go(struct curvilinear *self)
{
    for (int what = 0; what < MEASURES; what++) {
        free(self->values[what]);
        self->values[what] = NULL;
    }
    self->held = (struct box){0};
}

static bool cover(struct metric *metric, struct box box, struct error *error)
{
    struct curvilinear *self = (struct curvilinear *)metric;
    const struct box rows = to_hold(self, box);
    if (box_is_empty(box) || (rows.y0 >= self->held.y0 && rows.y1 <= self->held.y1))
        return true;
    let_go(self);
    self->held = rows;
    for (int what = 0; what < self->measures; what++)
        self->values[what] = allocate((size_t)box_cells(rows), sizeof(double));
    bool ok = true;
    for (int64_t j = rows.y0; ok && j < rows.y1; j += block_rows(self))
        ok = curvilinear_measure_rows(self, j, min64(j + block_rows(self), rows.y1), error);
    self->source->rest(self->source);
    if (!ok)
        let_go(self);
    return ok;
}

/* Turned round, a west face is the east one of the cell, and a south face the north one. */
static int64_t index_of(const struct curvilinear *self, enum measure what, int64_t i, int64_t j)
{
    const struct grid *grid = &self->storage.grid;
    const bool west = what == MEASURE_WEST_RATIO || what == MEASURE_WEST_LENGTH;
    const bool south = what == MEASURE_SOUTH_RATIO || what == MEASURE_SOUTH_LENGTH;
    struct cell cell;
    (void)grid_cell(grid, i, j, &cell);
    const bool east_wall = !grid->periodic[AXIS_X] && i >= grid->cells[AXIS_X];
    const bool north_wall = !grid->fold.kind && j >= grid->cells[AXIS_Y];
    return box_index(self->held, cell.i + (west && (cell.turned || east_wall)),
                     cell.j + (south && (cell.turned || north_wall)));
}

static void measure(const struct metric *metric, enum measure what, struct span_of_cells span,
                    double *values)
{
    const struct curvilinear *self = (const struct curvilinear *)metric;
    const int64_t *cells = self->storage.grid.cells;
    const bool is_length = what == MEASURE_WEST_LENGTH || what == MEASURE_SOUTH_LENGTH;
    const double unit = what == MEASURE_AREA ? self->radius * self->radius
                        : is_length          ? self->radius
                                             : 1.0;
    const double *held = self->values[what];
    const bool is_own_row = span.j >= 0 && span.j < cells[AXIS_Y];
    for (int64_t i = span.i; i < span.i + span.count; i++)
        *values++ =
            unit *
            held[is_own_row && i >= 0 && i < cells[AXIS_X] ? box_index(self->held, i, span.j)
                                                           : index_of(self, what, i, span.j)];
}

static bool place(struct metric *metric, int64_t i, int64_t j, double at[AXES])
{
    struct curvilinear *self = (struct curvilinear *)metric;
    struct cell cell;
    struct points row;
    struct error ignored;
    (void)grid_cell(&self->storage.grid, i, j, &cell);
    const int64_t stored = storage_row(&self->storage, cell.j);
    const bool ok = points_read(&row, self->source, stored, stored + 1, &ignored);
    at[AXIS_X] = ok ? row.x[self->storage.stored_of[cell.i]] : NAN;
    at[AXIS_Y] = ok ? row.y[self->storage.stored_of[cell.i]] : NAN;
    points_free(&row);
    return !isnan(at[AXIS_X]);
}

/* The steps to the cell's neighbours along its row and its column: the shorter of each pair. */
static double half_diagonal(const struct points *points, int64_t i, int64_t j)
{
    const struct vector own = points_at(points, i, j);
    const double along = fmin(vector_distance(own, points_at(points, i - 1, j)),
                              vector_distance(own, points_at(points, i + 1, j)));
    const double up = fmin(vector_distance(own, points_at(points, i, j - 1)),
                           vector_distance(own, points_at(points, i, j + 1)));
    return 0.5 * hypot(along, up);
}

static bool search(struct curvilinear *self, struct located *found, struct error *error)
{
    const double slack = 1.25; /* for cells that are uneven */
    const struct storage *storage = &self->storage;
    const struct vector wanted =
        vector_at(self->source->on_sphere, found->at[AXIS_X], found->at[AXIS_Y]);
    const int64_t rows = storage->stored[AXIS_Y];
    double least = INFINITY;
    bool ok = true;
    for (int64_t first = 0; ok && first < rows; first += block_rows(self)) {
        const int64_t end = min64(first + block_rows(self), rows);
        struct points points;
        ok = points_read(&points, self->source, first - 1, end + 1, error);
        for (int64_t j = first; ok && j < end; j++)
            for (int64_t i = 0; i < storage->stored[AXIS_X]; i++) {
                const double distance = vector_distance(wanted, points_at(&points, i, j));
                if (!(distance < least))
                    continue;
                struct cell cell = storage_cell(storage, i, j);
                (void)grid_cell(&storage->grid, cell.i, cell.j, &cell);
                least = distance;
                found->cell = distance <= slack * half_diagonal(&points, i, j)
                                  ? cell.j * storage->grid.cells[AXIS_X] + cell.i
                                  : -1;
            }
        points_free(&points);
    }
    self->source->rest(self->source);
    return ok;
}

static bool locate(struct metric *metric, const double at[AXES], int64_t *cell, struct error *error)
{
    struct curvilinear *self = (struct curvilinear *)metric;
    for (const struct located *known = self->located; known < self->located + self->located_count;
         known++)
        if (known->at[AXIS_X] == at[AXIS_X] && known->at[AXIS_Y] == at[AXIS_Y]) {
            *cell = known->cell;
            return true;
        }
    struct located found = {{at[AXIS_X], at[AXIS_Y]}, -1};
    if (!search(self, &found, error))
        return false;
    self->located = reallocate(self->located, (size_t)self->located_count + 1, sizeof found);
    self->located[self->located_count++] = found;
    *cell = found.cell;
    return true;
}

bool curvilinear_open(struct curvilinear *self, struct point_source *source, int measures,
                      struct error *error)
{
    *self = (struct curvilinear){
        {false, cover, measure, place, locate}, source, .radius = 1.0, .measures = measures};
    return topology_find(&self->storage, source, error);
}

void curvilinear_close(struct curvilinear *self)
{
    let_go(self);
    storage_free(&self->storage);
    free(self->located);
    *self = (struct curvilinear){0};
}

struct grid curvilinear_grid(struct curvilinear *self)
{
    struct grid grid = self->storage.grid;
    const bool sphere = grid.geometry == GEOMETRY_SPHERE;
    grid.from[AXIS_Y] = sphere ? -90.0 : 0.0;
    grid.to[AXIS_X] = sphere ? 360.0 : 1.0;
    grid.to[AXIS_Y] = sphere ? 90.0 : 1.0;
    grid.metric = &self->metric;
    return grid;
}

/* Nearly all must lie well within a cell, which tells a grid from its staggered twins. */
bool curvilinear_compare(struct curvilinear *one, struct curvilinear *other, bool *same,
                         struct error *error)
{
    const int64_t *stored = one->storage.stored;
    int64_t near = 0, far = 0;
    bool ok = true;
    *same = stored[AXIS_X] == other->storage.stored[AXIS_X] &&
            stored[AXIS_Y] == other->storage.stored[AXIS_Y];
    for (int64_t k = 0; ok && *same && k < COMPARED_ROWS; k++) {
        const int64_t j = (2 * k + 1) * stored[AXIS_Y] / COMPARED_ROWS / 2;
        struct points a = {0}, b = {0};
        ok = points_read(&a, one->source, j - 1, j + 2, error) &&
             points_read(&b, other->source, j, j + 1, error);
        for (int64_t i = 0; ok && i < stored[AXIS_X]; i++) {
            const double off = vector_distance(points_at(&a, i, j), points_at(&b, i, j));
            near += off <= 0.1 * half_diagonal(&a, i, j);
            far += off > 0.1 * half_diagonal(&a, i, j);
        }
        points_free(&a);
        points_free(&b);
    }
    *same = *same && 4 * far <= near;
    return ok;
}

struct curvilinear *curvilinear_of(const struct grid *grid)
{
    return grid->metric && grid->metric->cover == cover ? (struct curvilinear *)grid->metric : NULL;
}
