/* Conjugate gradients for (shift mass + sink - the conductances) x = alpha F + beta mass x_before,
 * where F is mass du/dt. All calls are collective. */
#ifndef HALOCLINE_LINEAR_CG_H
#define HALOCLINE_LINEAR_CG_H

#include "linear/accuracy.h"
#include "linear/iteration.h"

struct iterations {
    int64_t solves, total, most;
};

struct cg {
    struct hierarchy hierarchy;
    const struct band *band;
    struct regions regions;
    struct coarse_space coarse_space; /* empty unless the multigrid alone is slow */
    struct iteration iteration;
    struct physics physics;
    struct array x, p; /* the hierarchy's spares */
    double scale; /* x holds the solution times this power of two, which keeps its squares finite */
    double tolerance;
    double
        leak; /* if not 0, a smaller share of the heat that moves which a solve may make or lose */
    double shift;             /* that the multigrid is prepared for; NaN for none */
    double amplification;     /* with that shift, the error after a move is at most so many moves */
    struct rounding rounding; /* cg_refine adds to it */
    bool overflowed;          /* in the last solve that failed */
    struct iterations iterations;
};

/* With a beta, x_before is the solution of the call before, and also the first guess. The ghost
 * rows of the state must be filled. Work may still be queued on return. */
bool cg_solve(struct cg *cg, double shift, double alpha, double beta, struct error *error);

/* After a solve with an alpha of 1 and no beta: iterative refinement, which takes out the error
 * that rounding has left, as far as it can. */
bool cg_refine(struct cg *cg, struct error *error);

/* A call on the first level with x, p and the physics filled in. */
struct rows cg_call(const struct cg *cg, enum row_job job, double alpha, double beta);
/* Queues out = alpha x + beta y. */
void cg_combine(struct cg *cg, double *out, double alpha, const double *x, double beta,
                const double *y);

#endif
