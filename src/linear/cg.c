#include "linear/cg.h"

#include <math.h>

/* Smooth coefficients take under 10, and rough ones with a contrast of 1e6 some hundreds. */
#define MOST_ITERATIONS 5000
#define LEAST_SHARE 1e-100   /* of the first squared residual; any less could underflow */
#define MISPLACED_HEAT 100.0 /* tolerances, for a bound that is seldom near */
/* The trial solve ends when its error, which starts at about 1, is this small, or its moves have
 * become so small that rounding must be what holds it. */
#define TRIAL_ERROR 1e-4
#define TRIAL_LEAST_MOVE 1e-18
/* The coarse space is added if the trial solve takes more iterations; else it only costs time. */
#define SLOW_TRIAL 20
/* The cycle is in float32 if its trial ends within so many, and the conductances are at most so
 * many times the diagonal. */
#define SLOW_SINGLE_TRIAL 10
#define MOST_SINGLE_RATIO 1e9
/* The amplification is the error left after a move, over that move. It is taken as at least the
 * first, and times the second, since other right sides do a little worse than the trial's. */
#define LEAST_AMPLIFICATION 0.01
#define SAFETY 2.0
#define MOST_SQUARED 1e6
#define MOST_REFINEMENTS 4
/* Rounding in the fluxes acts as a heat source, which only the diagonal can balance. */
#define MOST_CONDUCTANCE_PER_DIAGONAL 1e12
#define SAFE_SQUARES 1e120
#define RESCALE 0x1p300
#define MOST_RESCALES 3

struct rows cg_call(const struct cg *cg, enum row_job job, double alpha, double beta)
{
    struct rows call = hierarchy_call(&cg->hierarchy, 0, job, ALL_ROWS);
    call.x = array_at(&cg->x, 0, 0);
    call.p = array_at(&cg->p, 0, 0);
    call.physics = cg->physics;
    call.alpha = alpha;
    call.beta = beta;
    return call;
}

void cg_combine(struct cg *cg, double *out, double alpha, const double *x, double beta,
                const double *y)
{
    struct rows call = cg_call(cg, ROWS_COMBINE, alpha, beta);
    call.out = out;
    call.x = (double *)x;
    call.p = (double *)y;
    hierarchy_launch(&cg->hierarchy, &call);
}

static double cells_of(const struct cg *cg)
{
    return (double)cg->hierarchy.nx * (double)cg->hierarchy.levels[0].all_rows;
}

/* `right_side` gets its squared norm. */
static struct cg_progress begin(struct cg *cg, double alpha, double beta, double *right_side)
{
    const struct rows call = cg_call(cg, ROWS_BEGIN, alpha * cg->scale, beta);
    hierarchy_launch(&cg->hierarchy, &call);
    return iteration_begin(&cg->iteration, right_side);
}

/* A state that decays for long enough becomes too small to be squared. */
static struct cg_progress begin_afresh(struct cg *cg, double alpha, double *right_side)
{
    cg->scale = 1.0;
    struct cg_progress d = begin(cg, alpha, 0.0, right_side);
    const double factor = *right_side < 1.0 ? RESCALE : 1.0 / RESCALE;
    for (int k = 0;
         k < MOST_RESCALES && !(*right_side > 1.0 / SAFE_SQUARES && *right_side < SAFE_SQUARES);
         k++) {
        cg->scale *= factor;
        d = begin(cg, alpha, 0.0, right_side);
    }
    if (*right_side == 0.0)
        cg->scale = 1.0;
    return d;
}

static void queue_heat_sums(struct cg *cg, double alpha)
{
    struct rows call = cg_call(cg, ROWS_MOVED, alpha, 0.0);
    call.out = cg->shift > 0.0 ? (double *)cg->physics.mass : call.here.diagonal;
    hierarchy_launch(&cg->hierarchy, &call);
}

/* The residual's sum is heat that the solve makes or loses. After a sharp start the right side is
 * far larger than the heat that moves, so a small residual does not yet make that small. Nor
 * may heat pass from one sea to another, which only the sum of its magnitudes can rule out. */
static bool keeps_heat(struct cg *cg, double residual)
{
    const struct totals totals = hierarchy_totals(&cg->hierarchy);
    const double moved = totals.first * (cg->shift > 0.0 ? cg->shift : 1.0);
    return !(moved > 0.0) ||
           (fabs(totals.second) <= (cg->leak > 0.0 ? cg->leak : cg->tolerance) * moved &&
            sqrt(cells_of(cg) * residual) <= MISPLACED_HEAT * cg->tolerance * moved);
}

/* The state changes by `unit` times x. */
static void measure(struct cg *cg, const struct cg_progress *d, double unit)
{
    struct rows call = cg_call(cg, ROWS_EXTREMES, d->alpha, unit);
    call.segments = cg->regions.on_device;
    hierarchy_launch(&cg->hierarchy, &call);
    hierarchy_wait(&cg->hierarchy);
    regions_gather_extremes(&cg->regions);
}

/* Neither the residual nor the moves show an error that the multigrid barely sees, such as the
 * level of a well-conducting island. So a trial solves A x = 0 from noise, where the error is x
 * itself, and notes by how much it ever exceeds the move before. False if the
 * trial has not ended after that many iterations. */
static bool find_amplification(struct cg *cg, int64_t patience)
{
    struct rows call = cg_call(cg, ROWS_NOISE, 0.0, 0.0);
    call.first_row = cg->hierarchy.levels[0].first_row;
    hierarchy_launch(&cg->hierarchy, &call);
    hierarchy_exchange(&cg->hierarchy, 0, &cg->p);
    call.job = ROWS_APPLY;
    hierarchy_launch(&cg->hierarchy, &call);
    cg_combine(cg, call.here.b, -1.0, call.here.z, 0.0, call.p);
    cg_combine(cg, call.x, 1.0, call.p, 0.0, call.p);

    double most = LEAST_AMPLIFICATION;
    bool ended = false;
    /* Only float32 needs the residual's size, and noise has that of the matrix. */
    const double entry = 1.0 / cg->iteration.preconditioner.cycle.matrix_scale;
    for (struct cg_progress d = {.residual = entry * entry}; !ended && d.count < patience;) {
        iteration_take(&cg->iteration, &d);
        measure(cg, &d, 0.0);
        const double error = accuracy_largest(&cg->regions, LARGEST_CHANGE);
        const double move = accuracy_largest(&cg->regions, LARGEST_MOVE);
        most = fmax(most, error / fmax(move, TRIAL_LEAST_MOVE));
        ended = !(error > TRIAL_ERROR && move > TRIAL_LEAST_MOVE);
    }
    /* An eigenvalue e of the preconditioned matrix hides an error of up to 1 / e moves, but the
     * trial may have found it when it was only the root of that. */
    cg->amplification = SAFETY * most * fmax(1.0, fmin(most, MOST_SQUARED));
    return ended;
}

static bool try_cycle(struct cg *cg, struct cycle cycle, int64_t patience)
{
    iteration_prepare(&cg->iteration,
                      (struct preconditioner){cycle, &cg->coarse_space, cg->physics.mass});
    return find_amplification(cg, patience);
}

/* Takes the cheapest that does well in the trial. */
static void choose_preconditioner(struct cg *cg, double ratio, double typical_entry)
{
    coarse_space_free(&cg->coarse_space);
    struct cycle cycle = multigrid_prepare(&cg->hierarchy);
    /* For one row the cycle is a direct solve, which float32 would spoil. */
    if (ratio < MOST_SINGLE_RATIO && cg->hierarchy.levels[0].all_rows > 1 &&
        multigrid_narrow(&cg->hierarchy, &cycle, typical_entry)) {
        if (try_cycle(cg, cycle, SLOW_SINGLE_TRIAL))
            return;
        cycle = multigrid_prepare(&cg->hierarchy);
    }
    if (!try_cycle(cg, cycle, SLOW_TRIAL)) {
        coarse_space_prepare(&cg->coarse_space, &cg->hierarchy, cg->band, &cg->regions);
        (void)find_amplification(cg, MOST_ITERATIONS); /* a solve that is as slow will say so */
    }
}

static bool prepare(struct cg *cg, double shift, struct error *error)
{
    const struct rows call = cg_call(cg, ROWS_DIAGONAL, shift, 0.0);
    hierarchy_launch(&cg->hierarchy, &call);
    const struct totals totals = hierarchy_totals(&cg->hierarchy);
    const double ratio = totals.first / totals.second;
    if (ratio > MOST_CONDUCTANCE_PER_DIAGONAL)
        return error_set(
            error,
            "the solve does not converge in float64: diffusion is %.2g times as strong "
            "as %s",
            ratio,
            shift > 0.0 ? "the capacity over a step; take a shorter time.step"
                        : "the damping and the fixed walls that hold the state");
    cg->shift = shift;
    choose_preconditioner(cg, ratio, (totals.first + totals.second) / cells_of(cg));
    return true;
}

/* Adds the last move to x, and counts the solve. */
static bool conclude(struct cg *cg, const struct cg_progress *d, double norm, struct error *error)
{
    const struct rows call = cg_call(cg, ROWS_COMBINE, 0.0, 0.0);
    cg_combine(cg, call.x, 1.0, call.x, d->alpha, call.p);
    cg->iterations.solves++;
    cg->iterations.total += d->count;
    cg->iterations.most = max64(cg->iterations.most, d->count);
    cg->overflowed = !isfinite(d->residual);
    if (cg->overflowed)
        return error_set(error, "the solve does not converge: its values are no longer finite");
    return d->count < MOST_ITERATIONS ||
           error_set(error,
                     "the solve does not converge: after %d iterations its error may still exceed "
                     "time.tolerance = %g, and its relative residual is %.2g",
                     MOST_ITERATIONS, cg->tolerance, sqrt(d->residual / norm));
}

static bool can_go_on(const struct cg_progress *d, double norm)
{
    return d->count < MOST_ITERATIONS && d->residual > LEAST_SHARE * norm;
}

bool cg_solve(struct cg *cg, double shift, double alpha, double beta, struct error *error)
{
    if (shift != cg->shift && !prepare(cg, shift, error))
        return false;
    if (beta != 0.0)
        hierarchy_exchange(&cg->hierarchy, 0, &cg->x);
    double right_side = 0.0;
    struct cg_progress d =
        beta != 0.0 ? begin(cg, alpha, beta, &right_side) : begin_afresh(cg, alpha, &right_side);
    const double norm = fmax(right_side, d.residual);
    d.goal = cg->tolerance * cg->tolerance * norm;
    const double unit = 1.0 / (fmin(alpha, 1.0) * cg->scale);
    while (can_go_on(&d, norm)) {
        iteration_take(&cg->iteration, &d);
        if (!(d.residual <= d.goal))
            continue;
        queue_heat_sums(cg, d.alpha);
        measure(cg, &d, unit);
        if (accuracy_is_met(&cg->regions, cg->tolerance, cg->amplification, unit) &&
            keeps_heat(cg, d.residual))
            break;
    }
    return conclude(cg, &d, norm, error);
}

/* Goes on from the true residual, from which that of the iteration drifts by rounding. Each
 * region's `correction` gets the sum of its moves. */
static bool refine_once(struct cg *cg, struct error *error)
{
    struct regions *regions = &cg->regions;
    const double unit = 1.0 / cg->scale;
    hierarchy_exchange(&cg->hierarchy, 0, &cg->x);
    const struct rows call = cg_call(cg, ROWS_REFINE, cg->scale, cg->shift);
    hierarchy_launch(&cg->hierarchy, &call);
    struct cg_progress d = {.residual = hierarchy_total(&cg->hierarchy, 0, NULL)};
    const double norm = d.residual;
    for (int64_t k = 0; k < regions->count; k++)
        regions->each[k].correction = 0.0;
    if (norm == 0.0)
        measure(cg, &d, unit);
    while (can_go_on(&d, norm)) {
        iteration_take(&cg->iteration, &d);
        measure(cg, &d, unit);
        for (int64_t k = 0; k < regions->count; k++)
            regions->each[k].correction += regions->each[k].extreme[LARGEST_MOVE];
        if (accuracy_is_met(regions, cg->tolerance, cg->amplification, unit))
            break;
    }
    return conclude(cg, &d, norm, error);
}

bool cg_refine(struct cg *cg, struct error *error)
{
    double left = INFINITY;
    for (int k = 0; k < MOST_REFINEMENTS && left > 0.0; k++) {
        if (!refine_once(cg, error))
            return false;
        const double before = left;
        left = accuracy_rounding_error(&cg->regions, cg->tolerance, 1.0 / cg->scale, &cg->rounding);
        if (left > 0.5 * before)
            break;
    }
    cg->rounding.error = fmax(cg->rounding.error, left);
    return true;
}
