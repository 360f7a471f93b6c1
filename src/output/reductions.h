/* Extremes, exact sums and the checksum of cells, which do not depend on how the cells are shared
 * out. Only reductions_over_ranks is collective; a worker may call the rest. */
#ifndef HALOCLINE_OUTPUT_REDUCTIONS_H
#define HALOCLINE_OUTPUT_REDUCTIONS_H

#include "core/context.h"
#include "core/exact_sum.h"

struct reductions {
    double min, max;
    int64_t first_not_finite; /* a global index; INT64_MAX for none */
    uint64_t checksum;
    struct exact_sum area, weighted, heat;
};

/* What the reductions of a whole state come to. */
struct statistics {
    double min, max, mean, total;
    struct label checksum;
};

struct cell_row {
    double *values;
    const uint8_t *in_use; /* NULL if all are */
    int64_t count, first;  /* `first` is the global index of values[0] */
    double area;           /* of each cell */
    const double *areas;   /* in its place, if they differ; else NULL */
    double share;          /* of its heat that each cell counts for */
    double capacity; /* C x area of each cell, or 0 to leave the heat to reductions_add_heat */
};

struct reductions reductions_empty(void);

/* Also puts the row into the form that files have: NaN where a cell is left out, and no -0. */
void reductions_add_row(struct reductions *reductions, const struct cell_row *row);
/* For a capacity that varies along the row: C x area is dt / gain, as the scheme has it. With a
 * dt of 0, `gain` is C x area itself. */
void reductions_add_heat(struct reductions *reductions, const struct cell_row *row, double dt,
                         const double *gain);

void reductions_merge(struct reductions *reductions, const struct reductions *other);
void reductions_over_ranks(const struct context *context, struct reductions *reductions);

#endif
