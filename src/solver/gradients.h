/* Conjugate gradients for (shift mass + sink - the conductances) x = alpha F + beta mass x_before,
 * where F is mass du/dt. All calls are collective. Private to this folder. */
#ifndef HALOCLINE_SOLVER_GRADIENTS_H
#define HALOCLINE_SOLVER_GRADIENTS_H

#include "solver/ladder.h"

struct gradients {
    struct ladder ladder;
    struct array x, p; /* the ladder's spares */
    double scale; /* x holds the solution times this power of two, which keeps its squares finite */
    double tolerance;
    double shift; /* that the multigrid is prepared for; NaN for none */
    const double *mass;
    int levels;
    bool overflowed; /* in the last solve that failed */
    struct iterations iterations;
};

/* With a beta, x_before is the solution of the call before, and also the first guess. The ghost
 * rows of the state must be filled. Work may still be queued on return. */
bool gradients_solve(struct gradients *g, const struct physics *physics, double shift, double alpha,
                     double beta, struct error *error);

/* A call on the first level with x and p filled in. */
struct rows gradients_call(const struct gradients *g, enum row_job job, double alpha, double beta);
/* Queues out = alpha x + beta y. Its rows' first sums are then of its squares, if `squares`. */
void gradients_combine(struct gradients *g, double *out, double alpha, const double *x, double beta,
                       const double *y, bool squares);

#endif
