/* No exchange at all: the baseline that shows what the other modes cost. */
#include "halo/mode.h"

const struct halo_mode halo_direct = {
    .name = "direct",
    .field_memory = MEMORY_DEVICE,
    .wraps_on_device = true,
    .obstacle = halo_needs_gpu,
};
