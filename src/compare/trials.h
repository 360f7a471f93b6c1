/* The measurements of a contest. */
#ifndef HALOCLINE_COMPARE_TRIALS_H
#define HALOCLINE_COMPARE_TRIALS_H

#include "compare/comparison.h"

/* Collective. Fills in the contest's steps, and its trials that can run. */
bool trials_run(struct contest *contest, struct plan *plan, const struct compare_request *request,
                struct error *error);

#endif
