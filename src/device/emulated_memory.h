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
    struct allocation *blocks;
    struct lent_range *loans;
    double bytes_on_card;
    int exposures;
};

struct emulated_handle {
    int process, descriptor, card;
    size_t bytes;
};
_Static_assert(sizeof(struct emulated_handle) <= sizeof(struct memory_handle), "it must fit");

bool emulated_memory_takes_card(enum memory_kind kind);

/* New memory is full of NaN. The host cannot touch a card's unless it is exposed, or lent. */
void *emulated_memory_allocate(struct emulated_memory *memory, enum memory_kind kind, size_t bytes);
/* Counts the program's own memory as MEMORY_REGISTERED, until it is released. */
void emulated_memory_adopt(struct emulated_memory *memory, void *start, size_t bytes);
/* Also closes what was opened. */
void emulated_memory_release(struct emulated_memory *memory, enum memory_kind kind, void *start);
/* Pairs of calls may nest, and only the outer one is costly. */
void emulated_memory_expose(struct emulated_memory *memory, bool exposed);
/* MEMORY_KINDS for memory that is not this device's. */
enum memory_kind emulated_memory_kind(const struct emulated_memory *memory, struct range range);
/* Whether it is the host's, and kernels can reach it. */
bool emulated_memory_is_mapped(const struct emulated_memory *memory, const void *start);

struct emulated_handle emulated_memory_share(const struct emulated_memory *memory, void *start);
void *emulated_memory_open(struct emulated_memory *memory, struct emulated_handle handle,
                           struct error *error);

void emulated_memory_lend(struct emulated_memory *memory, struct range range, enum loan loan);
/* Ends the run if the work would race with MPI. */
void emulated_memory_check(const struct emulated_memory *memory, struct footprint work);

#endif
