/* The global grid: where its cells lie, and how large they and their faces are. */
#ifndef HALOCLINE_MESH_GRID_H
#define HALOCLINE_MESH_GRID_H

#include "core/box.h"
#include "core/text.h"

enum geometry { GEOMETRY_PLANE, GEOMETRY_SPHERE };
enum axis { AXIS_X, AXIS_Y, AXES };

/* The last row of a tripolar grid meets itself, half a turn round: column i faces column
 * mirror - i, modulo the columns. A fold through that row's centres has each of its cells twice. */
struct fold {
    enum fold_kind { FOLD_NONE, FOLD_EDGES, FOLD_CENTRES } kind;
    int64_t mirror;
};

/* The rows on the fold itself, which have no image beyond it. */
static inline int64_t fold_rows(struct fold fold)
{
    return fold.kind == FOLD_CENTRES;
}

struct metric;

/* On the sphere x is longitude and y is latitude, in degrees. */
struct grid {
    enum geometry geometry;
    int64_t cells[AXES];
    double from[AXES], to[AXES]; /* the outer edges; from < to */
    bool periodic[AXES];
    double radius; /* m */
    struct fold fold;
    /* Borrowed. NULL if the cells are even. Else it has their places and sizes, and the functions
     * below that go by `from` and `to` do not apply. */
    struct metric *metric;
};

struct box grid_box(const struct grid *grid);

/* Of its cells' area, what a row counts for in a sum. */
static inline double grid_share_of_row(const struct grid *grid, int64_t j)
{
    return fold_rows(grid->fold) && j == grid->cells[AXIS_Y] - 1 ? 0.5 : 1.0;
}

struct cell {
    int64_t i, j;
    bool turned; /* it lies half a turn round from the place that stands for it */
};

/* The cell that any place stands for, across periodic edges and the fold. Of two that are one, it
 * is the first. False beyond a wall, and then the nearest cell stands in. */
bool grid_cell(const struct grid *grid, int64_t i, int64_t j, struct cell *cell);
/* The whole rows that hold the cells of any box. */
struct box grid_rows_under(const struct grid *grid, struct box box);

/* Cells i to i + count - 1 of row j. */
struct span_of_cells {
    int64_t i, j, count;
};

/* Gives each place of the span the value of its cell, from those of some whole rows. */
void grid_take_row(const struct grid *grid, struct box rows, const double *from,
                   struct span_of_cells span, double *values);

/* The lower edge of a cell; index cells[axis] gives the last edge. */
double grid_edge(const struct grid *grid, enum axis axis, int64_t index);
double grid_centre(const struct grid *grid, enum axis axis, int64_t index);

/* The cell that any index stands for on a periodic axis; -1 if it lies beyond a wall. */
int64_t grid_wrap(const struct grid *grid, enum axis axis, int64_t index);

/* The cell that holds a coordinate, in any longitude convention; -1 if there is none. A point on an
 * edge belongs to the cell east or north of it, if there is one. */
int64_t grid_locate(const struct grid *grid, enum axis axis, double coordinate);

/* The same on any grid, as a global index. False only if a metric cannot be read. */
bool grid_find(const struct grid *grid, const double at[AXES], int64_t *cell, struct error *error);
/* ", which spans 0 to 1 and 0 to 2", or "" for a grid with a metric. */
struct label grid_span_text(const struct grid *grid);

/* As grid_wrap, but beyond a wall the nearest cell stands in. */
static inline int64_t grid_nearest(const struct grid *grid, enum axis axis, int64_t index)
{
    const int64_t cell = grid_wrap(grid, axis, index);
    return cell >= 0 ? cell : index < 0 ? 0 : grid->cells[axis] - 1;
}

/* 0 for the plane. */
static inline double grid_curvature_radius(const struct grid *grid)
{
    return grid->geometry == GEOMETRY_SPHERE ? grid->radius : 0.0;
}

/* Metres along a great circle on the sphere; a straight line on the plane. */
double grid_distance(const struct grid *grid, double x0, double y0, double x1, double y1);

double grid_area(const struct grid *grid, int64_t row);

struct face_size {
    double length;
    double ratio; /* length / distance between the centres on either side */
};

struct face_size grid_west_face(const struct grid *grid, int64_t row);
/* `row` may be cells[AXIS_Y], for the northern edge. A face at a pole has no length. */
struct face_size grid_south_face(const struct grid *grid, int64_t row);

/* "lon = 12.5, lat = -3" or "x = 0.25, y = 0.75", for messages. */
struct label grid_place(const struct grid *grid, int64_t i, int64_t j);
/* The same for a global index, which counts row by row. */
struct label grid_place_of(const struct grid *grid, int64_t cell);

#endif
