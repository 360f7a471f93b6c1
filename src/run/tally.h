/* Extremes, exact sums and the checksum of cells, which do not depend on how the cells are shared
 * out. Only tally_over_ranks is collective; a worker may call the rest. */
#ifndef HALOCLINE_RUN_TALLY_H
#define HALOCLINE_RUN_TALLY_H

#include "base/exact_sum.h"

struct tally {
    double min, max;
    int64_t first_not_finite; /* a global index; INT64_MAX for none */
    uint64_t checksum;
    struct exact_sum area, weighted, heat;
};

struct tally_row {
    double *values;
    const uint8_t *in_use; /* NULL if all are */
    int64_t count, first;  /* `first` is the global index of values[0] */
    double area;           /* of each cell */
    double capacity;       /* C x area of each cell, or 0 to leave the heat to tally_add_heat */
};

struct tally tally_empty(void);

/* Also puts the row into the form that files have: NaN where a cell is left out, and no -0. */
void tally_add_row(struct tally *tally, const struct tally_row *row);
/* For a capacity that varies along the row: C x area is dt / gain, as the scheme has it. With a
 * dt of 0, `gain` is C x area itself. */
void tally_add_heat(struct tally *tally, const struct tally_row *row, double dt,
                    const double *gain);

void tally_merge(struct tally *tally, const struct tally *other);
void tally_over_ranks(struct tally *tally);

#endif
