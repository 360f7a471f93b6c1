/* What an integrator carries from step to step besides the state, on its way to and from a
 * checkpoint. */
#ifndef HALOCLINE_RUN_HISTORY_H
#define HALOCLINE_RUN_HISTORY_H

#include "run/restart_variables.h"

void history_list_variables(struct restart_variables *variables);

/* Collective. A restart takes it all from its checkpoint, and a branch only the deep layer, if its
 * parent has one. `start` may be NULL. The state must be on the device. */
bool history_start(struct state *state, const struct restart_source *start, struct error *error);

#endif
