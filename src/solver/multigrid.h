/* The preconditioner: a V-cycle that solves whole rows and coarsens only from south to north. So
 * it copes with any shape of cell, and never joins what a coast keeps apart within a row.
 * Both calls are collective. Private to this folder. */
#ifndef HALOCLINE_SOLVER_MULTIGRID_H
#define HALOCLINE_SOLVER_MULTIGRID_H

#include "solver/ladder.h"

/* From the first level's conductances and store. Returns how many levels a cycle needs. */
int multigrid_prepare(struct ladder *ladder);

/* Queues the cycle from the first level's b to its z. The rows' first sums are then of b z. */
void multigrid_cycle(struct ladder *ladder, int levels);

#endif
