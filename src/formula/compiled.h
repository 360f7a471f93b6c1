/* The members of a formula. Private to this folder. */
#ifndef HALOCLINE_FORMULA_COMPILED_H
#define HALOCLINE_FORMULA_COMPILED_H

#include "formula/program.h"

/* Borrows the grid, and owns the rest. */
struct formula {
    const struct grid *grid;
    struct formula_tree tree; /* a NAME_NUMBER in it depends on nothing */
    enum name_kind *kinds;    /* of each node that is a name */
    struct formula_program program;
    int *data; /* the maps that it uses, each once */
    int data_count;
    bool has_points;
    bool is_part; /* of another formula, so its values are left as they come */
    char *memory; /* for the registers of `threads` threads */
    int threads;
};

/* Of the subtree that ends at that node. */
struct formula *formula_part(const struct formula *whole, int root);
struct formula *formula_of_coordinate(const struct grid *grid, enum axis axis);

#endif
