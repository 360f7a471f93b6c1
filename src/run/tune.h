/* `parallel.halo = auto`. */
#ifndef HALOCLINE_RUN_TUNE_H
#define HALOCLINE_RUN_TUNE_H

#include "run/plan.h"

/* Collective. Times the usable modes at the depths given, and returns the fastest way, the same on
 * all ranks. The stepper is left in another, and its state is meaningless. */
struct stepping tune(struct stepper *stepper, const struct plan *plan, struct depths depths);

#endif
