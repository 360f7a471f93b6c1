/* A first walk over the grid, before anything is allocated: are the fields valid, how long may a
 * step be, and which form of the stencil do they need? */
#ifndef HALOCLINE_PROBLEM_VALIDATION_H
#define HALOCLINE_PROBLEM_VALIDATION_H

#include "problem/operator.h"
#include "problem/problem.h"

struct validation {
    /* Of explicit steps, in seconds; INFINITY if nothing diffuses or is damped, and 0 if float64
     * cannot hold it. */
    double stability_limit;
    int64_t limiting_cell[AXES];
    double decay_time;     /* the least capacity over damping; INFINITY without damping */
    int64_t fastest_decay; /* the global index of the cell that has it */
    int64_t cells_in_use;
    struct operator_kind kind;
    double diffusivity, capacity, source, damping; /* their only values, if they are constant */
    double least_initial;
    uint64_t checksum; /* of the evaluated fields */
    bool sampled;      /* only part of the grid was looked at */
};

/* Collective; the ranks share the work in a layout of their own. If a rank has more than
 * `most_cells` to look at, it looks at an even sample. */
bool problem_validate(const struct problem *problem, int64_t most_cells,
                      struct validation *validation, struct error *error);

#endif
