/* The jobs of fields.h after FIELDS_EVALUATE, for every device. */
#ifndef HALOCLINE_KERNELS_FIELD_CELLS_H
#define HALOCLINE_KERNELS_FIELD_CELLS_H

#include "kernels/field_values.h"

KERNEL_INLINE void store_conductances(const struct field_call *c, bool in_use, int64_t i, int64_t j)
{
    const struct equation *q = &c->equation;
    const struct face_pair west = face_towards(q, WEST, i, j), south = face_towards(q, SOUTH, i, j);
    store(c->target[0], i, j,
          c->factor * conductance_of(q, west, c->by_row || (in_use && west.is_open)));
    store(c->target[1], i, j,
          c->factor *
              conductance_of(q, south, c->by_row ? j > q->inside.y0 : in_use && south.is_open));
}

KERNEL_INLINE bool is_dry(const struct face_pair faces[SIDES])
{
    double own = 0.0, around = 0.0;
    for (int side = 0; side < SIDES; side++) {
        const bool is_lower = side == WEST || side == SOUTH;
        own += faces[side].is_open ? (is_lower ? faces[side].upper : faces[side].lower) : 0.0;
        around += faces[side].is_open ? (is_lower ? faces[side].lower : faces[side].upper) : 0.0;
    }
    return own <= DRY_SHARE * around;
}

KERNEL_INLINE void find_rates(const struct field_call *c, bool in_use, int64_t i, int64_t j,
                              struct finding *found)
{
    const struct equation *q = &c->equation;
    const struct face_pair faces[] = {face_towards(q, WEST, i, j), face_towards(q, EAST, i, j),
                                      face_towards(q, SOUTH, i, j), face_towards(q, NORTH, i, j)};
    const double area = metric_at(q, i, j)->area;
    const double mass = coefficient_at(q->capacity, i, j) * area;
    const double damping = damping_for_stability(q, i, j);
    const double west = conductance_of(q, faces[WEST], in_use && faces[WEST].is_open);
    const double south = conductance_of(q, faces[SOUTH], in_use && faces[SOUTH].is_open);
    store(c->target[0], i, j, west);
    store(c->target[1], i, j, south);
    if (!in_use)
        return;
    const struct inflow loss = {
        0.0, (west + conductance_of(q, faces[EAST], faces[EAST].is_open)) +
                 (south + conductance_of(q, faces[NORTH], faces[NORTH].is_open))};
    note(q, found, true, i, (with_walls(q, loss, i, j).sink + area * damping) / mass,
         c->finds_fronts && is_dry(faces) ? loss.sink / mass : 0.0);
}

KERNEL_INLINE void store_tile_forcing(const struct field_call *c, bool in_use, int64_t i, int64_t j)
{
    const struct equation *q = &c->equation;
    const double capacity = coefficient_at(q->capacity, i, j);
    const bool counts = (in_use || c->by_row) && capacity > 0.0;
    const struct inflow in = whole_inflow(q, radiative_inflow(q, i, j), c->by_row, i, j);
    store(c->target[0], i, j, counts ? c->factor * in.source / capacity : 0.0);
    store(c->target[1], i, j, counts ? c->factor * in.sink / capacity : 0.0);
}

KERNEL_INLINE void store_wall_rule(const struct field_call *c, int64_t i, int64_t j)
{
    const struct equation *q = &c->equation;
    const struct inflow in = through_wall(q, c->side, i, j);
    struct wall_rule rule = {-c->factor * in.sink, c->factor * in.source};
    if (c->for_uniform) {
        const double conductance = half_cell_conductance(q, c->side, i, j);
        const bool fixed = q->wall[c->side].kind == WALL_FIXED;
        rule.slope = fixed ? -1.0 : 1.0 - 2.0 * in.sink / conductance;
        rule.offset = fixed ? 2.0 * coefficient_at(q->wall[c->side].value, i, j)
                            : 2.0 * in.source / conductance;
    }
    store(c->target[0], i, j, rule.slope);
    store(c->target[1], i, j, rule.offset);
}

/* Returns whether the sink has changed. */
KERNEL_INLINE bool store_band_forcing(const struct field_call *c, bool in_use, int64_t i, int64_t j)
{
    const struct equation *q = &c->equation;
    const double area = metric_at(q, i, j)->area;
    const double before = c->target[0].origin ? *target_at(c->target[0], i, j) : 0.0;
    const double albedo = field_at(q->albedo, i, j), sun = field_at(q->sun, i, j);
    const struct inflow radiative = radiative_inflow(q, i, j);
    struct inflow in = whole_inflow(q, radiative, false, i, j);
    if (!in_use)
        return false;
    in.source *= area;
    in.sink *= area;
    in = with_walls(q, in, i, j);
    store(c->target[0], i, j, in.sink);
    store(c->target[1], i, j, in.source);
    store(c->target[2], i, j, albedo);
    store(c->target[3], i, j, sun);
    store(c->target[4], i, j, area * radiative.sink);
    store(c->target[5], i, j, area * radiative.source);
    return before != in.sink;
}

/* During the span the state has lost what the difference at its start would send down. What the
 * difference has gained since from other causes sends down more. A span of 0 is a steady state. */
KERNEL_INLINE void end_span(const struct field_call *c, int64_t i, int64_t j)
{
    const struct equation *q = &c->equation;
    const int64_t at = j * q->pitch + i;
    double *u = target_at(c->target[0], i, j);
    if (q->deep && q->span == 0.0 && coefficient_at(q->exchange, i, j) > 0.0)
        q->deep[at] = *u;
    if (q->deep && q->span > 0.0) {
        const struct levelling l = levelling_at(q, i, j);
        const double deep_capacity = coefficient_at(q->deep_capacity, i, j);
        const double left = (1.0 - l.share) * (q->start[at] - q->deep[at]);
        const double deep = q->deep[at] + heat_to_deep(q, l, i, j) / deep_capacity;
        const double more = l.capacity * l.late * ((*u - deep) - left);
        *u -= more / coefficient_at(q->capacity, i, j);
        q->deep[at] = deep + more / deep_capacity;
    }
    if (q->trend)
        q->trend[at] = c->factor * (*u - q->start[at]);
}

KERNEL_INLINE double observed_field(enum field_job job, const struct field_call *c, int64_t i,
                                    int64_t j)
{
    const struct equation *q = &c->equation;
    if (job != FIELDS_DEEP) {
        const int lower = job == FIELDS_FLUX_X ? WEST : SOUTH;
        return 0.5 * (flux_through(q, c->state, lower, i, j) -
                      flux_through(q, c->state, lower + 1, i, j));
    }
    const double deep = q->deep[j * q->pitch + i];
    return c->elapsed > 0.0
               ? deep + c->elapsed / q->span * heat_to_deep(q, levelling_at(q, i, j), i, j) /
                            coefficient_at(q->deep_capacity, i, j)
               : deep;
}

/* `job` is the call's, given apart to be a constant. A cell that is left out gets 0, or keeps it.
 */
KERNEL_INLINE void field_cell(enum field_job job, const struct field_call *c, int64_t i, int64_t j,
                              struct finding *found)
{
    const struct equation *q = &c->equation;
    const bool in_use = is_unmasked(q, i, j);
    if (job == FIELDS_CONDUCTANCES) {
        store_conductances(c, in_use, i, j);
    } else if (job == FIELDS_TILE_FORCING) {
        store_tile_forcing(c, in_use, i, j);
    } else if (job == FIELDS_BAND_FORCING) {
        note(q, found, true, i, store_band_forcing(c, in_use, i, j), 0.0);
    } else if (job == FIELDS_RATE) {
        find_rates(c, in_use, i, j, found);
    } else if (!in_use) {
        return;
    } else if (job == FIELDS_WALL_RULES) {
        store_wall_rule(c, i, j);
    } else if (job == FIELDS_END_SPAN) {
        end_span(c, i, j);
    } else if (job == FIELDS_EXTREMES) {
        const double value = coefficient_at(c->state, i, j);
        note(q, found, true, i, isnan(value) ? INFINITY : value, -value);
    } else {
        double *out = target_at(c->target[0], i, j);
        *out = (c->accumulates ? *out : 0.0) + c->factor * observed_field(job, c, i, j);
    }
}

KERNEL_INLINE bool has_finding(const struct field_call *c, int64_t j)
{
    return c->findings && j >= 0 && j < c->equation.ny;
}

#endif
