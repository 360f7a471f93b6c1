/* One iteration of conjugate gradients, on the hierarchy's first level: b is the residual, and the
 * spares are x and p. Its scalars stay on the device. A rank that is alone adds up their totals
 * there too, so the host waits only for the residual, and the iteration is replayed as graphs. */
#ifndef HALOCLINE_LINEAR_ITERATION_H
#define HALOCLINE_LINEAR_ITERATION_H

#include "linear/coarse_space.h"
#include "linear/multigrid.h"

struct preconditioner {
    struct cycle cycle;
    struct coarse_space *coarse_space;
    const double *mass;
};

/* The first changes neither x, p nor b, so it may be queued before it is known to be needed. */
enum iteration_half { PRECONDITION, DESCEND, ITERATION_HALVES };

/* Borrows the hierarchy, and owns the rest. */
struct iteration {
    struct hierarchy *hierarchy;
    struct preconditioner preconditioner;
    struct cg_scalars *scalars;
    double *sums;               /* the rows', on the device */
    double *alpha, *alpha_view; /* mapped, and the kernels' view of it */
    struct graph *graph[ITERATION_HALVES];
    struct event *summed; /* the host's sums are there */
};

/* Where a solve has got to. x lags by one move of `alpha` times p. The caller gives the first
 * residual, and the goal if it has one. */
struct cg_progress {
    double alpha;
    double residual;  /* its squared norm */
    double goal;      /* the solve goes on at least until the residual is this small */
    double reduction; /* of the residual, by the last iteration */
    int64_t count;
    bool preconditioned; /* the next iteration's first half is queued */
};

void iteration_open(struct iteration *iteration, struct hierarchy *hierarchy);
void iteration_close(struct iteration *iteration);

/* Before the first iteration, and after any change of the preconditioner. */
void iteration_prepare(struct iteration *iteration, struct preconditioner preconditioner);

/* Collective. Starts a solve, after a kernel that has left b, and its square in the rows' first
 * sums. */
struct cg_progress iteration_begin(struct iteration *iteration, double *second_total);

/* Collective. With a count of 0 it starts afresh. What it leaves queued writes only z. */
void iteration_take(struct iteration *iteration, struct cg_progress *progress);

#endif
