/* What `halocline check` says of a run that would be far faster in another scheme. */
#ifndef HALOCLINE_CASE_ADVICE_H
#define HALOCLINE_CASE_ADVICE_H

#include "case/plan.h"

/* The plan must have its step. Silent for a run that is short anyway. */
void advice_of_faster_scheme(const struct plan *plan);

#endif
