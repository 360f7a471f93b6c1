/* Steps of any length on a band, by TR-BDF2, and its steady state. All calls but the first two are
 * collective, need an idle device, and leave it idle. The bits do not depend on the ranks. */
#ifndef HALOCLINE_SOLVER_IMPLICIT_H
#define HALOCLINE_SOLVER_IMPLICIT_H

#include "grid/band.h"
#include "halo/exchange.h"

/* What a band with BAND_ALBEDO gets besides its source: (1 - albedo) sun + heat. */
struct radiation {
    /* For each of the band's rows at that time, times a cell's area. With BAND_SUN, `sun` is a
     * factor for that term. */
    void (*at)(const void *context, double seconds, double *sun, double *heat);
    const void *context;
    double ice_albedo, ice_below; /* -INFINITY for no ice */
};

struct implicit_setup {
    struct exchange_setup halo; /* its depth is ignored */
    enum memory_kind memory;
    int64_t rows;     /* of the whole grid, which the ranks share as tile_of does */
    double tolerance; /* a solve ends at this residual, relative to that of no change at all */
    struct radiation radiation;
};

struct iterations {
    int64_t solves, total, most;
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

/* One step from the time `seconds`. A `first` one is taken as two backward Euler steps, which leave
 * no ringing after a sharp start. False, on all ranks, if a solve does not converge. */
bool implicit_step(struct implicit *solver, double seconds, double dt, bool first,
                   struct error *error);

struct iterations implicit_iterations(const struct implicit *solver);

#endif
