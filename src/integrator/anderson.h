/* Anderson acceleration of an iteration v <- G(v), on arrays over a band. The calls are collective,
 * and private to this folder. */
#ifndef HALOCLINE_INTEGRATOR_ANDERSON_H
#define HALOCLINE_INTEGRATOR_ANDERSON_H

#include "linear/cg.h"

#define ANDERSON_DEPTH 5
#define ANDERSON_ARRAYS (2 * ANDERSON_DEPTH + 1)

/* Borrows the solver, and owns its arrays. */
struct anderson {
    struct cg *cg;
    struct array guess; /* v */
    struct array image[ANDERSON_DEPTH],
        residual[ANDERSON_DEPTH];                /* G(v) and G(v) - v, newest first */
    double gram[ANDERSON_DEPTH][ANDERSON_DEPTH]; /* of the residuals */
    int count;
};

void anderson_open(struct anderson *anderson, struct cg *cg, const struct array *first_guess);
void anderson_close(struct anderson *anderson);

/* Takes the guess's image, and queues the next guess. */
void anderson_take(struct anderson *anderson, const struct array *image);

#endif
