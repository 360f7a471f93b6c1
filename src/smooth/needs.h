/* Whether the machine can give what smoothing needs. Both calls are collective. */
#ifndef HALOCLINE_SMOOTH_NEEDS_H
#define HALOCLINE_SMOOTH_NEEDS_H

#include "halo/mode.h"

/* All ranks have one kind of device, and the mode works on it. */
bool needs_check_device(struct device *device, const struct halo_mode *mode, struct error *error);

/* The bytes are this rank's. Managed memory would let a card be overfilled, but that can hang it.
 */
bool needs_check_memory(struct device *device, double device_bytes, double host_bytes,
                        struct error *error);

#endif
