/* The levels of a band's multigrid: their arrays, who holds which rows, and running kernels on
 * them. Each level has every other row of the one before, and a row stays with its rank, so a rank
 * may have none of a coarse level. */
#ifndef HALOCLINE_LINEAR_HIERARCHY_H
#define HALOCLINE_LINEAR_HIERARCHY_H

#include "halo/exchange.h"
#include "problem/band.h"

/* The first level's WEST and SOUTH are the band's own. */
enum level_array {
    WEST_OF,
    SOUTH_OF,
    DIAGONAL_OF,
    LOWER_OF,
    PIVOT_OF,
    B_OF,
    Z_OF,
    CLOSURE_OF,
    LEVEL_ARRAYS
};

struct level {
    int64_t all_rows, first_row, rows; /* of the level; this rank's first, and how many it has */
    struct array array[LEVEL_ARRAYS];
    struct exchange *exchange; /* among the ranks that have rows */
};

#define MOST_LEVELS 32
#define HIERARCHY_SPARES 2

/* Borrows the device, and owns the rest. */
struct hierarchy {
    struct device *device;
    struct stream *stream;
    struct phase_clock *clock; /* may be NULL */
    int64_t nx;
    bool periodic; /* from south to north */
    int count;
    struct level levels[MOST_LEVELS];
    /* Arrays of the first level for the caller, which hold finite values. Only multigrid_prepare
     * needs the coarser levels' WEST and DIAGONAL, so it keeps them in these. */
    struct array spare[HIERARCHY_SPARES];
    const int *ranks;         /* as in struct tile */
    double *sums, *sums_view; /* mapped, and the kernels' view of it */
    double bytes_sent;
};

double hierarchy_bytes(const struct band *band);

/* These are collective. */
void hierarchy_open(struct hierarchy *hierarchy, struct device *device, const struct band *band,
                    int64_t all_rows, enum memory_kind memory, struct exchange_setup halo);
void hierarchy_change_halo(struct hierarchy *hierarchy, struct exchange_setup halo);
void hierarchy_close(struct hierarchy *hierarchy);

enum rows_taken { EVEN_ROWS, ODD_ROWS, ALL_ROWS };

/* A call with all that follows from the level filled in. */
struct rows hierarchy_call(const struct hierarchy *hierarchy, int level, enum row_job job,
                           enum rows_taken taken);
void hierarchy_launch(struct hierarchy *hierarchy, const struct rows *call);

/* Queues the filling of the ghost rows of an array of the level. One that is not among the
 * `changed` may be left as it is. */
void hierarchy_exchange_rows(struct hierarchy *hierarchy, int level, const struct array *array,
                             enum rows_taken changed);

static inline void hierarchy_exchange(struct hierarchy *hierarchy, int level,
                                      const struct array *array)
{
    hierarchy_exchange_rows(hierarchy, level, array, ALL_ROWS);
}

/* Until the stream is idle. The first level's exchange has all ranks, so it notices any death. */
static inline void hierarchy_wait(struct hierarchy *hierarchy)
{
    exchange_synchronize(hierarchy->levels[0].exchange, hierarchy->stream);
}

/* Collective. Waits for the stream, and adds up the rows' first sums exactly, each times its weight
 * unless that is NULL. */
double hierarchy_total(struct hierarchy *hierarchy, int level, const double *weights);

/* The same for both sums of the first level's rows, in one reduction. */
struct totals {
    double first, second;
};
struct totals hierarchy_totals(struct hierarchy *hierarchy);
/* For the first `count` of them. It waits only for the event. */
struct totals hierarchy_totals_after(struct hierarchy *hierarchy, struct event *event, int count);

#endif
