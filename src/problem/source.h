/* Where the values of a field or a wall come from: a formula, a file, or a caller's array. */
#ifndef HALOCLINE_PROBLEM_SOURCE_H
#define HALOCLINE_PROBLEM_SOURCE_H

#include "core/collectives.h"
#include "mesh/grid.h"

/* A rectangle of places. Values over it are stored row by row. */
struct window {
    struct box box; /* in global indices; it may reach beyond the grid */
    enum side wall; /* the places are the cells' faces on that wall; SIDES for their centres */
    const int64_t *column, *row; /* the cell that each column and row stands for, within the grid */
    const double *x, *y;         /* and its coordinate */
};

/* The first member of each kind of source. It owns its name. */
struct source {
    /* NaN is a missing value. A value depends only on its place, never on the window. Where
     * `points` is not NULL, the cells that hold a point source are set to 1. Not collective. */
    bool (*fill)(struct source *, const struct window *, double *values, uint8_t *points,
                 struct error *);
    /* Collective, and may be NULL. Says within which box the next windows lie. With an empty one,
     * the source lets go of what it holds for them. */
    bool (*prepare)(struct source *, struct box, struct error *);
    void (*destroy)(struct source *); /* may be NULL */

    /* NULL unless it changes as the run goes on. `fill` then gives its values at step 0. */
    const struct changing *changing;

    char *name; /* goes before a message about its values; may be NULL */
    bool varies_along_rows, may_be_missing, has_points;
    bool same_in_all_rows; /* known to be, without a look at its values */
    bool is_zero;          /* likewise */
};

struct source *source_constant(double value);
void source_free(struct source *source); /* takes NULL */

/* Puts the source's name before the message, and is false. */
bool source_blame(const struct source *source, struct error *error);

#endif
