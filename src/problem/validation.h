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
    enum variation variation[FIELDS];
    double least[FIELDS]; /* at step 0; so the only value of a field that is constant */
    /* The least time in which the layers level out by a factor of e, else INFINITY; and the longest
     * in which the deep one follows the state so far, else 0. */
    double coupling_time, deep_memory;
    bool has_front; /* K follows the state, and is as good as 0 somewhere */
    struct {
        int64_t count, worst; /* the second is a global index */
        double degrees;       /* that it lacks of a right angle */
    } skewed;                 /* the cells in use that are far from orthogonal */
    uint64_t checksum;        /* of the evaluated fields */
    bool sampled;             /* only part of the grid was looked at */
};

/* Collective; the ranks share the work in a layout of their own. If a rank has more than
 * `most_cells` to look at, it looks at an even sample. If it is `provisional`, the date of step 0
 * is not yet known, so what changes may have flaws. */
bool problem_validate(const struct problem *problem, int64_t most_cells, bool provisional,
                      struct validation *validation, struct error *error);

/* The same where the caller shares out the grid. */
bool problem_validate_share(const struct problem *problem, struct box share, int64_t most_cells,
                            bool provisional, struct validation *validation, struct error *error);

/* Warns if more than a few cells are far from orthogonal, and returns whether it has. */
bool problem_warn_of_skew(const struct problem *problem, const struct validation *validation);

/* Collective. */
bool problem_uses_cell(const struct problem *problem, const int64_t cell[AXES], bool *in_use,
                       struct error *error);

#endif
