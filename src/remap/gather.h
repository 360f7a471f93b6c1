/* What the grid's cells gather from the file's rows, as these arrive. Private to this folder. */
#ifndef HALOCLINE_REMAP_GATHER_H
#define HALOCLINE_REMAP_GATHER_H

#include "remap/overlap.h"
#include "remap/remap.h"

/* Of the valid values, for each column. */
struct moments {
    double *weight, *sum, *least, *most;
};

struct gathering {
    struct overlaps x, y;
    int64_t columns, rows;
    double *values; /* borrowed */
    /* Of the file's latest row, and of the row of the grid that is under way. */
    struct moments of_row, so_far;
    struct tally *tallies; /* only for majorities */
};

/* Overlaps `begin` to `end` - 1 of y. */
struct loaded_rows {
    const double *values; /* all x slots of each y slot, from the first on */
    int64_t first_slot, begin, end;
};

/* Sets to NaN the rows that nothing overlaps. Each other row is set with its last overlap. */
void gathering_open(struct gathering *g, const struct remap_source *source,
                    const struct remap_request *request, double *values);
void gathering_close(struct gathering *g);

/* For the columns `from` to `to` - 1. Several threads may call it at once, for different ones. */
void gather_means(struct gathering *g, struct loaded_rows rows, int64_t from, int64_t to);
bool gather_majorities(struct gathering *g, struct loaded_rows rows, struct error *error);

#endif
