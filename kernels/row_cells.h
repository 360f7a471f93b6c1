/* The arithmetic of rows.h, for every device. */
#ifndef HALOCLINE_KERNELS_ROW_CELLS_H
#define HALOCLINE_KERNELS_ROW_CELLS_H

#include "kernels/rows.h"
#include "kernels/update.h"

/* Rows whose faces to the south and north are this much weaker than their store need no coarser
 * level: a sweep over them already takes nine tenths of the error. */
#define WEAK_COUPLING 0.25

/* A cell of row j, and those to its west and east, as places in an array. */
struct place {
    int64_t j, at, west, east;
};

KERNEL_INLINE struct place place_of(const struct rows *c, int64_t i, int64_t j)
{
    const int64_t at = j * c->pitch + i;
    const struct place place = {j, at, i > 0 ? at - 1 : at + c->nx - 1,
                                i + 1 < c->nx ? at + 1 : at - i};
    return place;
}

KERNEL_INLINE int64_t finer_shift(const struct rows *c, int64_t j)
{
    return (c->finer_first + j) * c->pitch;
}

/* By differences, which are exact for a field that is nearly even. */
KERNEL_INLINE double inflow(const struct rows *c, const double *v, struct place p)
{
    const struct level *l = &c->here;
    const double own = v[p.at];
    return (l->west[p.at] * (v[p.west] - own) + l->west[p.east] * (v[p.east] - own)) +
           (l->south[p.at] * (v[p.at - c->pitch] - own) +
            l->south[p.at + c->pitch] * (v[p.at + c->pitch] - own));
}

/* What the rows to the south and north add to a cell's equation. */
KERNEL_INLINE double from_beside(const struct level *l, int64_t at, int64_t pitch)
{
    return l->south[at] * l->z[at - pitch] + l->south[at + pitch] * l->z[at + pitch];
}

KERNEL_INLINE double albedo_at(const struct physics *f, int64_t at)
{
    return f->ice_feedback && f->u[at] < f->ice_below ? f->ice_albedo : f->albedo[at];
}

KERNEL_INLINE double insolation_at(const struct physics *f, struct place p)
{
    return f->sun ? f->sky[p.j].sun * f->sun[p.at] : f->sky[p.j].sun;
}

/* For each square metre. */
KERNEL_INLINE double absorbed_at(const struct physics *f, struct place p)
{
    return (1.0 - albedo_at(f, p.at)) * insolation_at(f, p) + f->sky[p.j].heat;
}

KERNEL_INLINE double heating(const struct rows *c, struct place p)
{
    const struct physics *f = &c->physics;
    const double own = inflow(c, f->u, p) + (f->source[p.at] - f->sink[p.at] * f->u[p.at]);
    return f->albedo && f->mass[p.at] > 0.0 ? own + f->sky[p.j].area * absorbed_at(f, p) : own;
}

KERNEL_INLINE double observed(const struct rows *c, struct place p)
{
    const struct physics *f = &c->physics;
    const double u = c->alpha != 0.0 ? f->u[p.at] + c->alpha * c->x[p.at] : f->u[p.at];
    if (!(f->mass[p.at] > 0.0))
        return 0.0;
    switch (c->observable) {
    case OBSERVE_ALBEDO:
        return albedo_at(f, p.at);
    case OBSERVE_INSOLATION:
        return insolation_at(f, p);
    case OBSERVE_NET_RADIATION:
        return absorbed_at(f, p) +
               (f->radiative_source[p.at] - f->radiative_sink[p.at] * u) / f->sky[p.j].area;
    case OBSERVE_ICE:
        return f->u[p.at] < f->ice_below ? 1.0 : 0.0;
    default:
        return u;
    }
}

/* An odd row is shared out to its two neighbours as it responds to each, and joins them in series.
 * The responses are solved along the whole row, so they follow channels and stop at coasts. */
KERNEL_INLINE void coarsen_cell(const struct rows *c, struct place p)
{
    const struct level *fine = &c->finer;
    const int64_t at = p.at + finer_shift(c, p.j);
    if (c->stage == RESPONSE_TO_STORE) {
        c->here.store[p.at] = fine->store[at] + from_beside(fine, at, c->pitch);
        return;
    }
    const bool first = c->stage == RESPONSE_TO_SOUTH;
    const int64_t beside = first ? at + c->pitch : at - c->pitch;
    const int64_t below = at - c->pitch;
    const double share = 0.5 * (fine->z[beside] + fine->z[beside + p.west - p.at]);
    c->here.west[p.at] = (first ? fine->west[at] : c->here.west[p.at]) + share * fine->west[beside];
    const double half = 0.5 * fine->south[first ? at : below] * fine->z[below];
    c->here.south[p.at] = c->only_row           ? 0.0
                          : p.j == c->uncut_row ? fine->south[at]
                          : first               ? half
                                                : c->here.south[p.at] + half;
}

KERNEL_INLINE void begin_cell(const struct rows *c, struct place p)
{
    const struct level *l = &c->here;
    double wanted = c->alpha * heating(c, p);
    double had = 0.0;
    if (c->beta == 0.0) {
        c->x[p.at] = 0.0;
    } else {
        wanted += c->beta * (c->physics.mass[p.at] * c->x[p.at]);
        had = l->store[p.at] * c->x[p.at] - inflow(c, c->x, p);
    }
    l->z[p.at] = wanted;
    l->b[p.at] = wanted - had;
}

/* Any job but ROWS_FACTOR and ROWS_RELAX. `job` is the call's, given apart to be a constant. */
KERNEL_INLINE void row_cell(enum row_job job, const struct rows *c, struct place p)
{
    const struct level *l = &c->here;
    const int64_t at = p.at;
    if (job == ROWS_COMBINE) {
        c->out[at] = c->alpha * c->x[at] + c->beta * c->p[at];
    } else if (job == ROWS_BEGIN) {
        begin_cell(c, p);
    } else if (job == ROWS_EULER) {
        const double mass = c->physics.mass[at];
        c->x[at] = mass > 0.0 ? c->alpha * heating(c, p) / mass : 0.0;
    } else if (job == ROWS_TURN) {
        c->x[at] += c->alpha * c->p[at];
        c->p[at] = l->z[at] + c->beta * c->p[at];
    } else if (job == ROWS_APPLY) {
        l->z[at] = l->store[at] * c->p[at] - inflow(c, c->p, p);
    } else if (job == ROWS_MOVED) {
        l->z[at] = fabs(c->out[at] * (c->x[at] + c->alpha * c->p[at]));
    } else if (job == ROWS_OBSERVE) {
        l->z[at] = observed(c, p);
        if (c->out)
            c->out[at] += c->beta * l->z[at];
    } else if (job == ROWS_COUPLED) {
        l->z[at] = l->south[at] + l->south[at + c->pitch] > WEAK_COUPLING * l->store[at];
    } else {
        coarsen_cell(c, p);
    }
}

#endif
