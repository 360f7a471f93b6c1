/* A case's data files and formulas, as sources of a problem. */
#ifndef HALOCLINE_CASE_DATA_SOURCE_H
#define HALOCLINE_CASE_DATA_SOURCE_H

#include "formula/formula.h"
#include "input/dataset.h"
#include "problem/source.h"

/* What a name in a formula stands for. It keeps the values of the last window, since several
 * formulas may ask for them in turn. Owns its source and its values. Start from {name, source}. */
struct named_data {
    const char *name;
    struct source *source;
    struct window window;
    double *values;
    int64_t room; /* for so many */
    bool in_a_formula;
};

void named_data_free(struct named_data *data);

/* Borrows the dataset and the grid. */
struct source *dataset_source(struct dataset *dataset, const struct grid *grid);

/* Borrows the grid and the data. NULL for a bad formula. `sole` gets the index of the data, if the
 * formula is nothing but its name; else -1. */
struct source *formula_source(const char *text, const struct grid *grid, struct named_data *data,
                              int count, int *sole, struct error *error);

#endif
