/* All that can be decided about a case before anything is allocated or written. */
#ifndef HALOCLINE_RUN_PLAN_H
#define HALOCLINE_RUN_PLAN_H

#include "grid/band.h"
#include "model/survey.h"
#include "solver/explicit.h"

#define MOST_AUTO_DEPTHS 3

/* Ascending. */
struct depths {
    int count;
    int64_t each[MOST_AUTO_DEPTHS];
};

/* Owns all that it points to. It points into itself, so it must not be moved. */
struct plan {
    struct settings settings;
    struct model model;
    struct survey survey;

    int64_t ranks;
    bool elsewhere;        /* planned for another machine: what this one lacks is only a notice */
    struct device *device; /* NULL if it is only to be had elsewhere */
    enum device_kind device_kind;
    int64_t gpus;            /* distinct cards under this launch's ranks */
    struct error why_no_gpu; /* empty unless auto took the cpu */

    struct tile tile; /* this rank's; the largest if planned for elsewhere */
    struct stepping stepping;
    struct depths auto_depths; /* among which parallel.halo = auto chooses */
    bool tuned;                /* it has chosen */
    int64_t deepest;           /* the most that `op` allows */
    struct tile_operator op;   /* laid out, not allocated */
    struct band band;          /* in its place, if settings_in_bands */
    int spare_host_tiles;      /* that the caller will allocate; set before plan_make */
    double device_bytes, host_bytes;

    double dt;            /* 0 for the steady scheme, which has one step */
    double start_seconds; /* from the start of time.start_year to step 0 */
    int64_t steps;
};

/* These are collective, and called in this order. Call plan_free whether or not they succeed. */
bool plan_read_case(struct plan *plan, const char *path, const char *const *overrides,
                    struct error *error);
/* `ranks` is 0 for this launch, or the number on another machine. */
bool plan_make(struct plan *plan, int64_t ranks, struct error *error);
/* `kept_dt` is the step of the run that is continued, or 0. */
bool plan_time(struct plan *plan, double kept_dt, double start_seconds, struct error *error);
void plan_free(struct plan *plan);

static inline double plan_seconds(const struct plan *plan, int64_t step)
{
    return plan->start_seconds + (double)step * plan->dt;
}

static inline const char *plan_form(const struct plan *plan)
{
    return settings_in_bands(&plan->settings) ? "bands"
                                              : stencil_form_names[plan->survey.kind.form];
}

/* The depth nearest to `wanted` that the tiles allow, with a notice about `key` if it is less. */
int64_t plan_fit_depth(const struct plan *plan, int64_t wanted, const char *key);
/* Lays out the operator anew. */
void plan_lay_out(struct plan *plan, int64_t deepest);
/* Makes that the run's way of stepping, and puts it into the resolved settings. */
void plan_adopt(struct plan *plan, struct stepping how);

/* The coordinates of the cell that limits the step. */
struct label plan_limiting_place(const struct plan *plan);

#endif
