/* The arithmetic of rows.h, for every device. */
#ifndef HALOCLINE_KERNELS_ROW_CELLS_H
#define HALOCLINE_KERNELS_ROW_CELLS_H

#include "kernels/rows.h"
#include "kernels/update.h"

/* Scaled for float32, pivots must lie within this factor of 1, and what is below the second is 0.
 */
#define SINGLE_RANGE 1e12
#define LEAST_SINGLE 1e-30

/* What a cell adds to its row's sums. */
struct terms {
    double of[ROW_SUMS];
};

KERNEL_INLINE struct terms terms_of(double first, double second)
{
    const struct terms terms = {{first, second}};
    return terms;
}

/* For any job up to ROWS_COARSEN. */
KERNEL_INLINE int sums_of_job(enum row_job job)
{
    switch (job) {
    case ROWS_BEGIN:
    case ROWS_MOVED:
    case ROWS_GAINED:
    case ROWS_DIAGONAL:
    case ROWS_CUT:
        return 2;
    case ROWS_REFINE:
    case ROWS_DESCEND:
    case ROWS_APPLY:
    case ROWS_DOT:
    case ROWS_OBSERVE:
    case ROWS_COUPLED:
    case ROWS_ROUND_FACTORS:
        return 1;
    default:
        return 0;
    }
}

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

KERNEL_INLINE int64_t single_at(const struct rows *c, struct place p)
{
    return p.at + p.j * c->pitch;
}

KERNEL_INLINE float narrowed(double value)
{
    return (float)(value * (fabs(value) < LEAST_SINGLE ? 0.0 : 1.0));
}

KERNEL_INLINE int64_t finer_shift(const struct rows *c, int64_t j)
{
    return (c->finer_first + j) * c->pitch;
}

/* By differences, which are exact for a field that is nearly even. */
KERNEL_INLINE double inflow_from(const struct rows *c, struct place p, double own, double west,
                                 double east, double south, double north)
{
    const struct level_arrays *l = &c->here;
    return (l->west[p.at] * (west - own) + l->west[p.east] * (east - own)) +
           (l->south[p.at] * (south - own) + l->south[p.at + c->pitch] * (north - own));
}

KERNEL_INLINE double inflow(const struct rows *c, const double *v, struct place p)
{
    return inflow_from(c, p, v[p.at], v[p.west], v[p.east], v[p.at - c->pitch], v[p.at + c->pitch]);
}

/* What the rows to the south and north add to a cell's equation. */
KERNEL_INLINE double from_beside(const struct level_arrays *l, int64_t at, int64_t pitch)
{
    return l->south[at] * l->z[at - pitch] + l->south[at + pitch] * l->z[at + pitch];
}

KERNEL_INLINE double albedo_at(const struct physics *f, int64_t at)
{
    return f->below.on && f->u[at] < f->below.threshold ? f->below.albedo : f->albedo[at];
}

KERNEL_INLINE double insolation_at(const struct physics *f, struct place p)
{
    return f->sun ? f->radiation[p.j].sun * f->sun[p.at] : f->radiation[p.j].sun;
}

/* For each square metre. */
KERNEL_INLINE double absorbed_at(const struct physics *f, struct place p)
{
    return (1.0 - albedo_at(f, p.at)) * insolation_at(f, p) + f->radiation[p.j].heat;
}

/* F, for a cell that has that inflow and state. */
KERNEL_INLINE double heating_by(const struct physics *f, struct place p, double flow, double u)
{
    const double own = flow + (f->source[p.at] - f->sink[p.at] * u);
    return f->albedo && f->mass[p.at] > 0.0 ? own + f->radiation[p.j].area * absorbed_at(f, p)
                                            : own;
}

KERNEL_INLINE double heating(const struct rows *c, struct place p)
{
    return heating_by(&c->physics, p, inflow(c, c->physics.u, p), c->physics.u[p.at]);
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
               (f->radiative_source[p.at] - f->radiative_sink[p.at] * u) / f->radiation[p.j].area;
    case OBSERVE_BELOW:
        return f->u[p.at] < f->below.threshold ? 1.0 : 0.0;
    default:
        return u;
    }
}

/* An odd row is shared out to its two neighbours as it responds to each, and joins them in series.
 * The responses are solved along the whole row, so they follow channels and stop at coasts. */
KERNEL_INLINE void coarsen_cell(const struct rows *c, struct place p)
{
    const struct level_arrays *fine = &c->finer;
    const int64_t at = p.at + finer_shift(c, p.j);
    if (c->stage == RESPONSE_TO_DIAGONAL) {
        c->here.diagonal[p.at] = fine->diagonal[at] + from_beside(fine, at, c->pitch);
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

KERNEL_INLINE struct terms begin_cell(const struct rows *c, struct place p)
{
    const struct level_arrays *l = &c->here;
    double wanted = c->alpha * heating(c, p);
    double had = 0.0;
    if (c->beta == 0.0) {
        c->x[p.at] = 0.0;
    } else {
        wanted += c->beta * (c->physics.mass[p.at] * c->x[p.at]);
        had = l->diagonal[p.at] * c->x[p.at] - inflow(c, c->x, p);
    }
    const double residual = l->b[p.at] = wanted - had;
    return terms_of(residual * residual, wanted * wanted);
}

/* The fluxes are those of the new state. Those of u and of x may be far larger, and would cancel
 * only to their own rounding. */
KERNEL_INLINE struct terms refine_cell(const struct rows *c, struct place p)
{
    const double *u = c->physics.u;
    const double *x = c->x;
    const double unit = 1.0 / c->alpha;
    const int64_t south = p.at - c->pitch;
    const int64_t north = p.at + c->pitch;
    const double own = u[p.at] + unit * x[p.at];
    const double flow =
        inflow_from(c, p, own, u[p.west] + unit * x[p.west], u[p.east] + unit * x[p.east],
                    u[south] + unit * x[south], u[north] + unit * x[north]);
    const double residual = c->alpha * heating_by(&c->physics, p, flow, own) -
                            c->beta * (c->physics.mass[p.at] * x[p.at]);
    c->here.b[p.at] = residual;
    return terms_of(residual * residual, 0.0);
}

/* A random value for each cell, and for each square of 8, 64 and 512 cells on a side. */
KERNEL_INLINE double noise_at(int64_t i, int64_t j)
{
    double sum = 0.0;
    for (int shift = 0; shift < 12; shift += 3) {
        uint64_t bits =
            ((uint64_t)(j >> shift) << 36) + ((uint64_t)(i >> shift) << 4) + (uint64_t)shift + 1;
        for (int round = 0; round < 2; round++)
            bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
        sum += 0x1p-26 * (double)(int32_t)(bits >> 40);
    }
    return sum;
}

KERNEL_INLINE double larger(double a, double b)
{
    return b > a ? b : a;
}

/* What a cell adds to one of its segment's extremes. */
KERNEL_INLINE double extreme_at(const struct rows *c, int which, int64_t at)
{
    const double move = c->alpha * c->p[at];
    const double change = c->x[at] + move;
    const double state = c->physics.u[at] + c->beta * change;
    const double value = which == LARGEST_MOVE     ? fabs(move)
                         : which == LARGEST_CHANGE ? fabs(change)
                         : which == HIGHEST_STATE  ? state
                                                   : -state;
    return value + (c->physics.mass[at] > 0.0 ? 0.0 : -INFINITY);
}

/* A face's conductance if it is strong, and else 0. */
KERNEL_INLINE double if_strong(const struct rows *c, double face, int64_t one, int64_t other)
{
    return face > c->alpha * larger(c->here.z[one], c->here.z[other]) ? face : 0.0;
}

KERNEL_INLINE struct terms cut_cell(const struct rows *c, struct place p)
{
    const struct level_arrays *l = &c->here;
    const int64_t north = p.at + c->pitch;
    const double faces[] = {l->west[p.at], l->south[p.at], l->west[p.east], l->south[north]};
    const int64_t beyond[] = {p.west, p.at - c->pitch, p.east, north};
    c->x[p.at] = if_strong(c, faces[0], p.at, beyond[0]);
    c->p[p.at] = if_strong(c, faces[1], p.at, beyond[1]);
    l->b[p.at] = l->diagonal[p.at];
    for (int k = 0; k < 4; k++)
        l->b[p.at] += faces[k] - if_strong(c, faces[k], p.at, beyond[k]);
    return terms_of(l->b[p.at], l->diagonal[p.at]);
}

KERNEL_INLINE double if_in_use(const struct rows *c, int64_t at, double value)
{
    return c->physics.mass[at] > 0.0 ? value : 0.0;
}

/* The power of two that brings a number near to 1, given its square. */
KERNEL_INLINE double normaliser_of(double square)
{
    int exponent = 0;
    (void)frexp(square, &exponent);
    return ldexp(1.0, -exponent / 2);
}

/* `s` is what they were. */
KERNEL_INLINE void update_scalars(const struct rows *c, struct cg_scalars s, double total)
{
    const double matrix_scale = c->update.matrix_scale;
    if (c->update.stage == CG_RHO) {
        const double rho = c->single ? total * (s.widening / s.narrowing) : total;
        s.beta = rho / s.rho;
        s.rho = rho;
    } else if (c->update.stage == CG_START) {
        s.alpha = 0.0;
        s.rho = INFINITY;
        s.narrowing = normaliser_of(total);
    } else {
        *c->update.alpha = s.alpha = s.rho / total;
        s.narrowing = normaliser_of(s.rho / matrix_scale);
    }
    s.widening = matrix_scale / s.narrowing;
    *c->scalars = s;
}

KERNEL_INLINE void turn_cell(const struct rows *c, struct place p, bool single)
{
    const struct cg_scalars *s = c->scalars;
    const double z = single ? s->widening * c->here.single.z[single_at(c, p)] : c->here.z[p.at];
    const double direction = c->p[p.at];
    const double x = c->x[p.at] + s->alpha * direction;
    c->p[p.at] = z + s->beta * direction;
    c->x[p.at] = x;
}

KERNEL_INLINE struct terms descend_cell(const struct rows *c, struct place p, bool single)
{
    const double narrowing = c->scalars->narrowing;
    const double residual = c->here.b[p.at] -= c->scalars->alpha * c->here.z[p.at];
    if (single)
        c->here.single.b[single_at(c, p)] = narrowed(narrowing * residual);
    return terms_of(residual * residual, 0.0);
}

KERNEL_INLINE struct terms apply_cell(const struct rows *c, struct place p)
{
    const double own = c->p[p.at];
    const double z = c->here.diagonal[p.at] * own - inflow(c, c->p, p);
    c->here.z[p.at] = z;
    return terms_of(own * z, 0.0);
}

KERNEL_INLINE struct terms observe_cell(const struct rows *c, struct place p)
{
    const double value = c->here.z[p.at] = observed(c, p);
    if (c->out)
        c->out[p.at] += c->beta * value;
    return terms_of(value, 0.0);
}

KERNEL_INLINE struct terms round_factors(const struct rows *c, struct place p)
{
    const struct level_arrays *l = &c->here;
    const double pivot = l->pivot[p.at] / c->alpha;
    const bool fits = pivot == 0.0 || (pivot > 1.0 / SINGLE_RANGE && pivot < SINGLE_RANGE);
    l->single.z[single_at(c, p)] = narrowed(l->lower[p.at]);
    l->single.z[single_at(c, p) + c->pitch] = fits ? (float)pivot : 0.0F;
    return terms_of(fits ? 0.0 : 1.0, 0.0);
}

KERNEL_INLINE void place_factors(const struct rows *c, struct place p)
{
    const struct single_arrays *s = &c->here.single;
    const int64_t at = single_at(c, p);
    s->lower[at] = s->z[at];
    s->pivot[at] = s->z[at + c->pitch];
    s->south[at] = narrowed(c->alpha * c->here.south[p.at]);
}

/* Any job up to ROWS_COARSEN. `job` and `single` are the call's, given apart to be constants. */
KERNEL_INLINE struct terms row_cell(enum row_job job, bool single, const struct rows *c,
                                    struct place p)
{
    const struct level_arrays *l = &c->here;
    const double *mass = c->physics.mass;
    const int64_t at = p.at;
    switch (job) {
    case ROWS_BEGIN:
        return begin_cell(c, p);
    case ROWS_REFINE:
        return refine_cell(c, p);
    case ROWS_DESCEND:
        return descend_cell(c, p, single);
    case ROWS_APPLY:
        return apply_cell(c, p);
    case ROWS_MOVED:
        return terms_of(fabs(c->out[at] * (c->x[at] + c->alpha * c->p[at])), l->b[at]);
    case ROWS_DOT:
        return terms_of(c->x[at] * c->p[at], 0.0);
    case ROWS_GAINED:
        return terms_of(fabs(mass[at] * c->x[at]), mass[at] * c->x[at]);
    case ROWS_OBSERVE:
        return observe_cell(c, p);
    case ROWS_DIAGONAL:
        l->diagonal[at] = c->alpha * mass[at] + c->physics.sink[at];
        return terms_of(l->west[at] + l->south[at], l->diagonal[at]);
    case ROWS_COUPLED:
        return terms_of(l->south[at] + l->south[at + c->pitch] > c->alpha * l->diagonal[at], 0.0);
    case ROWS_CUT:
        return cut_cell(c, p);
    case ROWS_ROUND_FACTORS:
        return round_factors(c, p);
    case ROWS_COMBINE:
        c->out[at] = c->alpha * c->x[at] + c->beta * c->p[at];
        break;
    case ROWS_NOISE:
        c->p[at] = if_in_use(c, at, noise_at(at - p.j * c->pitch, c->first_row + p.j));
        break;
    case ROWS_EULER:
        c->x[at] = mass[at] > 0.0 ? c->alpha * heating(c, p) / mass[at] : 0.0;
        break;
    case ROWS_TURN:
        turn_cell(c, p, single);
        break;
    case ROWS_NARROW:
        l->single.b[single_at(c, p)] = narrowed(c->scalars->narrowing * l->b[at]);
        break;
    case ROWS_STRONGEST:
        l->z[at] = larger(larger(l->west[at], l->west[p.east]),
                          larger(l->south[at], l->south[at + c->pitch]));
        break;
    case ROWS_PLACE_FACTORS:
        place_factors(c, p);
        break;
    default:
        coarsen_cell(c, p);
    }
    return terms_of(0.0, 0.0);
}

#endif
