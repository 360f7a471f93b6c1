/* The jobs of fields.h after FIELDS_EVALUATE, for every device. */
#ifndef HALOCLINE_KERNELS_FIELD_CELLS_H
#define HALOCLINE_KERNELS_FIELD_CELLS_H

#include "kernels/field_values.h"

KERNEL_INLINE void store_conductances(const struct field_call *c, bool in_use, int64_t i, int64_t j)
{
    const struct equation *q = &c->equation;
    if (c->by_row) {
        const double k = coefficient_at(q->diffusivity[0], i, j);
        store(c->target[0], i, j, c->factor * (k * q->metric[j].ratio[WEST]));
        store(c->target[1], i, j,
              j > q->inside.y0 ? c->factor * open_conductance(q, SOUTH, i, j) : 0.0);
        return;
    }
    const double west = in_use ? conductance_towards(q, WEST, i, j) : 0.0;
    const double south = in_use ? conductance_towards(q, SOUTH, i, j) : 0.0;
    store(c->target[0], i, j, c->factor * west);
    store(c->target[1], i, j, c->factor * south);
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

/* Returns the change of the sink. */
KERNEL_INLINE double store_band_forcing(const struct field_call *c, int64_t i, int64_t j)
{
    const struct equation *q = &c->equation;
    const double area = q->metric[j].area;
    const struct inflow radiative = radiative_inflow(q, i, j);
    struct inflow in = whole_inflow(q, radiative, false, i, j);
    in.source *= area;
    in.sink *= area;
    for (int side = 0; side < SIDES; side++)
        if (is_at_wall(q, side, i, j)) {
            const struct inflow wall = through_wall(q, side, i, j);
            in.source += wall.source;
            in.sink += wall.sink;
        }
    const double before = c->target[0].origin ? *target_at(c->target[0], i, j) : in.sink;
    const double albedo = field_at(q->albedo, i, j), sun = field_at(q->sun, i, j);
    store(c->target[0], i, j, in.sink);
    store(c->target[1], i, j, in.source);
    store(c->target[2], i, j, albedo);
    store(c->target[3], i, j, sun);
    store(c->target[4], i, j, area * radiative.sink);
    store(c->target[5], i, j, area * radiative.source);
    return before == in.sink ? 0.0 : 1.0;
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
    const bool in_use = is_in_use(q, i, j);
    if (job == FIELDS_CONDUCTANCES) {
        store_conductances(c, in_use, i, j);
    } else if (job == FIELDS_TILE_FORCING) {
        store_tile_forcing(c, in_use, i, j);
    } else if (!in_use) {
        return;
    } else if (job == FIELDS_WALL_RULES) {
        store_wall_rule(c, i, j);
    } else if (job == FIELDS_BAND_FORCING) {
        note(q, found, i, store_band_forcing(c, i, j), 0.0);
    } else if (job == FIELDS_RATE) {
        note(q, found, i, stability_rate(q, i, j), 0.0);
    } else if (job == FIELDS_END_SPAN) {
        end_span(c, i, j);
    } else if (job == FIELDS_EXTREMES) {
        const double value = coefficient_at(c->state, i, j);
        note(q, found, i, isnan(value) ? INFINITY : value, -value);
    } else {
        double *out = target_at(c->target[0], i, j);
        *out = (c->accumulates ? *out : 0.0) + c->factor * observed_field(job, c, i, j);
    }
}

KERNEL_INLINE bool wants_slope(const struct evaluation *e)
{
    return e->follows_state && e->role != ROLE_PLAIN;
}

KERNEL_INLINE bool has_finding(const struct field_call *c, int64_t j)
{
    return c->findings && j >= 0 && j < c->equation.ny;
}

#endif
