/* The preconditioner: a V-cycle with zebra line relaxation, and semi-coarsening from south to
 * north. So it copes with any shape of cell, and never joins what a coast keeps apart within a row.
 * All calls are collective, and private to this folder. */
#ifndef HALOCLINE_LINEAR_MULTIGRID_H
#define HALOCLINE_LINEAR_MULTIGRID_H

#include "linear/hierarchy.h"

struct cycle {
    int levels;
    bool single;         /* it works on the float32 arrays */
    double matrix_scale; /* whose matrix is so many times A */
};

/* Makes and factors as many levels as the first one's matrix needs, in float64. Overwrites the
 * spares, and z. */
struct cycle multigrid_prepare(struct hierarchy *hierarchy);

/* Rounds the factors to float32, unless some would leave its range. The float64 ones are then
 * lost. */
bool multigrid_narrow(struct hierarchy *hierarchy, struct cycle *cycle, double typical_entry);

/* Queues z for the first level's b, and leaves b . z in the rows' first sums. */
void multigrid_cycle(struct hierarchy *hierarchy, struct cycle cycle);

#endif
