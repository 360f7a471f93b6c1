/* A problem's state on a device, and the scheme that advances it. To add a scheme, write its file
 * and list it in integrator.c. Unless they say otherwise, the calls that take an integrator are
 * collective, need an idle device, and leave it idle. The bits do not depend on the ranks. */
#ifndef HALOCLINE_INTEGRATOR_INTEGRATOR_H
#define HALOCLINE_INTEGRATOR_INTEGRATOR_H

#include "device/memory_check.h"
#include "halo/exchange.h"
#include "integrator/polynomial.h"
#include "linear/cg.h"
#include "problem/assemble.h"
#include "update/updater.h"

/* How steps are taken. None of it changes their result. */
struct stepping {
    const struct halo_mode *mode;
    enum memory_kind memory;
    int64_t depth; /* steps between exchanges */
    bool reference, overlap;
    struct link link;
};

/* All borrowed. */
struct integrator_setup {
    const struct scheme *scheme;
    const struct problem *problem;
    const struct validation *validation;
    struct tile tile;
    struct stepping how;
    int64_t deepest;          /* the arrays allow halos this deep */
    double dt, start_seconds; /* the second is the radiation's time at step 0 */
    double tolerance;         /* time.tolerance, as docs/method.md has it for each scheme */
    double steps_in_span;     /* for which changing fields are held; 0 counts as 1 */
    bool gives_fluxes;        /* they will be observed */
};

/* The sum of an observable over steps, by the scheme's rule. */
struct running_sum {
    enum observable what;
    const struct array *cells; /* laid out by band_array; NULL if only the total is wanted */
    double total;              /* over the cells, weighted by area */
    struct running_sum *next;
};

struct integrator_statistics {
    struct iterations iterations; /* since the stepping was last changed */
    struct singular_cells singular;
    /* The first step measures the rest. This is the error that rounding left, if that is more than
     * the tolerance allows; else 0. */
    double rounding_error;
    double settling_rate; /* 1/s, of the total heat towards its equilibrium; 0 if none shows */
    bool single_cycle;    /* the multigrid is in float32 */
};

/* The first member of each kind of integrator. */
struct integrator {
    const struct scheme *scheme;
    struct integrator_setup setup;
    struct device *device;
    struct stream *stream;    /* for the caller's copies too */
    const uint8_t *in_use;    /* on the host, for the tile; NULL if all cells are */
    struct running_sum *sums; /* the caller's; every step is added, if the scheme keeps_sums */
    bool holds_fields;       /* the caller's; steps then leave them as they are, as timed ones do */
    struct updater *updater; /* NULL unless the problem changes, or fluxes are observed */

    /* A cell's C x area is gain_dt / gain. If gain_dt is 0, it is the gain itself. */
    const struct array *gain;
    double gain_dt;
    double *row_gain; /* on the host, twice for each row; NULL if the gain varies along rows */
};

enum step_parts { STEP_EXCHANGE = 1, STEP_KERNELS = 2, STEP_WHOLE = 3 };

struct footprint_bytes {
    double arrays; /* on the device */
    double edges;  /* that a rank sends in one round of all its exchanges */
};

/* Temporal blocking. */
struct blocking {
    int pass;      /* steps in one pass of a kernel */
    int64_t depth; /* of the halo that suits the tile */
};

/* What the schemes that keep the equation in the same arrays share. */
struct integrator_ops {
    bool whole_rows; /* each rank holds a band of whole rows, and halos have a depth of 1 */
    bool keeps_sums; /* and has `observe` */
    bool has_parts;  /* its exchanges and its kernels can be timed apart */

    /* These three need no device, and are not collective. `blocking` may be NULL. */
    const char *(*form)(const struct integrator_setup *);
    struct footprint_bytes (*footprint)(const struct integrator_setup *);
    struct blocking (*blocking)(const struct integrator_setup *, enum device_kind);

    /* `base` is copied into the new integrator. */
    struct integrator *(*create)(const struct integrator *base);
    void (*destroy)(struct integrator *);
    bool (*assemble)(struct integrator *, const struct assembly *, struct error *);
    /* Build the terms that change, from the fields of a span, or for the output of an instant. The
     * second may be NULL. */
    bool (*update)(struct integrator *, struct error *);
    void (*face_instant)(struct integrator *);
    const struct array *(*state)(const struct integrator *);
    bool (*advance)(struct integrator *, int64_t from_step, int64_t steps, struct error *);
    void (*change)(struct integrator *, struct stepping how);
    int64_t (*sweeps_left)(const struct integrator *);     /* may be NULL */
    void (*prepare)(struct integrator *, enum step_parts); /* may be NULL */
    double (*timed_steps)(struct integrator *, int64_t steps, enum step_parts,
                          struct phase_clock *);
    const struct array *(*observe)(struct integrator *, enum observable, double seconds,
                                   double *total);
    struct integrator_statistics (*statistics)(const struct integrator *); /* may be NULL */
};

struct band_stepper;

struct scheme {
    const char *name;
    const struct integrator_ops *ops;
    const struct scheme *with_radiation; /* replaces it for such a problem; may be NULL */
    bool has_stability_limit;
    int solves;     /* so many linear systems in a step, to the tolerance */
    bool is_steady; /* its one step takes no time */
    /* What decays at more than this rate times 1 / dt changes sign in a step. 0 if nothing does. */
    double overshooting_rate;

    /* For tile_ops: what a step is, or NULL if it is one sweep. Likewise for resolvent_step. The
     * caller frees it. */
    struct polynomial (*polynomial)(const struct integrator_setup *, double stability_limit);
    double most_limits; /* in such a step */

    /* For band_ops: one step from the time `seconds`. `first` marks a run's step 0. */
    bool (*step)(struct band_stepper *, double seconds, double dt, bool first, struct running_sum *,
                 struct error *);
};

extern const struct integrator_ops band_ops, tile_ops;
extern const struct scheme scheme_exponential, scheme_implicit, scheme_steady;

/* A `step` for a polynomial in 2 R - 1, where R is a backward Euler step of its `sweep_seconds`. It
 * takes a solve for each degree, however narrow the cells. Nothing may change, or be summed. */
bool resolvent_step(struct band_stepper *s, double seconds, double dt, bool first,
                    struct running_sum *sums, struct error *error);
#define RESOLVENT_ARRAYS 2

#define MOST_SCHEMES 16

/* The table's rows, and then NULL. */
const struct scheme *scheme_number(int index);

/* The state starts as zeros, and must be 0 where a cell is left out. The device outlives it. */
struct integrator *integrator_create(const struct integrator_setup *setup, struct device *device);
void integrator_destroy(struct integrator *integrator); /* takes NULL */

/* Builds the equation from the problem's sources: first, and again whenever they have changed.
 * `initial` is as in struct assembly. */
bool integrator_assemble(struct integrator *integrator, double *initial, struct error *error);

/* The same, where only the values of FIELD_SOURCE have changed. A solver keeps its set-up. */
bool integrator_assemble_source(struct integrator *integrator, struct error *error);

/* Not collective. It may be another array after each advance. */
static inline const struct array *integrator_state(const struct integrator *integrator)
{
    return integrator->scheme->ops->state(integrator);
}

/* False if a solve does not converge, or as integrator_begin_step. The state then means nothing. */
bool integrator_advance(struct integrator *integrator, int64_t from_step, int64_t steps,
                        struct error *error);

/* Brings what changes up to that step, which an advance does anyway. It changes neither the state
 * nor what a checkpoint needs. False if a field is no longer valid, or the step no longer stable.
 */
bool integrator_begin_step(struct integrator *integrator, int64_t step, struct error *error);
/* To be called when the state or its history has been replaced. Not collective. */
void integrator_forget_span(struct integrator *integrator);

/* NULL if it keeps no such array. Not collective. */
const struct array *integrator_history(const struct integrator *integrator, enum history which);
/* From its initial field, or else from the state. */
bool integrator_start_deep_layer(struct integrator *integrator, struct error *error);

/* All but the memory may differ, and the depth may be up to the setup's deepest. */
void integrator_change(struct integrator *integrator, struct stepping how);

/* Of the step under way; 1 if steps cannot be taken in parts. Not collective. */
static inline int64_t integrator_sweeps_left(const struct integrator *integrator)
{
    const struct integrator_ops *ops = integrator->scheme->ops;
    return ops->sweeps_left ? ops->sweeps_left(integrator) : 1;
}

/* Takes fewer sweeps than are left, which the next advance then need not take. The state stays as
 * it is, and may be read, but not written. */
static inline void integrator_work_ahead(struct integrator *integrator, int64_t sweeps)
{
    (void)integrator->scheme->ops->timed_steps(integrator, sweeps, STEP_WHOLE, NULL);
}

/* Does what the next timed steps would have to do only once. It may take a few steps itself. */
static inline void integrator_prepare(struct integrator *integrator, enum step_parts parts)
{
    if (integrator->scheme->ops->prepare)
        integrator->scheme->ops->prepare(integrator, parts);
}

/* Steps for a measurement, or a polynomial's sweeps, which are added to no sum and hold
 * all fields still. Unless both parts
 * are taken, the state means nothing afterwards. Returns the bytes that this rank sent. */
static inline double integrator_timed_steps(struct integrator *integrator, int64_t steps,
                                            enum step_parts parts, struct phase_clock *clock)
{
    return integrator->scheme->ops->timed_steps(integrator, steps, parts, clock);
}

/* Before an instant's fluxes or radiation are observed: evaluates what changes, at that step. */
void integrator_face_instant(struct integrator *integrator, int64_t step);
/* The observable at that step, until the next call. Those before OBSERVE_DEEP also give their sum,
 * weighted by area. */
const struct array *integrator_observe(struct integrator *integrator, enum observable what,
                                       int64_t step, double *total);

/* Not collective. */
struct integrator_statistics integrator_statistics(const struct integrator *integrator);

/* What a rank will allocate for it, and for that many more arrays over the tile. Not collective. */
struct memory_need integrator_memory(const struct integrator_setup *setup, enum device_kind device,
                                     int more_arrays);

#endif
