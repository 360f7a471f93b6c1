#include "solver/gradients.h"

#include "solver/multigrid.h"

#include <math.h>

/* Smooth coefficients take under 10, and a maze of coasts without damping some hundreds. */
#define MOST_ITERATIONS 5000
#define LEAST_SHARE 1e-24    /* of the goal, below which nothing but rounding is left to gain */
#define MISPLACED_HEAT 100.0 /* tolerances, for a bound that is seldom near */
#define LAST_MOVE 1000.0     /* tolerances; what is left after a move is a small part of it */
/* The rounding of the fluxes is heat, and the store is all that takes it up. */
#define MOST_CONDUCTANCE_PER_STORE 1e12
#define SAFE_SQUARES 1e120
#define RESCALE 0x1p300
#define MOST_RESCALES 3

struct rows gradients_call(const struct gradients *g, enum row_job job, double alpha, double beta)
{
    struct rows call = ladder_call(&g->ladder, 0, job, ALL_ROWS);
    call.x = array_at(&g->x, 0, 0);
    call.p = array_at(&g->p, 0, 0);
    call.alpha = alpha;
    call.beta = beta;
    return call;
}

void gradients_combine(struct gradients *g, double *out, double alpha, const double *x, double beta,
                       const double *y, bool squares)
{
    struct rows call = gradients_call(g, ROWS_COMBINE, alpha, beta);
    call.out = out;
    call.x = (double *)x;
    call.p = (double *)y;
    call.dot[0][0] = call.dot[0][1] = squares ? out : NULL;
    ladder_launch(&g->ladder, &call);
}

static double total(struct gradients *g, int k)
{
    return ladder_total(&g->ladder, 0, k, NULL);
}

/* Returns the squared norm of the right side. The rows' first sums are the residual's. */
static double begin(struct gradients *g, const struct physics *physics, double alpha, double beta)
{
    struct rows call = gradients_call(g, ROWS_BEGIN, alpha * g->scale, beta);
    call.physics = *physics;
    call.dot[0][0] = call.dot[0][1] = call.here.b;
    call.dot[1][0] = call.dot[1][1] = call.here.z;
    ladder_launch(&g->ladder, &call);
    return total(g, 1);
}

/* A state that decays for long enough becomes too small to be squared. */
static double begin_afresh(struct gradients *g, const struct physics *physics, double alpha)
{
    g->scale = 1.0;
    double squares = begin(g, physics, alpha, 0.0);
    const double factor = squares < 1.0 ? RESCALE : 1.0 / RESCALE;
    for (int k = 0; k < MOST_RESCALES && !(squares > 1.0 / SAFE_SQUARES && squares < SAFE_SQUARES);
         k++) {
        g->scale *= factor;
        squares = begin(g, physics, alpha, 0.0);
    }
    if (squares == 0.0)
        g->scale = 1.0;
    return squares;
}

/* The residual's sum is heat that the solve makes or loses. After a sharp start the right side is
 * far larger than the heat that moves, so a small residual does not yet make that small. Nor
 * may heat pass from one sea to another, which only the sum of its magnitudes can rule out. */
static bool keeps_heat(struct gradients *g, double stride, double residual)
{
    struct rows call = gradients_call(g, ROWS_MOVED, stride, 0.0);
    call.out = g->shift > 0.0 ? (double *)g->mass : call.here.store;
    call.dot[0][0] = call.here.z;
    call.dot[1][0] = call.here.b;
    ladder_launch(&g->ladder, &call);
    const double moved = total(g, 0) * (g->shift > 0.0 ? g->shift : 1.0);
    const double cells = (double)g->ladder.nx * (double)g->ladder.rung[0].all_rows;
    return !(moved > 0.0) || (fabs(total(g, 1)) <= g->tolerance * moved &&
                              sqrt(cells * residual) <= MISPLACED_HEAT * g->tolerance * moved);
}

/* Where coefficients differ by orders of magnitude, the stiff cells make all of the residual's
 * norm, and the others can still be far off. The last move shows that in the state's own units. */
static bool has_come_to_rest(struct gradients *g, double stride)
{
    struct rows call = gradients_call(g, ROWS_COMBINE, 1.0, stride);
    call.out = call.here.z;
    call.dot[0][0] = call.dot[0][1] = call.here.z;
    call.dot[1][0] = call.dot[1][1] = call.p;
    ladder_launch(&g->ladder, &call);
    return fabs(stride) * sqrt(total(g, 1)) <= LAST_MOVE * g->tolerance * sqrt(total(g, 0));
}

/* Returns the squared residual. x lags by one move, which the next turn adds in passing. */
static double iterate(struct gradients *g, double residual, double goal, int64_t *count)
{
    struct ladder *ladder = &g->ladder;
    struct rows apply = gradients_call(g, ROWS_APPLY, 0.0, 0.0);
    apply.dot[0][0] = apply.p;
    apply.dot[0][1] = apply.here.z;
    double stride = 0.0;
    double slope = INFINITY;
    for (; *count < MOST_ITERATIONS; ++*count) {
        if (!(residual > LEAST_SHARE * goal) ||
            (residual <= goal && *count > 0 && has_come_to_rest(g, stride) &&
             keeps_heat(g, stride, residual)))
            break;
        multigrid_cycle(ladder, g->levels);
        const double before = slope;
        slope = total(g, 0);
        const struct rows turn = gradients_call(g, ROWS_TURN, stride, slope / before);
        ladder_launch(ladder, &turn);
        ladder_exchange(ladder, 0, &g->p);
        ladder_launch(ladder, &apply);
        stride = slope / total(g, 0);
        gradients_combine(g, apply.here.b, 1.0, apply.here.b, -stride, apply.here.z, true);
        residual = total(g, 0);
    }
    gradients_combine(g, apply.x, 1.0, apply.x, stride, apply.p, false);
    return residual;
}

static bool prepare(struct gradients *g, const struct physics *physics, double shift,
                    struct error *error)
{
    struct rows call = gradients_call(g, ROWS_COMBINE, 1.0, 1.0);
    gradients_combine(g, call.here.store, shift, physics->mass, 1.0, physics->sink, false);
    call.out = call.here.z;
    call.x = call.here.west;
    call.p = call.here.south;
    call.dot[0][0] = call.here.z;
    call.dot[1][0] = call.here.store;
    ladder_launch(&g->ladder, &call);
    const double ratio = total(g, 0) / total(g, 1);
    if (ratio > MOST_CONDUCTANCE_PER_STORE)
        return error_set(
            error,
            "the solve does not converge in float64: diffusion is %.2g times as strong "
            "as %s",
            ratio,
            shift > 0.0 ? "the capacity over a step; take a shorter time.step"
                        : "the damping and the fixed walls that hold the state");
    g->levels = multigrid_prepare(&g->ladder);
    g->shift = shift;
    g->mass = physics->mass;
    return true;
}

bool gradients_solve(struct gradients *g, const struct physics *physics, double shift, double alpha,
                     double beta, struct error *error)
{
    if (shift != g->shift && !prepare(g, physics, shift, error))
        return false;
    if (beta != 0.0)
        ladder_exchange(&g->ladder, 0, &g->x);
    const double squares =
        beta != 0.0 ? begin(g, physics, alpha, beta) : begin_afresh(g, physics, alpha);
    const double first = total(g, 0);
    const double norm = fmax(squares, first);
    const double goal = g->tolerance * g->tolerance * norm;
    int64_t count = 0;
    const double residual = iterate(g, first, goal, &count);
    g->iterations.solves++;
    g->iterations.total += count;
    g->iterations.most = max64(g->iterations.most, count);
    if (residual <= goal)
        return true;
    g->overflowed = !isfinite(residual);
    if (g->overflowed)
        return error_set(error, "the solve does not converge: its values are no longer finite");
    return error_set(error,
                     "the solve does not converge: after %d iterations its relative residual is "
                     "%.2g, and not %.2g",
                     MOST_ITERATIONS, sqrt(residual / norm), g->tolerance);
}
