/* What the machine can give a plan: a device, a halo mode that works on it, and memory.
 * The calls that take an error are collective. */
#ifndef HALOCLINE_RUN_RESOURCES_H
#define HALOCLINE_RUN_RESOURCES_H

#include "run/plan.h"

/* Sets the plan's device, gpus, halo mode and kind of memory. */
bool resources_choose_device(struct plan *plan, struct error *error);

/* Sets the halo mode and kind of memory, even if the mode cannot work; then the error says why. */
bool resources_take_mode(struct plan *plan, const struct halo_mode *mode, struct error *error);
struct halo_site resources_site(const struct plan *plan);

/* Sets device_bytes and host_bytes from the plan's operator, and refuses what the ranks that share
 * a card or a node cannot have together. Managed memory would let a card be overfilled, but that
 * can hang it. */
bool resources_check_memory(struct plan *plan, struct error *error);

#endif
