/* What a checkpoint holds besides the state: named numbers, and named arrays on the device. */
#ifndef HALOCLINE_RUN_RESTART_VARIABLES_H
#define HALOCLINE_RUN_RESTART_VARIABLES_H

#include "folder/restart_source.h"
#include "output/checkpoint.h"
#include "run/state.h"

#define MOST_RESTART_VARIABLES 32

/* An item has a number or an array, which is borrowed. Start from {state}. */
struct restart_variables {
    struct state *state;
    int count;
    struct restart_variable {
        struct label name;
        double *number;
        const struct array *array;
    } item[MOST_RESTART_VARIABLES];
};

void restart_variables_add(struct restart_variables *variables, const char *group, const char *name,
                           double *number, const struct array *array);

/* Collective. Takes the items from the checkpoint that the run goes on from. False, and nothing is
 * changed, unless there is one and it has them all. */
bool restart_variables_restore(const struct restart_variables *variables,
                               const struct restart_source *start);

/* The same from the checkpoint that the state came from, also if that is a parent's. */
bool restart_variables_inherit(const struct restart_variables *variables,
                               const struct restart_source *start);

/* For CHECKPOINT_RESTART_NUMBERS. The caller frees it. */
char *restart_variables_numbers(const struct restart_variables *variables);
/* It borrows `variables`. */
struct checkpoint_arrays restart_variables_arrays(const struct restart_variables *variables);

#endif
