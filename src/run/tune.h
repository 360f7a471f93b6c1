/* `parallel.halo = auto`. */
#ifndef HALOCLINE_RUN_TUNE_H
#define HALOCLINE_RUN_TUNE_H

#include "run/state.h"

/* Collective. Times the usable modes at the depths given, and returns the fastest way, the same on
 * all ranks. The state is left in another way, with values that mean nothing. */
struct stepping tune(struct state *state, struct depths depths);

#endif
