/* Where a problem's cells and walls lie, and how large they are. Boxes are in global indices. */
#ifndef HALOCLINE_PROBLEM_PLACES_H
#define HALOCLINE_PROBLEM_PLACES_H

#include "problem/problem.h"

struct row_size {
    double area;
    struct face_size west, south, north;
};

struct row_size measure_row(const struct problem *problem, int64_t row);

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
