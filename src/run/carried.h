/* What a checkpoint holds besides the state: named numbers, and named arrays on the device. */
#ifndef HALOCLINE_RUN_CARRIED_H
#define HALOCLINE_RUN_CARRIED_H

#include "io/checkpoint.h"
#include "run/origin.h"
#include "run/state.h"

#define MOST_CARRIED 16

/* An item has a number or an array, which is borrowed. Start from {state}. */
struct carried {
    struct state *state;
    int count;
    struct carried_item {
        struct label name;
        double *number;
        const struct array *array;
    } item[MOST_CARRIED];
};

void carried_add(struct carried *carried, const char *group, const char *name, double *number,
                 const struct array *array);

/* Collective. Takes the items from the checkpoint that the run goes on from. False, and nothing is
 * changed, unless there is one and it has them all. */
bool carried_restore(const struct carried *carried, const struct origin *origin);

/* For CHECKPOINT_NUMBERS_CARRIED. The caller frees it. */
char *carried_numbers(const struct carried *carried);
/* It borrows `carried`. */
struct checkpoint_arrays carried_arrays(const struct carried *carried);

#endif
