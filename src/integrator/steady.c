/* The steady state: backward Euler with an endless step. A linear one must be unique, and does not
 * depend on the state before. Where fields follow the state, that is the first guess of an
 * iteration, each of whose solves holds them at a guess. */
#include "integrator/anderson.h"
#include "integrator/band_stepper.h"

#define MOST_ITERATIONS 200
/* As in a solve: the least range, and the noise in the last digits, as shares of the state's size.
 */
#define FLAT 1e-5
#define NOISE (1e3 * DBL_EPSILON)

static bool solve(struct band_stepper *s, struct error *error)
{
    s->cg.rounding = (struct rounding){0};
    return band_stepper_backward_euler(s, 0.0, 1.0, NULL, error);
}

struct extremes {
    double range, size;
};

static struct extremes extremes_of(struct updater *updater, const struct array *array)
{
    struct field_call call = updater_call(updater, FIELDS_EXTREMES);
    call.state = reader_of(array);
    updater_launch_and_find(updater, &call, FINDING_OTHER);
    struct verdict verdict;
    struct error none; /* nothing has been evaluated since the last verdict */
    (void)verdict_reach(updater, 0.0, &verdict, &none);
    const double highest = verdict.worst[FINDING_OTHER];
    const double lowest = -verdict.size[FINDING_OTHER];
    return (struct extremes){highest - lowest, fmax(highest, -lowest)};
}

/* Leaves the way from the state to the guess in x, which a cell does not go if its fields would
 * be invalid there. Returns how far that is at most. */
static double aim_at_guess(struct band_stepper *s, const struct anderson *a)
{
    struct updater *updater = s->updater;
    cg_combine(&s->cg, array_at(&s->cg.x, 0, 0), 1.0, array_at(&a->guess, 0, 0), -1.0,
               array_at(&s->u, 0, 0));
    updater_copy(updater, &updater->history[HISTORY_START], &s->u);
    updater_copy(updater, &updater->history[HISTORY_TREND], &s->cg.x);
    updater->equation.ahead = 1.0;
    return extremes_of(updater, &s->cg.x).size;
}

static bool has_one_solution(const struct band_stepper *s, struct error *error)
{
    const struct singular_cells singular = s->cg.regions.singular;
    return singular.count == 0 ||
           error_set(error,
                     "the iteration has met a state that nothing holds, such as at %s; start from "
                     "another model.initial, or step in time",
                     grid_place_of(s->updater->setup.problem->grid, singular.first).chars);
}

static bool iterate(struct band_stepper *s, struct anderson *a, struct error *error)
{
    double move = aim_at_guess(s, a);
    for (int k = 0; k < MOST_ITERATIONS; k++) {
        span_evaluate(s->updater);
        if (!band_stepper_update(s, error) || !has_one_solution(s, error) || !solve(s, error))
            return false;
        anderson_take(a, &s->u);
        const struct extremes state = extremes_of(s->updater, &s->u);
        move = fmax(aim_at_guess(s, a), extremes_of(s->updater, &a->residual[0]).size);
        const double allowed = s->cg.tolerance * fmax(state.range, FLAT * state.size);
        if (move <= fmax(allowed, fmax(NOISE * state.size, s->cg.rounding.error)))
            return true;
    }
    return error_set(error,
                     "the steady state is not found: after %d iterations the state still moves by "
                     "%.2g. There may be none; start from a nearer model.initial, or step in time",
                     MOST_ITERATIONS, move);
}

static bool step(struct band_stepper *s, double seconds, double dt, bool first,
                 struct running_sum *sums, struct error *error)
{
    (void)dt, (void)first, (void)sums;
    struct device *device = s->cg.hierarchy.device;
    row_radiation_set_mean(&s->radiation, seconds, 0.0);
    if (!s->updater || !problem_follows_state(s->updater->setup.problem)) {
        device->ops->clear(device, s->cg.hierarchy.stream, s->u.memory, (size_t)s->u.bytes);
        return solve(s, error);
    }
    struct anderson anderson;
    anderson_open(&anderson, &s->cg, &s->u);
    const bool ok = iterate(s, &anderson, error);
    anderson_close(&anderson);
    return ok;
}

const struct scheme scheme_steady = {
    .name = "steady",
    .ops = &band_ops,
    .solves = 1,
    .is_steady = true,
    .step = step,
};
