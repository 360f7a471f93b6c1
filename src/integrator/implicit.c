/* TR-BDF2: steps of any length, of second order. Step 0 is taken as six backward Euler steps, which
 * leave no ringing after a sharp start. */
#include "integrator/band_stepper.h"

#include <math.h>

/* The trapezoidal stage's share of a step. With this one, both stages have the same matrix. */
#define GAMMA (2.0 - M_SQRT2)

/* Backward Euler parts of step 0. With four or fewer, the next step puts a dimple in a spike. */
#define FIRST_STEP_PARTS 6

/* A gain of heat under this share of all that moved may be the solve's error. */
#define NET_SHARE 0.1
/* A total that has this little of its way left to go cannot be seen to overshoot. */
#define LEAST_LEFT 1e-6

/* The second stage solves for GAMMA times the whole change, which the first stage's is close to.
 * The stages take the radiation from a line in time, which they integrate exactly. */
static bool tr_bdf2(struct band_stepper *s, double seconds, double dt, struct running_sum *sums,
                    struct error *error)
{
    const double shift = 2.0 / (GAMMA * dt);
    row_radiation_fit_line(&s->radiation, seconds, dt);
    row_radiation_set_on_line(&s->radiation, 0.5 * GAMMA - 0.5);
    hierarchy_exchange(&s->cg.hierarchy, 0, &s->u);
    if (!band_stepper_move_walls(s, 0.5 * GAMMA, error) ||
        !cg_solve(&s->cg, shift, 2.0, 0.0, error))
        return false;
    row_radiation_set_on_line(&s->radiation, 0.5);
    if (!band_stepper_move_walls(s, 1.0, error) ||
        !cg_solve(&s->cg, shift, GAMMA, shift / (2.0 - GAMMA), error) ||
        (sums && !band_stepper_move_walls(s, 0.5, error)))
        return false;
    if (sums)
        row_radiation_set_on_line(&s->radiation, 0.0);
    band_stepper_commit(s, 1.0 / (GAMMA * s->cg.scale), 1.0, sums);
    return true;
}

/* The heat that the last solve added to the state; 0 if that is lost among all that it moved. */
static double heat_gained(struct band_stepper *s)
{
    const struct rows call = cg_call(&s->cg, ROWS_GAINED, 0.0, 0.0);
    hierarchy_launch(&s->cg.hierarchy, &call);
    const struct totals totals = hierarchy_totals(&s->cg.hierarchy);
    const double gained = totals.second;
    return fabs(gained) > NET_SHARE * totals.first ? gained / s->cg.scale : 0.0;
}

/* The parts are a power iteration: what is left of the total's way to equilibrium shrinks by
 * 1 + rate x part in each. */
static double settling_rate(const double *gained, double part)
{
    const double *last = &gained[FIRST_STEP_PARTS - 1];
    if (!(fabs(last[0]) > LEAST_LEFT * fabs(gained[0])) || last[-1] == 0.0)
        return 0.0;
    return fmax(0.0, fmin(last[-1] / last[0], last[-2] / last[-1]) - 1.0) / part;
}

static bool first_step(struct band_stepper *s, double seconds, double dt, struct running_sum *sums,
                       struct error *error)
{
    const double share = 1.0 / FIRST_STEP_PARTS;
    double gained[FIRST_STEP_PARTS];
    for (int k = 0; k < FIRST_STEP_PARTS; k++) {
        row_radiation_set_mean(&s->radiation, seconds + k * share * dt, share * dt);
        if (!band_stepper_move_walls(s, (k + 1) * share, error) ||
            !band_stepper_backward_euler(s, FIRST_STEP_PARTS / dt, share, sums, error))
            return false;
        gained[k] = s->cg.physics.radiation || problem_changes(s->integrator->setup.problem)
                        ? 0.0
                        : heat_gained(s);
    }
    s->settling_rate = settling_rate(gained, share * dt);
    return true;
}

static bool step(struct band_stepper *s, double seconds, double dt, bool first,
                 struct running_sum *sums, struct error *error)
{
    return (first ? first_step : tr_bdf2)(s, seconds, dt, sums, error);
}

const struct scheme scheme_implicit = {
    .name = "implicit",
    .ops = &band_ops,
    .solves = 2,
    .overshooting_rate = 1.0 + M_SQRT2,
    .step = step,
};
