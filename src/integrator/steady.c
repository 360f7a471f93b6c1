/* The steady state: backward Euler with an endless step. It must be unique, and does not depend on
 * the state before. */
#include "integrator/band_stepper.h"

static bool step(struct band_stepper *s, double seconds, double dt, bool first,
                 struct running_sum *sums, struct error *error)
{
    (void)dt, (void)first, (void)sums;
    struct device *device = s->cg.hierarchy.device;
    device->ops->clear(device, s->cg.hierarchy.stream, s->u.memory, (size_t)s->u.bytes);
    s->cg.rounding = (struct rounding){0};
    row_radiation_set_mean(&s->radiation, seconds, 0.0);
    return band_stepper_backward_euler(s, 0.0, 1.0, NULL, error);
}

const struct scheme scheme_steady = {
    .name = "steady",
    .ops = &band_ops,
    .solves = 1,
    .is_steady = true,
    .step = step,
};
