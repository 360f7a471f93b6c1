/* Every solve is for the change of the state, not the state itself. So the tolerance means the same
 * in kelvin as in degrees Celsius, and a small change is not lost in it. */
#include "solver/implicit.h"

#include "base/world.h"
#include "solver/gradients.h"

#include <math.h>
#include <stdlib.h>

/* The trapezoidal stage's share of a step. With this one, both stages have the same matrix. */
#define GAMMA (2.0 - M_SQRT2)

/* With up to four, a spike still has a dimple at its peak after the next step. */
#define FIRST_STEP_PARTS 6

struct implicit {
    struct gradients g;
    const struct band *band;
    struct implicit_setup setup;
    struct array u;
    struct physics physics;
    struct sky_row *sky, *sky_on_device; /* NULL without radiation */
    double *sun;                         /* for each row, on its way there */
};

static struct array array_like(const struct band *band)
{
    return band_array(box_width(band->tile.cells), box_height(band->tile.cells));
}

double implicit_bytes(const struct band *band)
{
    return array_like(band).bytes + ladder_bytes(band);
}

const struct array *implicit_state(const struct implicit *s)
{
    return &s->u;
}

struct iterations implicit_iterations(const struct implicit *s)
{
    return s->g.iterations;
}

static struct physics physics_of(const struct implicit *s)
{
    const double *term[BAND_TERMS];
    for (int k = 0; k < BAND_TERMS; k++)
        term[k] = array_at(&s->band->term[k], 0, 0);
    const bool apart = term[BAND_RADIATIVE_SINK] != NULL;
    return (struct physics){.u = array_at(&s->u, 0, 0),
                            .mass = term[BAND_MASS],
                            .sink = term[BAND_SINK],
                            .source = term[BAND_SOURCE],
                            .albedo = term[BAND_ALBEDO],
                            .sun = term[BAND_SUN],
                            .radiative_sink = term[apart ? BAND_RADIATIVE_SINK : BAND_SINK],
                            .radiative_source = term[apart ? BAND_RADIATIVE_SOURCE : BAND_SOURCE],
                            .ice_feedback = s->setup.radiation.ice_feedback,
                            .ice_albedo = s->setup.radiation.ice_albedo,
                            .ice_below = s->setup.radiation.ice_below};
}

struct implicit *implicit_create(struct device *device, const struct band *band,
                                 struct implicit_setup setup)
{
    struct implicit *s = allocate(1, sizeof *s);
    s->band = band;
    s->setup = setup;
    s->g.tolerance = setup.tolerance;
    ladder_open(&s->g.ladder, device, band, &setup);
    s->g.x = s->g.ladder.spare[0];
    s->g.p = s->g.ladder.spare[1];
    s->u = array_like(band);
    array_allocate(&s->u, device, s->g.ladder.stream, setup.memory);
    s->physics = physics_of(s);
    if (s->physics.albedo) {
        const size_t rows = (size_t)box_height(band->tile.cells);
        s->sun = allocate(rows, sizeof(double));
        s->sky = device->ops->allocate(device, MEMORY_PINNED, rows * sizeof *s->sky);
        s->sky_on_device = device->ops->allocate(device, MEMORY_DEVICE, rows * sizeof *s->sky);
        s->physics.sky = s->sky_on_device;
    }
    device->ops->synchronize(device);
    return s;
}

void implicit_destroy(struct implicit *s)
{
    struct device *device = s->g.ladder.device;
    array_release(&s->u, device);
    if (s->sky) {
        device->ops->release(device, MEMORY_PINNED, s->sky);
        device->ops->release(device, MEMORY_DEVICE, s->sky_on_device);
    }
    free(s->sun);
    ladder_close(&s->g.ladder);
    free(s);
}

static bool settle(struct implicit *s, bool outcome)
{
    s->g.ladder.device->ops->synchronize(s->g.ladder.device);
    return outcome;
}

void implicit_prepare(struct implicit *s)
{
    s->g.shift = NAN;
    ladder_exchange(&s->g.ladder, 0, &s->band->term[BAND_SOUTH]);
    settle(s, true);
}

void implicit_change_halo(struct implicit *s, struct exchange_setup halo)
{
    ladder_change_halo(&s->g.ladder, halo);
    s->g.iterations = (struct iterations){0};
}

double implicit_watch(struct implicit *s, struct phase_clock *clock)
{
    s->g.ladder.clock = clock;
    return s->g.ladder.bytes_sent;
}

/* The mean of the radiation at two times. */
static void set_sky(struct implicit *s, double from, double to)
{
    if (!s->sky)
        return;
    const struct radiation *radiation = &s->setup.radiation;
    const int64_t rows = box_height(s->band->tile.cells);
    settle(s, true); /* no copy may still be reading it */
    double heat = radiation->at(radiation->context, from, s->sun);
    for (int64_t j = 0; j < rows; j++)
        s->sky[j] = (struct sky_row){s->setup.areas[j], s->sun[j], heat};
    if (to != from) {
        heat = 0.5 * (heat + radiation->at(radiation->context, to, s->sun));
        for (int64_t j = 0; j < rows; j++)
            s->sky[j] = (struct sky_row){s->sky[j].area, 0.5 * (s->sky[j].sun + s->sun[j]), heat};
    }
    struct device *device = s->g.ladder.device;
    device->ops->copy(device, s->g.ladder.stream,
                      copy_of(s->sky_on_device, s->sky, (size_t)rows * sizeof *s->sky));
}

/* At the state plus `ahead` times x. Returns the sum over the cells, weighted by area. */
static double observe(struct implicit *s, enum observable what, double ahead,
                      const struct array *sum, double weight)
{
    struct rows call = gradients_call(&s->g, ROWS_OBSERVE, ahead, weight);
    call.physics = s->physics;
    call.observable = what;
    call.out = sum ? array_at(sum, 0, 0) : NULL;
    call.dot[0][0] = call.here.z;
    ladder_launch(&s->g.ladder, &call);
    return ladder_total(&s->g.ladder, 0, 0, s->setup.areas);
}

const struct array *implicit_observe(struct implicit *s, enum observable what, double seconds,
                                     double *total)
{
    set_sky(s, seconds, seconds);
    *total = observe(s, what, 0.0, NULL, 0.0);
    settle(s, true);
    return &s->g.ladder.rung[0].array[Z_OF];
}

struct stretch {
    double from, to; /* seconds */
    double share;    /* of a step */
};

/* Adds `factor` times x to the state. The sums take the middle of that change. */
static void commit(struct implicit *s, double factor, struct stretch stretch,
                   struct running_sum *sums)
{
    if (sums)
        set_sky(s, stretch.from, stretch.to);
    for (struct running_sum *sum = sums; sum; sum = sum->next)
        sum->total +=
            stretch.share * observe(s, sum->what, 0.5 * factor, sum->cells, stretch.share);
    double *u = array_at(&s->u, 0, 0);
    gradients_combine(&s->g, u, 1.0, u, factor, array_at(&s->g.x, 0, 0), false);
}

static bool backward_euler(struct implicit *s, double shift, struct stretch stretch,
                           struct running_sum *sums, struct error *error)
{
    set_sky(s, stretch.to, stretch.to);
    ladder_exchange(&s->g.ladder, 0, &s->u);
    if (!gradients_solve(&s->g, &s->physics, shift, 1.0, 0.0, error))
        return false;
    commit(s, 1.0 / s->g.scale, stretch, sums);
    return true;
}

/* The second stage solves for GAMMA times the whole change, which the first stage's is close to. */
static bool tr_bdf2(struct implicit *s, double seconds, double dt, struct running_sum *sums,
                    struct error *error)
{
    const double shift = 2.0 / (GAMMA * dt);
    set_sky(s, seconds, seconds + GAMMA * dt);
    ladder_exchange(&s->g.ladder, 0, &s->u);
    if (!gradients_solve(&s->g, &s->physics, shift, 2.0, 0.0, error))
        return false;
    set_sky(s, seconds + dt, seconds + dt);
    if (!gradients_solve(&s->g, &s->physics, shift, GAMMA, shift / (2.0 - GAMMA), error))
        return false;
    commit(s, 1.0 / (GAMMA * s->g.scale), (struct stretch){seconds, seconds + dt, 1.0}, sums);
    return true;
}

bool implicit_step_summing(struct implicit *s, double seconds, double dt, bool first,
                           struct running_sum *sums, struct error *error)
{
    if (!first)
        return settle(s, tr_bdf2(s, seconds, dt, sums, error));
    const double share = 1.0 / FIRST_STEP_PARTS;
    bool ok = true;
    for (int k = 0; ok && k < FIRST_STEP_PARTS; k++) {
        const struct stretch part = {seconds + k * share * dt, seconds + (k + 1) * share * dt,
                                     share};
        ok = backward_euler(s, FIRST_STEP_PARTS / dt, part, sums, error);
    }
    return settle(s, ok);
}

bool implicit_step(struct implicit *s, double seconds, double dt, bool first, struct error *error)
{
    return implicit_step_summing(s, seconds, dt, first, NULL, error);
}

void implicit_step_forward(struct implicit *s, double seconds, double dt, struct running_sum *sums)
{
    set_sky(s, seconds, seconds);
    ladder_exchange(&s->g.ladder, 0, &s->u);
    struct rows call = gradients_call(&s->g, ROWS_EULER, dt, 0.0);
    call.physics = s->physics;
    ladder_launch(&s->g.ladder, &call);
    commit(s, 1.0, (struct stretch){seconds, seconds + dt, 1.0}, sums);
    settle(s, true);
}

/* An overflow spreads through all of a solve's arrays, so its source is sought in du/dt. */
int64_t implicit_overflow_cell(struct implicit *s)
{
    if (!s->g.overflowed)
        return -1;
    struct ladder *ladder = &s->g.ladder;
    struct rows call = gradients_call(&s->g, ROWS_EULER, 1.0, 0.0);
    call.physics = s->physics;
    ladder_launch(ladder, &call);
    settle(s, true);
    double *row = allocate((size_t)ladder->nx, sizeof(double));
    double fastest = -1.0;
    int64_t cell = 0;
    for (int64_t j = 0; j < ladder->rung[0].rows; j++) {
        array_download(&s->g.x, ladder->device, ladder->stream,
                       (struct box){0, ladder->nx, j, j + 1}, row);
        for (int64_t i = 0; i < ladder->nx; i++) {
            const double rate = isnan(row[i]) ? INFINITY : fabs(row[i]);
            cell = rate > fastest ? (ladder->rung[0].first_row + j) * ladder->nx + i : cell;
            fastest = fmax(fastest, rate);
        }
    }
    free(row);
    return world_min_integer(fastest == world_max(fastest) ? cell : INT64_MAX);
}

bool implicit_steady(struct implicit *s, double seconds, struct error *error)
{
    return settle(s, backward_euler(s, 0.0, (struct stretch){seconds, seconds, 1.0}, NULL, error));
}
