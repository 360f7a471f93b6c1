/* The machine that a measurement is made on, and the reasons to read it with care. */
#ifndef HALOCLINE_COMPARE_MACHINE_H
#define HALOCLINE_COMPARE_MACHINE_H

#include "device/device.h"
#include "io/json.h"

/* Both lists have an entry to a line, and are owned. */
struct machine {
    enum device_kind kind;
    struct text cards; /* their distinct names; only on rank 0 */
    int64_t gpus, ranks_per_card;
    struct label driver;
    struct text warnings;
};

/* Collective. */
struct machine machine_describe(const struct device *device);
void machine_free(struct machine *machine);

/* Does nothing if the warning is there already. */
void machine_warn(struct machine *machine, const char *warning);

/* Starts a record of the given kind, with the version, the machine and the warnings. */
struct json machine_start_json(const struct machine *machine, const char *kind);

#endif
