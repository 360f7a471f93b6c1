/* Clenshaw's recurrence, as in polynomial.h, with a solve in place of each sweep. */
#include "integrator/band_stepper.h"

#include <math.h>

#define LOOSEST_TOLERANCE 1e-3
#define LEAK_PER_TOLERANCE 1e-2 /* which keeps the mean to 1e-8 */

static bool take_term(struct band_stepper *s, double seconds, struct blend blend,
                      const double *base, double *before, struct error *error)
{
    struct cg *cg = &s->cg;
    hierarchy_exchange(&cg->hierarchy, 0, &s->u);
    if (!cg_solve(cg, 1.0 / seconds, 1.0, 0.0, error))
        return false;
    double *u = array_at(&s->u, 0, 0), *sum = array_at(&cg->p, 0, 0);
    cg_combine(cg, sum, blend.stepped, u, 2.0 * blend.stepped / cg->scale, array_at(&cg->x, 0, 0));
    cg_combine(cg, sum, 1.0, sum, 1.0 - blend.stepped - blend.base, before);
    cg_combine(cg, before, 1.0, u, 0.0, u);
    cg_combine(cg, u, 1.0, sum, blend.base, base);
    return true;
}

/* What an error in that term counts for in the result. The first terms count for very little. */
static double weight_of(const struct polynomial *polynomial, int64_t term)
{
    double weight = 2.0;
    for (int64_t k = polynomial->degree - 1; k >= term; k--)
        weight *= k == polynomial->degree - 1 ? polynomial->blends[k].stepped
                                              : 0.5 * polynomial->blends[k].stepped;
    return fabs(weight);
}

bool resolvent_step(struct band_stepper *s, double seconds, double dt, bool first,
                    struct running_sum *sums, struct error *error)
{
    (void)seconds, (void)dt, (void)first, (void)sums;
    const struct integrator_setup *setup = &s->integrator->setup;
    struct hierarchy *hierarchy = &s->cg.hierarchy;
    const double *u = array_at(&s->u, 0, 0);
    struct array held[RESOLVENT_ARRAYS] = {s->u, s->u};
    for (int k = 0; k < RESOLVENT_ARRAYS; k++) {
        array_allocate(&held[k], hierarchy->device, hierarchy->stream, setup->how.memory);
        cg_combine(&s->cg, array_at(&held[k], 0, 0), 1.0, u, 0.0, u);
    }
    struct polynomial polynomial =
        setup->scheme->polynomial(setup, setup->validation->stability_limit);
    bool ok = true;
    for (int64_t k = 0; ok && k < polynomial.degree; k++) {
        s->cg.tolerance =
            fmin(LOOSEST_TOLERANCE, setup->tolerance / fmin(1.0, weight_of(&polynomial, k)));
        s->cg.leak = LEAK_PER_TOLERANCE * s->cg.tolerance;
        ok = take_term(s, polynomial.sweep_seconds, polynomial.blends[k], array_at(&held[0], 0, 0),
                       array_at(&held[1], 0, 0), error);
    }
    polynomial_free(&polynomial);
    hierarchy_wait(hierarchy);
    for (int k = 0; k < RESOLVENT_ARRAYS; k++)
        array_release(&held[k], hierarchy->device);
    return ok;
}
