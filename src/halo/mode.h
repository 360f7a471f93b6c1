/* A halo mode: how packed cells get from the device to MPI, and back.
 * To add one, write it in the file of its family and list it in mode.c. */
#ifndef HALOCLINE_HALO_MODE_H
#define HALOCLINE_HALO_MODE_H

#include "device/device.h"

/* The kernels' and MPI's views of the same cells. Both may be the same memory. */
struct halo_buffer {
    double *for_kernel, *for_mpi;
    size_t bytes;
};

enum halo_way { TO_HOST, TO_DEVICE };

/* Where a mode is to run. */
struct halo_site {
    enum device_kind kind;
    struct device *device; /* NULL for another machine, which is taken to have all that it needs */
    int64_t ranks;
    bool trust_cuda_aware;
};

struct halo_mode {
    const char *name;
    const char *cost; /* what makes it slow when it is, to follow "the difference is" */
    enum { RUNS_ON_GPU, RUNS_ON_CPU, RUNS_ANYWHERE } runs_on;
    enum memory_kind field_memory; /* unless parallel.memory says otherwise */

    /* Of the two views of a buffer. If they are of one kind, there is only one buffer. */
    enum memory_kind kernel_memory, mpi_memory;
    int64_t piece_cells;  /* larger faces move in pieces; 0 moves all at once */
    bool opens_peers;     /* within a node it copies from card to card, and the above is unused */
    bool wraps_on_device; /* it has no exchange */

    /* Collective. False if the machine lacks something that it needs. May be NULL. */
    bool (*check)(const struct halo_site *, struct error *);

    /* Queues the move of some cells between the two views. NULL if nothing has to move. */
    void (*move)(struct device *, struct stream *, struct halo_buffer, int64_t first, int64_t cells,
                 enum halo_way);
    /* Queues what readies a used buffer for its next writer, on that side. May be NULL. */
    void (*recycle)(struct device *, struct stream *, struct halo_buffer, enum halo_way);
};

extern const struct halo_mode halo_host, halo_pinned, halo_managed, halo_managed_fault,
    halo_managed_advised, halo_pageable, halo_registered, halo_mapped, halo_ipc, halo_cuda_aware,
    halo_direct;
/* Only stands for the mode that is yet to be chosen. */
extern const struct halo_mode halo_auto;

/* Both end in NULL. The names are static. */
#define HALO_MODES 12
extern const struct halo_mode *const halo_modes[HALO_MODES + 1];
const char *const *halo_mode_names(void);

#define HALO_BETWEEN_NODES "ipc works within a node; between nodes, halos move as in pinned"

const struct halo_mode *halo_default_mode(enum device_kind kind);
bool halo_is_meant_for(const struct halo_mode *mode, enum device_kind kind);

/* Collective, with one verdict for all ranks. The error says why the mode cannot work. */
bool halo_check(const struct halo_mode *mode, const struct halo_site *site, struct error *error);
/* Not collective. */
bool halo_check_managed_memory(const struct halo_site *site, struct error *error);

struct halo_buffer halo_buffer_allocate(struct device *device, const struct halo_mode *mode,
                                        size_t bytes);
void halo_buffer_release(struct device *device, const struct halo_mode *mode,
                         struct halo_buffer buffer);

#endif
