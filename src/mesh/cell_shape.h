/* The size of one cell of a curvilinear grid, from its neighbours' centres or from its corners. */
#ifndef HALOCLINE_MESH_CELL_SHAPE_H
#define HALOCLINE_MESH_CELL_SHAPE_H

#include "mesh/points.h"

/* On the unit sphere, or on the plane. All 0 for a cell that has no place. */
struct cell_shape {
    double area, skew;
    double side[SIDES]; /* their lengths */
};

/* NO_VECTOR for what is not there. */
struct cell_points {
    struct vector centre, neighbour[SIDES];
    struct vector corner[CORNERS]; /* in any order */
};

/* Takes the corners if they fit the centres. */
struct cell_shape cell_shape_of(const struct cell_points *cell, bool on_sphere);

/* Along the surface. */
static inline double surface_distance(struct vector a, struct vector b, bool on_sphere)
{
    const double chord = vector_distance(a, b), square = chord * chord;
    return on_sphere ? chord * (1.0 + square * (1.0 / 24.0 + square * (3.0 / 640.0))) : chord;
}

#endif
