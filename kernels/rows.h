/* The arguments of the implicit solver's kernels, which work on whole rows of a band.
 *
 * Every pointer addresses cell (0, 0) of an array with the call's pitch and a ghost row on either
 * side. Rows wrap around: a wall is a conductance of 0. What a row comes to, its sums included,
 * depends on no other row of the call. */
#ifndef HALOCLINE_KERNELS_ROWS_H
#define HALOCLINE_KERNELS_ROWS_H

#include "core/box.h"

/* A level of the multigrid. Its matrix A is that of the conductances, plus `diagonal`. */
struct level_arrays {
    double *west, *south, *diagonal;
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
    OBSERVE_BELOW, /* 1 where the state is below the switch's threshold, else 0 */
    OBSERVABLES
};

struct radiation_row {
    double area, sun, heat;
};

/* If it is on, cells whose state is below the threshold have this albedo and not their own. */
struct albedo_switch {
    bool on;
    double threshold, albedo;
};

/* The terms of problem/band.h, and the state. */
struct physics {
    const double *u, *mass, *sink, *source;
    const double *albedo, *sun; /* NULL if there are none */
    const double *radiative_sink, *radiative_source;
    const struct radiation_row *radiation; /* by row */
    struct albedo_switch below;
};

/* With x' = x + alpha p, the most of |alpha p|, of |x'|, and of u + beta x' and its negative. */
enum extreme { LARGEST_MOVE, LARGEST_CHANGE, HIGHEST_STATE, LOWEST_STATE_NEGATED, EXTREMES };

struct segment {
    int64_t begin, end; /* columns */
};

/* Parts of rows. Row j has those from of_row[j] up to of_row[j + 1]. */
struct segments {
    int64_t *of_row;
    struct segment *each;
    double *values; /* EXTREMES for each in ROWS_EXTREMES, and else one; of its cells in use */
};

/* Those of conjugate gradients. x lags by one move of alpha p, which ROWS_TURN adds in passing. */
struct cg_scalars {
    double alpha, beta, rho;
};

/* What a total stands for. The start needs none. */
enum cg_stage { CG_START, CG_RHO, CG_CURVATURE };

struct scalar_update {
    enum cg_stage stage;
    bool adds_rows; /* the total is the exact sum of the rows' first sums; else it is `total` */
    double total;
    double *alpha; /* gets a copy, for the host */
};

/* F is mass du/dt. b, z and A are those of `here`. */
enum row_job {
    ROWS_COMBINE,   /* out = alpha x + beta p */
    ROWS_BEGIN,     /* z = alpha F + beta mass x; b = z - A x. With a beta of 0, x is cleared. */
    ROWS_REFINE,    /* b = F(u + x / alpha) alpha - beta mass x, the residual of backward Euler */
    ROWS_NOISE,     /* p = values from 0 to about 1 that are rough at every scale */
    ROWS_EULER,     /* x = alpha F / mass */
    ROWS_TURN,      /* x += alpha p; p = z + beta p, with the `scalars` */
    ROWS_DESCEND,   /* b -= alpha z, likewise */
    ROWS_APPLY,     /* z = A p */
    ROWS_MOVED,     /* z = |out (x + alpha p)| */
    ROWS_OBSERVE,   /* z = the observable at u + alpha x; out += beta z, if there is an `out` */
    ROWS_COUPLED,   /* z = 1 where the rows are tied too closely to be solved one by one; else 0 */
    ROWS_STRONGEST, /* z = the largest conductance of the cell */
    ROWS_CUT, /* x, p = west, south if over alpha z on both sides, else 0; b = diagonal + the rest
               */
    ROWS_COARSEN,       /* a `stage` of making `here` from `finer` */
    ROWS_FACTOR,        /* finds lower, pivot and closure */
    ROWS_RELAX,         /* solves the row's own part of A z = b */
    ROWS_EXTREMES,      /* finds those of the row's segments */
    ROWS_SEGMENT_SUMS,  /* a segment's value = the sum of x */
    ROWS_SEGMENT_RAISE, /* z += its segment's value */
    ROWS_SCALARS,       /* makes the `update` of the scalars, once for all rows */
};

/* In these the odd rows of finer.z hold their response to one thing, and the even rows 0. */
enum coarsening { RESPONSE_TO_SOUTH, RESPONSE_TO_NORTH, RESPONSE_TO_DIAGONAL };

#define ROW_SUMS 2

struct rows {
    enum row_job job;
    int64_t nx, pitch;
    int64_t first, count, stride;

    struct level_arrays here, finer;
    int64_t finer_first; /* row j here is row finer_first + 2 j of the finer level */
    struct physics physics;
    double *out, *x, *p;
    double alpha, beta;
    struct cg_scalars *scalars;
    struct scalar_update update;
    enum observable observable;
    struct segments segments;
    int64_t first_row; /* of the band, in the whole grid */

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
