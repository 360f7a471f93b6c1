/* The arguments of the implicit solver's kernels, which work on whole rows of a band.
 *
 * Every pointer addresses cell (0, 0) of an array with the call's pitch and a ghost row on either
 * side. Rows wrap around: a wall is a conductance of 0. What a row comes to, its sums included,
 * depends on no other row of the call. */
#ifndef HALOCLINE_KERNELS_ROWS_H
#define HALOCLINE_KERNELS_ROWS_H

#include "core/box.h"

/* What a cycle needs of a level, in float32. Each row is half of a row of doubles, so the pitch is
 * twice the call's: z lies in the level's z, and the rest in its `lower` and `pivot`. */
struct single_arrays {
    float *south, *lower, *pivot, *b, *z;
};

/* A level of the multigrid. Its matrix A is that of the conductances, plus `diagonal`. */
struct level_arrays {
    double *west, *south, *diagonal;
    /* Each row's own part of A is (1 - L) D (1 - L)', where L holds `lower` one place to the west,
     * cyclically, and `pivot` is 1 / D. `closure` is 1 / (1 - the product of `lower`), by row. */
    double *lower, *pivot, *closure;
    double *b, *z; /* a cycle brings z near to the solution of A z = b */
    struct single_arrays single;
};

enum observable {
    OBSERVE_STATE,
    OBSERVE_ALBEDO,
    OBSERVE_INSOLATION,
    OBSERVE_NET_RADIATION,
    OBSERVE_BELOW, /* 1 where the state is below the switch's threshold, else 0 */
    OBSERVE_DEEP,  /* this and the rest are not for these kernels, but for those of fields.h */
    OBSERVE_FLUX_X,
    OBSERVE_FLUX_Y,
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
    /* Powers of two that keep float32 in its range: single.b is `narrowing` times b, and z is
     * `widening` times single.z. */
    double narrowing, widening;
};

/* What a total stands for. At the start it is the squared residual. */
enum cg_stage { CG_START, CG_RHO, CG_CURVATURE };

struct scalar_update {
    enum cg_stage stage;
    bool adds_rows; /* the total is the exact sum of the rows' first sums; else it is `total` */
    double total;
    double matrix_scale; /* the float32 matrix is so many times A */
    double *alpha;       /* gets a copy, for the host */
};

/* F is mass du/dt. b, z and A are those of `here`. Brackets hold what a job sums over each row. */
enum row_job {
    ROWS_COMBINE, /* out = alpha x + beta p */
    ROWS_BEGIN,   /* b = r - A x, with r = alpha F + beta mass x; a beta of 0 clears x [b b, r r] */
    ROWS_REFINE,  /* b = F(u + x / alpha) alpha - beta mass x, backward Euler's residual [b b] */
    ROWS_NOISE,   /* p = values from 0 to about 1 that are rough at every scale */
    ROWS_EULER,   /* x = alpha F / mass */
    ROWS_TURN,    /* x += alpha p; p = z + beta p, with the `scalars` */
    ROWS_DESCEND, /* b -= alpha z, likewise [b b] */
    ROWS_NARROW,  /* single.b from b, likewise */
    ROWS_APPLY,   /* z = A p [p z] */
    ROWS_MOVED,   /* [|out (x + alpha p)|, b] */
    ROWS_DOT,     /* [x p] */
    ROWS_GAINED,  /* [|mass x|, mass x] */
    ROWS_OBSERVE, /* z = the observable at u + alpha x; out += beta z, if there is an `out` [z] */
    ROWS_DIAGONAL,  /* diagonal = alpha mass + sink [west + south, diagonal] */
    ROWS_COUPLED,   /* [cells whose south and north faces are over alpha times their diagonal] */
    ROWS_STRONGEST, /* z = the largest conductance of the cell */
    /* x, p = west, south if over alpha z on both sides, else 0; b = diagonal + the other faces
     * [b, diagonal] */
    ROWS_CUT,
    /* The first rounds the factors of alpha A into z [cells that float32 cannot hold]. The second
     * moves them to their places, over the float64 ones, and adds `south`. */
    ROWS_ROUND_FACTORS,
    ROWS_PLACE_FACTORS,
    ROWS_COARSEN,       /* a `stage` of making `here` from `finer` */
    ROWS_FACTOR,        /* finds lower, pivot and closure */
    ROWS_RELAX,         /* solves the row's own part of A z = b [b z, if it `ends_cycle`] */
    ROWS_EXTREMES,      /* finds those of the row's segments */
    ROWS_SEGMENT_SUMS,  /* a segment's value = the sum of x */
    ROWS_SEGMENT_RAISE, /* z += its segment's value [b z] */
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

    bool single; /* the cycle's b and z are those in float32 */

    /* The host must have waited for the factors and conductances that ROWS_RELAX takes. */
    bool restricts;  /* first sets b to the finer level's residual */
    bool coupled;    /* takes the rows beside it as they are, and not as 0 */
    bool corrects;   /* adds the result to finer.z */
    bool ends_cycle; /* on the first level, this z is the last */

    double *sums; /* row j's are from ROW_SUMS * j on */
};

#endif
