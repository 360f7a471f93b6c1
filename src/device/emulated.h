/* The emulated device's state. Private to this folder. */
#ifndef HALOCLINE_DEVICE_EMULATED_H
#define HALOCLINE_DEVICE_EMULATED_H

#include "device/emulated_settings.h"

struct emulated {
    struct device device;
    struct queues queues;
    struct emulated_settings settings;
    struct graph *capture; /* the one under way, if any */
    struct census {
        int64_t allocated[MEMORY_KINDS], copied_from[MEMORY_KINDS], packed_into[MEMORY_KINDS];
        int64_t sent_from[MEMORY_KINDS], prefetches, opened, locked, nccl_groups;
        int64_t graph_launches, flag_waits, wrapping_sweeps;
    } census;
};

static inline struct emulated *emulated_of(struct device *device)
{
    return (struct emulated *)device;
}

static inline struct queues *queues_of(struct device *device)
{
    return &emulated_of(device)->queues;
}

static inline enum memory_kind kind_of(struct device *device, const void *start, size_t bytes)
{
    return emulated_memory_kind(&queues_of(device)->memory, (struct range){start, bytes});
}

static inline void count_call(struct device *device, const char *what)
{
    double *left = &emulated_of(device)->settings.calls_till_fail;
    if (*left > 0 && --*left <= 0)
        fail("emulated device: injected failure of %s", what);
}

static inline void check_reach(struct device *device, const void *memory, size_t bytes)
{
    const enum memory_kind kind = kind_of(device, memory, bytes);
    if (!memory_is_on_card(kind) && !memory_is_managed(kind) &&
        (kind == MEMORY_KINDS || !emulated_memory_is_mapped(&queues_of(device)->memory, memory)))
        fail("emulated device: a kernel was given memory that it cannot reach");
}

#endif
