/* A formula that follows time or the state, as a source of a problem. */
#ifndef HALOCLINE_CASE_CHANGING_SOURCE_H
#define HALOCLINE_CASE_CHANGING_SOURCE_H

#include "case/data_source.h"

/* Takes over the formula, and borrows the names. NULL if it is too large for the device. */
struct source *changing_source(struct formula *formula, struct names *names, struct error *error);

#define PROBE_SIDE 16
#define PROBE_CELLS (PROBE_SIDE * PROBE_SIDE)

/* A cheap look at how such a source follows time: its parts that follow nothing else, and its
 * values at a lattice of cells, with made-up values for all maps. */
struct probe {
    int number_count;
    double numbers[MOST_NUMBERS];
    double cells[PROBE_CELLS];
};

/* Not collective. */
void changing_source_probe(const struct source *source, double seconds, struct probe *probe);

#endif
