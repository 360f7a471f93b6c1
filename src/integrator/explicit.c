/* Forward Euler: on tiles, or on bands for a problem with radiation, which only their kernels have.
 */
#include "integrator/band_stepper.h"

static bool step_on_bands(struct band_stepper *s, double seconds, double dt, bool first,
                          struct running_sum *sums, struct error *error)
{
    (void)first, (void)error;
    row_radiation_set_mean(&s->radiation, seconds, dt);
    hierarchy_exchange(&s->cg.hierarchy, 0, &s->u);
    const struct rows call = cg_call(&s->cg, ROWS_EULER, dt, 0.0);
    hierarchy_launch(&s->cg.hierarchy, &call);
    band_stepper_commit(s, 1.0, 1.0, sums);
    return true;
}

static const struct scheme explicit_on_bands = {
    .name = "explicit",
    .ops = &band_ops,
    .has_stability_limit = true,
    .step = step_on_bands,
};

const struct scheme scheme_explicit = {
    .name = "explicit",
    .ops = &tile_ops,
    .with_radiation = &explicit_on_bands,
    .has_stability_limit = true,
};
