/* `halocline compare --transfers`: the bare link between host and device, as rank 0 has it. */
#ifndef HALOCLINE_COMPARE_TRANSFERS_H
#define HALOCLINE_COMPARE_TRANSFERS_H

#include "device/device.h"

/* Collective. False if it is refused, and then nothing was written. */
bool compare_transfers(struct device *device, const char *folder, int64_t repeat, bool overwrite,
                       struct error *error);

#endif
