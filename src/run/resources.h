/* What the machine can give a plan: a device, a halo mode that works on it, and memory.
 * Both calls are collective. */
#ifndef HALOCLINE_RUN_RESOURCES_H
#define HALOCLINE_RUN_RESOURCES_H

#include "run/plan.h"

/* Sets the plan's device, gpus, halo mode and kind of memory. */
bool resources_choose_device(struct plan *plan, struct error *error);

/* Sets device_bytes and host_bytes from the plan's operator, and refuses what the ranks that share
 * a card or a node cannot have together. Managed memory would let a card be overfilled, but that
 * can hang it. */
bool resources_check_memory(struct plan *plan, struct error *error);

#endif
