/* The equation's terms at a cell, from its fields, for every device. They round as the host's
 * assembly does. */
#ifndef HALOCLINE_KERNELS_FIELD_TERMS_H
#define HALOCLINE_KERNELS_FIELD_TERMS_H

#include "kernels/cell.h"
#include "kernels/fields.h"

KERNEL_INLINE double field_at(struct coefficient c, int64_t i, int64_t j)
{
    return c.origin ? coefficient_at(c, i, j) : 0.0;
}

KERNEL_INLINE const struct cell_metric *metric_at(const struct equation *q, int64_t i, int64_t j)
{
    return q->metric + (q->metric_pitch ? j * q->metric_pitch + i : j);
}

KERNEL_INLINE double *target_at(struct target t, int64_t i, int64_t j)
{
    return t.origin + j * t.pitch + i * t.step;
}

KERNEL_INLINE void store(struct target t, int64_t i, int64_t j, double value)
{
    if (t.origin)
        *target_at(t, i, j) = value;
}

/* A GPU waits for memory once if no load depends on another. So these functions load what they may
 * need before they decide, also from the spare cells around the arrays. */

KERNEL_INLINE bool is_unmasked(const struct equation *q, int64_t i, int64_t j)
{
    return !q->in_use || q->in_use[j * q->pitch + i];
}

KERNEL_INLINE int across_x(int side)
{
    return side == WEST ? -1 : side == EAST ? 1 : 0;
}

KERNEL_INLINE int across_y(int side)
{
    return side == SOUTH ? -1 : side == NORTH ? 1 : 0;
}

/* Whether the cell beyond that side is in use. */
KERNEL_INLINE bool has_neighbour(const struct equation *q, int side, int64_t i, int64_t j)
{
    const bool inside = side == WEST    ? i > q->inside.x0
                        : side == EAST  ? i + 1 < q->inside.x1
                        : side == SOUTH ? j > q->inside.y0
                                        : j + 1 < q->inside.y1;
    const bool unmasked = is_unmasked(q, i + across_x(side), j + across_y(side));
    return inside && unmasked;
}

/* K in the cells below and above a face. */
struct face_pair {
    double lower, upper, ratio;
    bool is_open; /* if the cell on this side is in use */
};

KERNEL_INLINE struct face_pair face_towards(const struct equation *q, int side, int64_t i,
                                            int64_t j)
{
    const struct coefficient k = q->diffusivity[side > EAST];
    const int64_t upper_i = i + (side == EAST), upper_j = j + (side == NORTH);
    const struct face_pair face = {
        coefficient_at(k, upper_i - (side <= EAST), upper_j - (side > EAST)),
        coefficient_at(k, upper_i, upper_j),
        metric_at(q, upper_i, upper_j)->ratio[side > EAST ? SOUTH : WEST],
        has_neighbour(q, side, i, j)};
    return face;
}

KERNEL_INLINE double conductance_of(const struct equation *q, struct face_pair face, bool is_open)
{
    const bool swaps = q->symmetric && face.lower > face.upper;
    const double a = swaps ? face.upper : face.lower, b = swaps ? face.lower : face.upper;
    if (!is_open)
        return 0.0;
    return (q->arithmetic_mean ? 0.5 * a + 0.5 * b
            : a == b           ? b
                               : 2.0 * (a / (a + b)) * b) *
           face.ratio;
}

KERNEL_INLINE bool is_at_wall(const struct equation *q, int side, int64_t i, int64_t j)
{
    return q->wall[side].kind != WALL_NONE && (side == WEST    ? i == 0
                                               : side == EAST  ? i == q->nx - 1
                                               : side == SOUTH ? j == 0
                                                               : j == q->ny - 1);
}

/* From a cell's centre to its face. */
KERNEL_INLINE double half_cell_conductance(const struct equation *q, int side, int64_t i, int64_t j)
{
    return 2.0 * coefficient_at(q->diffusivity[side > EAST], i, j) *
           metric_at(q, i, j)->ratio[side];
}

/* What enters a cell is `source` less `sink` times its state. */
struct inflow {
    double source, sink;
};

KERNEL_INLINE struct inflow through_wall(const struct equation *q, int side, int64_t i, int64_t j)
{
    const struct live_wall *wall = &q->wall[side];
    const double weight = wall->kind == WALL_FIXED ? half_cell_conductance(q, side, i, j)
                                                   : metric_at(q, i, j)->length[side];
    const struct inflow in = {weight * coefficient_at(wall->value, i, j),
                              wall->kind == WALL_FIXED ? weight
                                                       : weight * field_at(wall->loss, i, j)};
    return in;
}

/* Two layers that only exchange heat level out as exp(-z). A cubic stands for exp(z), since that
 * rounds alike on every device. */
struct levelling {
    double capacity; /* of the two in series */
    double share;    /* of their difference that goes in a span */
    double late;     /* the same for a difference that builds up evenly during the span */
};

KERNEL_INLINE struct levelling levelling_at(const struct equation *q, int64_t i, int64_t j)
{
    const double inverse =
        1.0 / coefficient_at(q->capacity, i, j) + 1.0 / coefficient_at(q->deep_capacity, i, j);
    const double z = fmin(q->span * coefficient_at(q->exchange, i, j) * inverse, 1e30);
    const double rise = z * (1.0 + z * (0.5 + z / 6.0));
    const struct levelling l = {1.0 / inverse, rise / (1.0 + rise),
                                z * (0.5 + z * (1.0 / 3.0 + z / 6.0)) / (1.0 + rise)};
    return l;
}

/* The heat for each square metre that goes down evenly during the span. */
KERNEL_INLINE double heat_to_deep(const struct equation *q, struct levelling l, int64_t i,
                                  int64_t j)
{
    return l.capacity * l.share * (q->start[j * q->pitch + i] - q->deep[j * q->pitch + i]);
}

/* These two are for each square metre. The first has the damping, and with radiation A. */
KERNEL_INLINE struct inflow radiative_inflow(const struct equation *q, int64_t i, int64_t j)
{
    struct inflow in = {-field_at(q->emission.value, i, j), field_at(q->damping.value, i, j)};
    if (q->linearised) {
        in.source += field_at(q->damping.more, i, j);
        in.sink += field_at(q->emission.more, i, j);
    }
    return in;
}

KERNEL_INLINE struct inflow whole_inflow(const struct equation *q, struct inflow radiative,
                                         bool by_row, int64_t i, int64_t j)
{
    struct inflow in = {field_at(q->source.value, i, j) + radiative.source, radiative.sink};
    if (q->linearised)
        in.sink += field_at(q->source.more, i, j);
    if (q->deep && !by_row && q->span > 0.0)
        in.source -= heat_to_deep(q, levelling_at(q, i, j), i, j) / q->span;
    return in;
}

KERNEL_INLINE struct inflow with_walls(const struct equation *q, struct inflow in, int64_t i,
                                       int64_t j)
{
    if (i > 0 && i < q->nx - 1 && j > 0 && j < q->ny - 1)
        return in;
    for (int side = 0; side < SIDES; side++)
        if (is_at_wall(q, side, i, j)) {
            const struct inflow wall = through_wall(q, side, i, j);
            in.source += wall.source;
            in.sink += wall.sink;
        }
    return in;
}

/* For each square metre. A slope need not keep the step monotonic, only stable, so it may take up
 * twice the room of a damping. That of a damping is a part of it, once it is linearised. */
KERNEL_INLINE double damping_for_stability(const struct equation *q, int64_t i, int64_t j)
{
    const double slopes = field_at(q->source.more, i, j) + field_at(q->emission.more, i, j) +
                          (q->linearised ? 0.0 : field_at(q->damping.more, i, j));
    return field_at(q->damping.value, i, j) + 0.5 * slopes;
}

/* Into the cell, for each metre of the face. */
KERNEL_INLINE double flux_through(const struct equation *q, struct coefficient u, int side,
                                  int64_t i, int64_t j)
{
    const double own = coefficient_at(u, i, j);
    const double metres = metric_at(q, i, j)->length[side] / q->length_unit;
    if (!(metres > 0.0))
        return 0.0;
    if (is_at_wall(q, side, i, j)) {
        const struct inflow in = through_wall(q, side, i, j);
        return (in.source - in.sink * own) / metres;
    }
    const struct face_pair face = face_towards(q, side, i, j);
    return face.is_open
               ? conductance_of(q, face, true) *
                     (coefficient_at(u, i + across_x(side), j + across_y(side)) - own) / metres
               : 0.0;
}

#endif
