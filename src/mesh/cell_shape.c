#include "mesh/cell_shape.h"

/* A neighbour that is so many times further off than the opposite one belongs elsewhere: ocean
 * grids put inland seas on spare land. */
#define JUMP 4.0
/* A cell whose row lies on a pole has this share of its height as its width. */
#define NARROWEST 1e-4
/* Corners are taken if their area is within this factor of what the centres give. */
#define PLAUSIBLE 3.0

/* A cell's extent along one axis of the grid. */
struct cell_extent {
    double width;       /* NaN without neighbours */
    struct vector step; /* its direction, at any length */
};

static struct cell_extent extent_of(const struct cell_points *cell, enum side low, bool on_sphere)
{
    const struct vector before = cell->neighbour[low], after = cell->neighbour[low + 1];
    const double back = surface_distance(before, cell->centre, on_sphere);
    const double on = surface_distance(cell->centre, after, on_sphere);
    const bool has_back = !isnan(back) && !(back > JUMP * on && on > 0.0);
    const bool has_on = !isnan(on) && !(on > JUMP * back && back > 0.0);
    return (struct cell_extent){
        has_back && has_on ? 0.5 * (back + on)
        : has_back         ? back
                           : on,
        vector_less(has_on ? after : cell->centre, has_back ? before : cell->centre)};
}

static struct cell_shape from_centres(struct cell_extent x, struct cell_extent y)
{
    const double lengths = vector_length(x.step) * vector_length(y.step);
    const bool has_angle = x.width > NARROWEST * y.width && lengths > 0.0;
    const double skew = has_angle ? fmin(fabs(vector_dot(x.step, y.step)) / lengths, 0.999) : 0.0;
    const double width = isnan(x.width) ? y.width : fmax(x.width, NARROWEST * y.width);
    const double height = isnan(y.width) ? x.width : fmax(y.width, NARROWEST * x.width);
    if (!(width * height > 0.0))
        return (struct cell_shape){0};
    return (struct cell_shape){
        width * height * sqrt(1.0 - skew * skew), skew, {height, height, width, width}};
}

/* Signed, by the way round. */
static double triangle_area(struct vector a, struct vector b, struct vector c, bool on_sphere)
{
    const struct vector normal = vector_cross(vector_less(b, a), vector_less(c, a));
    if (!on_sphere)
        return 0.5 * normal.z;
    const double t =
        vector_dot(a, normal) / (1.0 + vector_dot(a, b) + vector_dot(b, c) + vector_dot(c, a));
    return 2.0 * (fabs(t) < 1e-4 ? t * (1.0 - t * t / 3.0) : atan(t));
}

/* Puts the corners in a ring, and returns its area. Of the three rings, that is the largest. */
static double put_in_ring(const struct vector *corner, struct vector *ring, bool on_sphere)
{
    static const int orders[][CORNERS] = {{0, 1, 2, 3}, {0, 1, 3, 2}, {0, 2, 1, 3}};
    double most = -1.0;
    for (int k = 0; k < COUNT_OF(orders); k++) {
        const int *order = orders[k];
        const double one = triangle_area(corner[0], corner[order[1]], corner[order[2]], on_sphere);
        const double other =
            triangle_area(corner[0], corner[order[2]], corner[order[3]], on_sphere);
        for (int c = 0; fabs(one + other) > most && c < CORNERS; c++)
            ring[c] = corner[order[c]];
        most = fmax(most, fabs(one + other));
        if (one * other > 0.0)
            break;
    }
    return most;
}

/* Leaves the shape alone unless they fit it. */
static void take_corners(const struct cell_points *cell, struct cell_extent x, struct cell_extent y,
                         bool on_sphere, struct cell_shape *shape)
{
    struct vector ring[CORNERS] = {0};
    const double area = put_in_ring(cell->corner, ring, on_sphere);
    /* Edge k runs from corner k to the next. These cross the cell from edges 0 and 1. */
    const struct vector crossings[] = {
        vector_less(vector_sum(ring[2], ring[3]), vector_sum(ring[0], ring[1])),
        vector_less(vector_sum(ring[3], ring[0]), vector_sum(ring[1], ring[2]))};
    double along[2][AXES];
    for (int k = 0; k < 2; k++) {
        along[k][AXIS_X] = vector_dot(crossings[k], x.step);
        along[k][AXIS_Y] = vector_dot(crossings[k], y.step);
    }
    const int row =
        fabs(along[1][AXIS_X] * along[0][AXIS_Y]) > fabs(along[0][AXIS_X] * along[1][AXIS_Y]);
    const int west = row + 2 * (along[row][AXIS_X] < 0.0);
    const int south = !row + 2 * (along[!row][AXIS_Y] < 0.0);
    const int edges[SIDES] = {west, (west + 2) % CORNERS, south, (south + 2) % CORNERS};
    struct cell_shape found = {.area = area, .skew = shape->skew};
    bool fits = area * PLAUSIBLE > shape->area && area < PLAUSIBLE * shape->area;
    for (int side = 0; side < SIDES; side++) {
        found.side[side] =
            surface_distance(ring[edges[side]], ring[(edges[side] + 1) % CORNERS], on_sphere);
        fits = fits && found.side[side] < PLAUSIBLE * shape->side[side];
    }
    if (fits)
        *shape = found;
}

struct cell_shape cell_shape_of(const struct cell_points *cell, bool on_sphere)
{
    if (!vector_exists(cell->centre))
        return (struct cell_shape){0};
    const struct cell_extent x = extent_of(cell, WEST, on_sphere),
                             y = extent_of(cell, SOUTH, on_sphere);
    struct cell_shape shape = from_centres(x, y);
    bool has_corners = true;
    for (int k = 0; k < CORNERS; k++)
        has_corners = has_corners && vector_exists(cell->corner[k]);
    if (has_corners)
        take_corners(cell, x, y, on_sphere, &shape);
    return shape;
}
