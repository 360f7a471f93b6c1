/* FIELDS_EVALUATE, for every device. */
#ifndef HALOCLINE_KERNELS_FIELD_VALUES_H
#define HALOCLINE_KERNELS_FIELD_VALUES_H

#include "kernels/field_terms.h"
#include "kernels/interpreter.h"

#define MOST_FACE_ITERATIONS 200
#define FACE_TOLERANCE 1e-14

KERNEL_INLINE struct finding no_finding(void)
{
    const struct finding none = {-INFINITY, -INFINITY, INT64_MAX};
    return none;
}

KERNEL_INLINE struct finding finding_joined(struct finding one, struct finding other)
{
    const bool worse =
        other.worst > one.worst || (other.worst == one.worst && other.column < one.column);
    const struct finding both = {worse ? other.worst : one.worst,
                                 other.size > one.size ? other.size : one.size,
                                 worse ? other.column : one.column};
    return both;
}

/* Notes what was found at a cell, if it `counts` and is the tile's own. Columns come in order. */
KERNEL_INLINE void note(const struct equation *q, struct finding *found, bool counts, int64_t i,
                        double worst, double size)
{
    counts &= (uint64_t)i < (uint64_t)q->nx;
    if (counts && worst > found->worst) {
        found->worst = worst;
        found->column = i;
    }
    found->size = counts && size > found->size ? size : found->size;
}

KERNEL_INLINE bool is_valid(const struct evaluation *e, double value)
{
    return value >= e->least && value <= e->most && value < INFINITY;
}

KERNEL_INLINE double flaw_of(const struct evaluation *e, double value)
{
    const double beyond = value < e->least  ? e->least - value
                          : value > e->most ? value - e->most
                                            : 0.0;
    return isnan(value)             ? FOUND_MISSING
           : isinf(value)           ? FOUND_NOT_FINITE
           : beyond < FOUND_FAR_OUT ? beyond
                                    : FOUND_FAR_OUT;
}

KERNEL_INLINE double held_state(const struct field_call *c, int64_t i, int64_t j, bool predicted)
{
    const struct equation *q = &c->equation;
    if (c->state.origin)
        return coefficient_at(c->state, i, j);
    const int64_t at = j * q->pitch + i;
    return predicted && q->trend ? q->start[at] + q->ahead * q->trend[at] : q->start[at];
}

/* A value that stands for a row is flawed at the row's first cell in use. */
KERNEL_INLINE void note_flaw(const struct field_call *c, struct finding *found, int64_t i,
                             int64_t j, double value)
{
    const struct equation *q = &c->equation;
    while (c->by_row && i < q->nx && !is_unmasked(q, i, j))
        i++;
    note(q, found, is_unmasked(q, i, j), i, flaw_of(&c->evaluation, value), 0.0);
}

/* Only a slope that damps is taken into the matrix. */
KERNEL_INLINE void store_value(const struct field_call *c, int64_t i, int64_t j, double value,
                               double slope, double u)
{
    const struct evaluation *e = &c->evaluation;
    if (e->follows_state && e->role != ROLE_PLAIN) {
        const double rise = e->role == ROLE_SOURCE    ? -slope
                            : e->role == ROLE_DAMPING ? slope * u
                                                      : slope;
        const double loss = rise > 0.0 ? rise : 0.0;
        const bool linearised = c->equation.linearised;
        store(c->target[1], i, j, linearised && e->role == ROLE_DAMPING ? loss * u : loss);
        if (linearised)
            value += e->role == ROLE_SOURCE ? loss * u : e->role == ROLE_DAMPING ? loss : -loss * u;
    }
    store(c->target[0], i, j, value);
}

KERNEL_INLINE void note_miss(const struct field_call *c, struct finding *found, int64_t i,
                             int64_t j, double value, double u)
{
    const struct equation *q = &c->equation;
    const enum field_role role = c->evaluation.role;
    const double held = *target_at(c->target[0], i, j), more = *target_at(c->target[1], i, j);
    const double off = role == ROLE_DAMPING
                           ? (value - held) * u + more
                           : value - held + (role == ROLE_SOURCE ? more : -more) * u;
    const double storage = coefficient_at(q->capacity, i, j) / q->span;
    const double miss = fabs(off) / (storage + (role == ROLE_DAMPING ? held : more));
    note(q, found, isfinite(miss) && is_unmasked(q, i, j), i, miss,
         fmax(fabs(u), fabs(q->start[j * q->pitch + i])));
}

/* Where the predicted state lies outside a formula's domain, the one at the start stands in. */
KERNEL_INLINE void evaluate_lanes(const struct field_call *c, const struct instruction *program,
                                  struct lanes_at at, bool with_slope, struct finding *found)
{
    const struct evaluation *e = &c->evaluation;
    double u[FIELD_LANES];
    bool in_use[FIELD_LANES];
    struct dual result;
    FOR_LANES(k) {
        u[k] = e->follows_state ? held_state(c, LANE_COLUMN(k), at.j, true) : 0.0;
        in_use[k] = is_unmasked(&c->equation, LANE_COLUMN(k), at.j);
    }
    for (bool again = true, first = true; again; first = false) {
        run_program(e, program, at, u, with_slope, &result);
        again = false;
        if (first && e->follows_state && c->equation.trend)
            FOR_LANES(k)
                if (in_use[k] && !is_valid(e, result.value[k])) {
                    u[k] = held_state(c, LANE_COLUMN(k), at.j, false);
                    again = true;
                }
    }
    if (!with_slope && e->finds_miss) {
        FOR_LANES(k)
            note_miss(c, found, LANE_COLUMN(k), at.j, result.value[k], u[k]);
        return;
    }
    FOR_LANES(k) {
        double value = result.value[k];
        if (is_valid(e, value)) {
            note(&c->equation, found, in_use[k], LANE_COLUMN(k), 0.0, fabs(value));
        } else {
            if (in_use[k] || c->by_row)
                note_flaw(c, found, LANE_COLUMN(k), at.j, value);
            value = !isfinite(value) ? e->flawed : value < e->least ? e->least : e->most;
        }
        store_value(c, LANE_COLUMN(k), at.j, value, result.slope[k], u[k]);
    }
}

/* A wall's value and its slope, at the state on its face. */
struct face_value {
    double value, slope, flaw;
};

/* Solves `weight` f(w) = `conductance` (w - inner) for the state w on the face, by Newton's method
 * within what is known to bracket it. Where f jumps across the solution, the flux is the cell's. */
KERNEL_INLINE struct face_value solve_face(const struct evaluation *e, struct lanes_at at, double w,
                                           double weight, double conductance, double inner)
{
    double below = -INFINITY, above = INFINITY;
    struct face_value found = {0.0, 0.0, FOUND_NO_FACE_VALUE};
    for (int n = 0; n < MOST_FACE_ITERATIONS; n++) {
        struct dual f;
        double u[FIELD_LANES];
        FOR_LANES(k)
            u[k] = w;
        run_program(e, e->program, at, u, true, &f);
        const struct face_value here = {f.value[0], f.slope[0], flaw_of(e, f.value[0])};
        if (here.flaw > 0.0 || !e->follows_state || conductance == 0.0)
            return here;
        const double excess = weight * here.value - conductance * (w - inner);
        const double fall = conductance - weight * here.slope;
        const double step = excess / (fall != 0.0 ? fall : conductance);
        const double noise = FACE_TOLERANCE * (fabs(w) + fabs(inner));
        if (fabs(step) <= noise)
            return here;
        *(step > 0.0 ? &below : &above) = w;
        if (above - below <= noise) {
            found.value = conductance * (w - inner) / weight;
            found.flaw = fall > 0.0 ? 0.0 : found.flaw;
            break;
        }
        w = w + step > below && w + step < above ? w + step : 0.5 * below + 0.5 * above;
    }
    return found;
}

KERNEL_INLINE void evaluate_wall(const struct field_call *c, int64_t i, int64_t j,
                                 struct finding *found)
{
    const struct evaluation *e = &c->evaluation;
    const struct equation *q = &c->equation;
    if (!is_unmasked(q, i, j))
        return;
    const bool fixed = q->wall[e->side].kind == WALL_FIXED;
    const double length = fixed ? 1.0 : metric_at(q, i, j)->length[e->side];
    const double conductance = fixed ? 1.0 : half_cell_conductance(q, e->side, i, j);
    const struct lanes_at at = {i, j, i, 1};
    double u = 0.0;
    struct face_value face = {0.0, 0.0, 1.0};
    for (int attempt = 0; attempt < 2 && face.flaw > 0.0; attempt++) {
        u = e->follows_state ? held_state(c, i, j, attempt == 0) : 0.0;
        face = solve_face(e, at, u, length, conductance, fixed ? 0.0 : u);
    }
    double loss = 0.0;
    if (c->target[1].origin && e->keeps_loss)
        loss = *target_at(c->target[1], i, j);
    else if (c->target[1].origin && face.slope < 0.0)
        loss = conductance > 0.0 ? -face.slope * (conductance / (conductance - length * face.slope))
                                 : -face.slope;
    store(c->target[1], i, j, loss);
    store(c->target[0], i, j, face.flaw > 0.0 ? e->flawed : face.value + loss * u);
    note(q, found, true, i, face.flaw, 0.0);
}

#endif
