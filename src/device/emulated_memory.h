/* The emulated device's memory, and its checks on who touches it. Private to this folder. */
#ifndef HALOCLINE_DEVICE_EMULATED_MEMORY_H
#define HALOCLINE_DEVICE_EMULATED_MEMORY_H

#include "device/device.h"

struct range {
    const char *start;
    size_t bytes;
};

/* What one piece of work reads and writes of the buffers that MPI might get. */
struct footprint {
    struct range reads, writes;
};

/* Start from {0}. */
struct emulated_memory {
    struct block *blocks;
    struct lent_range *loans;
    double bytes_on_card;
};

/* New memory is full of NaN. The host cannot touch MEMORY_DEVICE unless it is exposed. */
void *emulated_memory_allocate(struct emulated_memory *memory, enum memory_kind kind, size_t bytes);
void emulated_memory_release(struct emulated_memory *memory, enum memory_kind kind, void *start);
void emulated_memory_expose(struct emulated_memory *memory, bool exposed);
bool emulated_memory_holds(const struct emulated_memory *memory, enum memory_kind kind,
                           struct range range);

void emulated_memory_lend(struct emulated_memory *memory, struct range range, enum loan loan);
/* Ends the run if the work would race with MPI. */
void emulated_memory_check(const struct emulated_memory *memory, struct footprint work);

#endif
