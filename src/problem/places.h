/* Where a problem's cells and walls lie, and how large they are. Boxes are in global indices. */
#ifndef HALOCLINE_PROBLEM_PLACES_H
#define HALOCLINE_PROBLEM_PLACES_H

#include "mesh/metric.h"
#include "problem/problem.h"

struct row_size {
    double area;
    struct face_size west, south, north;
};

/* On a grid with a metric, these are the factors by which its measures count. */
struct row_size measure_row(const struct problem *problem, int64_t row);
/* Of any face of a cell in a row of that size. A metric must cover the cell. */
struct face_size measure_face(const struct grid *grid, const struct row_size *row, enum side side,
                              int64_t i, int64_t j);

static inline bool grid_cover(const struct grid *grid, struct box box, struct error *error)
{
    return !grid->metric || grid->metric->cover(grid->metric, box, error);
}

/* The cells of `box` that lie beside a wall; empty if there are none. */
struct box cells_at_wall(const struct grid *grid, struct box box, enum side side);

/* A window, and the lists that it points to. */
struct places {
    struct window window;
    int64_t *index[AXES];
    double *coordinate[AXES];
};

/* For a wall, the box holds cells beside it. */
struct places places_of(const struct grid *grid, struct box box, enum side wall);
void places_free(struct places *places);

#endif
