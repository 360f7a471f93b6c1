/* The levels of a band's multigrid: their arrays, who holds which rows, and running kernels on
 * them. Each level has every other row of the one before, and a row stays with its rank, so a rank
 * may have none of a coarse level. Private to this folder. */
#ifndef HALOCLINE_SOLVER_LADDER_H
#define HALOCLINE_SOLVER_LADDER_H

#include "solver/implicit.h"

/* The first level's WEST and SOUTH are the band's own. */
enum rung_array {
    WEST_OF,
    SOUTH_OF,
    STORE_OF,
    LOWER_OF,
    PIVOT_OF,
    B_OF,
    Z_OF,
    CLOSURE_OF,
    RUNG_ARRAYS
};

struct rung {
    int64_t all_rows, first_row, rows; /* of the level; this rank's first, and how many it has */
    struct array array[RUNG_ARRAYS];
    struct tile tile;          /* among the ranks that have rows */
    struct exchange *exchange; /* may be NULL */
};

#define MOST_RUNGS 32
#define LADDER_SPARES 2

/* Borrows the device, and owns the rest. */
struct ladder {
    struct device *device;
    struct stream *stream;
    struct exchange_setup halo;
    struct phase_clock *clock; /* may be NULL */
    int64_t nx;
    bool periodic; /* from south to north */
    int count;
    struct rung rung[MOST_RUNGS];
    /* Arrays of the first level for the caller, which hold finite values. Only multigrid_prepare
     * needs the coarser levels' WEST and STORE, so it keeps them in these. */
    struct array spare[LADDER_SPARES];
    double *sums, *sums_view; /* mapped, and the kernels' view of it */
    double bytes_sent;
};

double ladder_bytes(const struct band *band);

/* These are collective. */
void ladder_open(struct ladder *ladder, struct device *device, const struct band *band,
                 const struct implicit_setup *setup);
void ladder_change_halo(struct ladder *ladder, struct exchange_setup halo);
void ladder_close(struct ladder *ladder);

enum rows_taken { EVEN_ROWS, ODD_ROWS, ALL_ROWS };

/* A call with all that follows from the level filled in. */
struct rows ladder_call(const struct ladder *ladder, int level, enum row_job job,
                        enum rows_taken taken);
void ladder_launch(struct ladder *ladder, const struct rows *call);

/* Queues the filling of the ghost rows of an array of the level. */
void ladder_exchange(struct ladder *ladder, int level, const struct array *array);

/* Collective. Waits for the stream, and adds up the rows' k-th sums exactly, each times its weight
 * unless that is NULL. */
double ladder_total(struct ladder *ladder, int level, int k, const double *weights);

#endif
