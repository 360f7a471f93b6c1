/* The arguments of the implicit solver's kernels, which work on whole rows of a band.
 *
 * Every pointer addresses cell (0, 0) of an array with the call's pitch and a ghost row on either
 * side. Rows wrap around: a wall is a conductance of 0. What a row comes to, its sums included,
 * depends on no other row of the call. */
#ifndef HALOCLINE_KERNELS_ROWS_H
#define HALOCLINE_KERNELS_ROWS_H

#include "base/box.h"

/* A level of the multigrid. Its matrix A has the conductances, and `store` more on its diagonal. */
struct level {
    double *west, *south, *store;
    /* Each row's own part of A is (1 - L) D (1 - L)', where L holds `lower` one place to the west,
     * cyclically, and `pivot` is 1 / D. `closure` is 1 / (1 - the product of `lower`), by row. */
    double *lower, *pivot, *closure;
    double *b, *z; /* a cycle brings z near to the solution of A z = b */
};

enum observable {
    OBSERVE_STATE,
    OBSERVE_ALBEDO,
    OBSERVE_INSOLATION,
    OBSERVE_NET_RADIATION,
    OBSERVE_ICE, /* 1 or 0 */
    OBSERVABLES
};

struct sky_row {
    double area, sun, heat;
};

/* The terms of grid/band.h, and the state. */
struct physics {
    const double *u, *mass, *sink, *source;
    const double *albedo, *sun; /* NULL if there are none */
    const double *radiative_sink, *radiative_source;
    const struct sky_row *sky; /* by row */
    bool ice_feedback;
    double ice_albedo, ice_below;
};

/* F is mass du/dt. b, z and A are those of `here`. */
enum row_job {
    ROWS_COMBINE, /* out = alpha x + beta p */
    ROWS_BEGIN,   /* z = alpha F + beta mass x; b = z - A x. With a beta of 0, x is cleared. */
    ROWS_EULER,   /* x = alpha F / mass */
    ROWS_TURN,    /* x += alpha p; p = z + beta p */
    ROWS_APPLY,   /* z = A p */
    ROWS_MOVED,   /* z = |out (x + alpha p)| */
    ROWS_OBSERVE, /* z = the observable at u + alpha x; out += beta z, if there is an `out` */
    ROWS_COUPLED, /* z = 1 where the rows are tied too closely to be solved one by one; else 0 */
    ROWS_COARSEN, /* a `stage` of making `here` from `finer` */
    ROWS_FACTOR,  /* finds lower, pivot and closure */
    ROWS_RELAX,   /* solves the row's own part of A z = b */
};

/* In these the odd rows of finer.z hold their response to one thing, and the even rows 0. */
enum coarsening { RESPONSE_TO_SOUTH, RESPONSE_TO_NORTH, RESPONSE_TO_STORE };

#define ROW_SUMS 2

struct rows {
    enum row_job job;
    int64_t nx, pitch;
    int64_t first, count, stride;

    struct level here, finer;
    int64_t finer_first; /* row j here is row finer_first + 2 j of the finer level */
    struct physics physics;
    double *out, *x, *p;
    double alpha, beta;
    enum observable observable;

    enum coarsening stage;
    int64_t uncut_row; /* whose south face has no odd row behind it; or -1 */
    bool only_row;     /* the level has one row, so no faces between rows */

    bool restricts; /* first sets b to the finer level's residual */
    bool coupled;   /* takes the rows beside it as they are, and not as 0 */
    bool corrects;  /* adds the result to finer.z */

    /* Afterwards sums[ROW_SUMS * j + k] is the sum over row j of dot[k][0] times dot[k][1], for
     * each k whose first is given. A second that is NULL counts as 1. */
    const double *dot[ROW_SUMS][2];
    double *sums;
};

#endif
