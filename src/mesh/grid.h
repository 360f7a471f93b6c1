/* The global grid: where its cells lie, and how large they and their faces are. */
#ifndef HALOCLINE_MESH_GRID_H
#define HALOCLINE_MESH_GRID_H

#include "core/box.h"
#include "core/text.h"

enum geometry { GEOMETRY_PLANE, GEOMETRY_SPHERE };
enum axis { AXIS_X, AXIS_Y, AXES };

/* On the sphere x is longitude and y is latitude, in degrees. */
struct grid {
    enum geometry geometry;
    int64_t cells[AXES];
    double from[AXES], to[AXES]; /* the outer edges; from < to */
    bool periodic[AXES];
    double radius; /* m */
};

struct box grid_box(const struct grid *grid);

/* The lower edge of a cell; index cells[axis] gives the last edge. */
double grid_edge(const struct grid *grid, enum axis axis, int64_t index);
double grid_centre(const struct grid *grid, enum axis axis, int64_t index);

/* The cell that any index stands for on a periodic axis; -1 if it lies beyond a wall. */
int64_t grid_wrap(const struct grid *grid, enum axis axis, int64_t index);

/* The cell that holds a coordinate, in any longitude convention; -1 if there is none. A point on an
 * edge belongs to the cell east or north of it, if there is one. */
int64_t grid_locate(const struct grid *grid, enum axis axis, double coordinate);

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
