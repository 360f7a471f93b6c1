/* A case made ready to evaluate: its data files open, its grid settled, its formulas compiled. */
#ifndef HALOCLINE_MODEL_MODEL_H
#define HALOCLINE_MODEL_MODEL_H

#include "config/formula.h"
#include "config/settings.h"
#include "io/dataset.h"

/* The formulas of a case: its fields, then the value on each wall. */
#define FORMULAS (FIELDS + SIDES)

struct climate;

/* Borrows the settings, and owns the rest. */
struct model {
    const struct settings *settings;
    const struct grid *grid;
    int64_t layout[AXES];
    struct dataset **data;
    int fields;                        /* the model has the fields before this one */
    struct formula *formula[FORMULAS]; /* NULL for the other fields, and a wall without a value */
    struct climate *climate;           /* NULL for diffusion */
    const char *units;                 /* of the result; NULL if unknown */
};

/* Collective. Completes the grid in `settings`, and lays it out over `ranks`.
 * Call model_close whether or not it succeeds. */
bool model_open(struct model *model, struct settings *settings, int64_t ranks, struct error *error);
void model_close(struct model *model);

/* Collective. A checksum of what one data name stands for in its file. */
bool model_fingerprint(const struct model *model, int data_index, uint64_t *sum,
                       struct error *error);

/* Puts where a formula was set before the message, and is false. */
bool model_blame_formula(const struct model *model, int formula, struct error *error);

/* Puts where a data name was set before the message, and is false. */
bool model_blame_data(const struct model *model, int data_index, struct error *error);

#endif
