/* A formula that changes, cut up by what its parts depend on. Those of place alone become maps,
 * which are made once; those of time alone become numbers; the rest is a program for the device. */
#ifndef HALOCLINE_FORMULA_SPLIT_H
#define HALOCLINE_FORMULA_SPLIT_H

#include "core/operations.h"
#include "formula/formula.h"

/* Owns its lists and its formulas. */
struct formula_split {
    struct instruction *program;
    int length;
    int input_count, number_count;
    struct split_input {
        struct formula *of_place; /* NULL for a map that changes */
        int name;                 /* of that map */
    } inputs[MOST_INPUTS];
    struct formula *numbers[MOST_NUMBERS];
};

/* Fails for a formula that is too large for the device. Call formula_split_free in any case. */
bool formula_split(const struct formula *formula, struct formula_split *split, struct error *error);
void formula_split_free(struct formula_split *split);

#endif
