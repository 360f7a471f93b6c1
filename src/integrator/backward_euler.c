/* Backward Euler: steps of any length, of first order, that neither ring nor overshoot. */
#include "integrator/band_stepper.h"

/* The sums take the state at the step's end, as the step does, so they account for its heat. */
static bool step(struct band_stepper *s, double seconds, double dt, bool first,
                 struct running_sum *sums, struct error *error)
{
    row_radiation_set_mean(&s->radiation, seconds, dt);
    hierarchy_exchange(&s->cg.hierarchy, 0, &s->u);
    if (!cg_solve(&s->cg, 1.0 / dt, 1.0, 0.0, error) || (first && !cg_refine(&s->cg, error)))
        return false;
    band_stepper_add_to_sums(s, 1.0 / s->cg.scale, 1.0, sums);
    band_stepper_commit(s, 1.0 / s->cg.scale, 1.0, NULL);
    return true;
}

const struct scheme scheme_backward_euler = {
    .name = "backward-euler",
    .ops = &band_ops,
    .solves = 1,
    .step = step,
};
