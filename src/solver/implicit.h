/* Steps of any length on a band, by TR-BDF2, and its steady state. All calls but the first two are
 * collective, need an idle device, and leave it idle. The bits do not depend on the ranks. */
#ifndef HALOCLINE_SOLVER_IMPLICIT_H
#define HALOCLINE_SOLVER_IMPLICIT_H

#include "grid/band.h"
#include "halo/exchange.h"

/* What a band with BAND_ALBEDO gets besides its source: (1 - albedo) sun + heat. */
struct radiation {
    /* Gives `sun` for each of the band's rows at that time, and returns `heat`; in W/m2. With
     * BAND_SUN, `sun` is a factor for that term. */
    double (*at)(const void *context, double seconds, double *sun);
    const void *context;
    bool ice_feedback;
    double ice_albedo, ice_below;
};

struct implicit_setup {
    struct exchange_setup halo; /* its depth is ignored */
    enum memory_kind memory;
    int64_t rows;     /* of the whole grid, which the ranks share as tile_of does */
    double tolerance; /* a solve ends at this residual, relative to that of no change at all */
    const double
        *areas; /* of a cell of each row; borrowed, and only needed to observe or radiate */
    struct radiation radiation;
};

struct iterations {
    int64_t solves, total, most;
};

/* Of an observable over steps, by the trapezoidal rule. */
struct running_sum {
    enum observable what;
    const struct array *cells; /* laid out by band_array; NULL if only the total is wanted */
    double total;              /* over the cells, weighted by area */
    struct running_sum *next;
};

struct implicit;

/* The most that it allocates on the device, the band's own terms aside. */
double implicit_bytes(const struct band *band);
/* The state, which starts as zeros. It must be 0 where a cell is left out. */
const struct array *implicit_state(const struct implicit *solver);

/* The device and the band, which is allocated, must outlive the solver. */
struct implicit *implicit_create(struct device *device, const struct band *band,
                                 struct implicit_setup setup);
void implicit_destroy(struct implicit *solver);

/* To be called when the band's terms have been filled, or changed. */
void implicit_prepare(struct implicit *solver);

/* One step from the time `seconds`. A `first` one is taken as six backward Euler steps, which
 * leave no ringing after a sharp start. False, on all ranks, if a solve does not converge. */
bool implicit_step(struct implicit *solver, double seconds, double dt, bool first,
                   struct error *error);

/* The same, and adds the step to a list of sums. */
bool implicit_step_summing(struct implicit *solver, double seconds, double dt, bool first,
                           struct running_sum *sums, struct error *error);
/* Forward Euler, for the explicit scheme of a model that only bands have. */
void implicit_step_forward(struct implicit *solver, double seconds, double dt,
                           struct running_sum *sums);
/* Moves the state to the steady one, which must be unique; see anchors.h. */
bool implicit_steady(struct implicit *solver, double seconds, struct error *error);

/* The observable now, until the next call; and its sum, weighted by area. */
const struct array *implicit_observe(struct implicit *solver, enum observable what, double seconds,
                                     double *total);

/* Since the halo was last changed. */
struct iterations implicit_iterations(const struct implicit *solver);
void implicit_change_halo(struct implicit *solver, struct exchange_setup halo);
/* Times the phases on that clock from now on. Returns the bytes that this rank has sent so far. */
double implicit_watch(struct implicit *solver, struct phase_clock *clock);

/* Collective. After a solve that failed by overflow, the global index of the cell where the state
 * changes fastest; after any other failure, -1. */
int64_t implicit_overflow_cell(struct implicit *solver);

#endif
