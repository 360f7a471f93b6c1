/* All that can be decided about a case before anything is allocated or written. */
#ifndef HALOCLINE_CASE_PLAN_H
#define HALOCLINE_CASE_PLAN_H

#include "case/model.h"
#include "integrator/tune.h"

#define IMPLICIT_STEPS_IN_A_RUN 100.0 /* with time.step = auto */

/* All borrowed. */
struct case_request {
    const struct context *context;
    const char *path;             /* may be NULL */
    const char *const *overrides; /* "section.key=value", NULL-terminated */
    struct case_inputs inputs;
    bool open_ended; /* the caller decides how far to go, so time.end is not required */
    enum device_kind default_device; /* for a case that leaves it to `auto` */
    struct device **kept_device; /* where a device of that kind is kept between plans, or NULL */
};

/* Owns all that it points to. It points into itself, so it must not be moved. */
struct plan {
    const struct context *context; /* borrowed */
    struct case_request request;   /* what it points to need only last until plan_make returns */
    struct settings settings;
    struct model model;
    struct validation validation;

    int64_t ranks;
    bool elsewhere;        /* planned for another machine: what this one lacks is only a notice */
    struct device *device; /* NULL if it is only to be had elsewhere */
    bool borrows_device;
    enum device_kind device_kind;
    int64_t gpus;            /* distinct cards under this launch's ranks */
    struct error why_no_gpu; /* empty unless auto took the cpu */

    struct tile tile; /* this rank's; the largest if planned for elsewhere */
    int *tile_ranks;  /* the rank at each place; NULL if planned for elsewhere */
    struct stepping stepping;
    struct depths auto_depths; /* among which parallel.halo = auto chooses */
    bool tuned;                /* it has chosen */
    int64_t deepest;           /* the arrays will allow halos this deep */
    int spare_host_tiles;      /* that the caller will allocate; set before plan_make */
    bool caller_warns;         /* of idle cards and the like; set before plan_make */
    /* A checkpoint may still give step 0 another date; set before plan_make. Fields that follow
     * the date are then validated again once it is known. */
    bool date_is_open;
    struct memory_need memory;

    double dt;            /* 0 for the steady scheme, which has one step */
    double start_seconds; /* from the start of time.start_year to step 0, in model years */
    int64_t steps;
    int64_t sweeps; /* in each step of a polynomial; else 0 */
};

/* These are collective, and called in this order. Call plan_free whether or not they succeed. */
bool plan_read_case(struct plan *plan, const struct case_request *request, struct error *error);
/* `ranks` is 0 for this launch, or the number on another machine. */
bool plan_make(struct plan *plan, int64_t ranks, struct error *error);
/* The first part of plan_time. */
bool plan_set_date(struct plan *plan, double start_seconds, struct error *error);
/* `kept_dt` is the step of the run that is continued, or 0. */
bool plan_time(struct plan *plan, double kept_dt, double start_seconds, struct error *error);
void plan_free(struct plan *plan);

static inline double plan_seconds(const struct plan *plan, int64_t step)
{
    return plan->start_seconds + (double)step * plan->dt;
}

/* The model year at that step, with its fraction. */
static inline double plan_year(const struct plan *plan, int64_t step)
{
    return (double)plan->settings.start_year + plan_seconds(plan, step) / YEAR_SECONDS;
}

/* Of time.update_every; at least 1. */
double plan_steps_in_span(const struct plan *plan);

/* It borrows from the plan. */
struct integrator_setup plan_integrator(const struct plan *plan);

static inline const char *plan_form(const struct plan *plan)
{
    const struct integrator_setup setup = plan_integrator(plan);
    return plan->settings.scheme->ops->form(&setup);
}

/* Steps in one pass of the kernel. */
int plan_pass(const struct plan *plan);

/* Whether the forcing is known from step 0 up to that one. */
bool plan_is_forced_until(const struct plan *plan, int64_t step, struct error *error);

/* How many more arrays over the tile the output takes. */
struct output_arrays {
    int sums;    /* on the device, and in a checkpoint */
    int fields;  /* on the host, and in a snapshot */
    int history; /* in a checkpoint, at most */
};
struct output_arrays plan_output_arrays(const struct plan *plan);

/* The depth nearest to `wanted` that the tiles allow, with a notice about `key` if it is less. */
int64_t plan_fit_depth(const struct plan *plan, int64_t wanted, const char *key);
/* Makes that the run's way of stepping, and puts it into the resolved settings. */
void plan_adopt(struct plan *plan, struct stepping how);

/* The coordinates of the cell that limits the step. */
struct label plan_limiting_place(const struct plan *plan);

#endif
