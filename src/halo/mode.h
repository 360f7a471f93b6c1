/* A halo mode: how packed cells get from one rank's device to its neighbour's. To add one, define
 * it in a file of this folder, with its transport if that is new, and give it a row below. */
#ifndef HALOCLINE_HALO_MODE_H
#define HALOCLINE_HALO_MODE_H

#include "device/device.h"

/* In the order in which they are shown. halo_auto only stands for a mode that is yet to be chosen.
 */
#define HALO_MODE_TABLE(ROW)                                                                       \
    ROW(halo_host)                                                                                 \
    ROW(halo_pinned)                                                                               \
    ROW(halo_managed)                                                                              \
    ROW(halo_managed_fault)                                                                        \
    ROW(halo_managed_advised)                                                                      \
    ROW(halo_pageable)                                                                             \
    ROW(halo_registered)                                                                           \
    ROW(halo_mapped)                                                                               \
    ROW(halo_ipc)                                                                                  \
    ROW(halo_pinned_shared)                                                                        \
    ROW(halo_nccl)                                                                                 \
    ROW(halo_cuda_aware)                                                                           \
    ROW(halo_direct)                                                                               \
    ROW(halo_auto)

/* The kernels' and MPI's views of the same cells. Both may be the same memory. */
struct halo_buffer {
    char *for_kernel, *for_mpi;
    size_t bytes;
};

enum halo_way { TO_HOST, TO_DEVICE };

/* Where a mode is to run. */
struct halo_site {
    const struct context *context;
    enum device_kind kind;
    struct device *device; /* NULL for another machine, which is taken to have all that it needs */
    int64_t ranks;
    bool injects_link, trust_cuda_aware;
    const char *how_to_trust; /* the user's way to set that, if it is not a key of the case */
};

struct transport;
struct window_ops;

struct halo_mode {
    const char *name;
    const char *cost; /* what makes it slow when it is, to follow "the difference is" */
    enum { RUNS_ON_GPU, RUNS_ON_CPU, RUNS_ANYWHERE } runs_on;
    enum memory_kind field_memory; /* unless parallel.memory says otherwise */

    const struct transport *transport;
    const struct transport *node_transport; /* takes its place within a node; may be NULL */
    const struct window_ops *window;        /* for peer_transport */
    const char *between_nodes;              /* a notice for runs on several nodes; may be NULL */

    /* Collective. False if the machine lacks something that it needs. May be NULL. */
    bool (*check)(const struct halo_site *, struct error *);
    /* Collective, with one verdict for all ranks. Starts a library of its own, which may take
     * seconds, and may be called again. NULL if it has none. */
    bool (*connect)(struct device *, struct error *);

    /* The rest is for the MPI transport. If both views are of one kind, there is one buffer. */
    enum memory_kind kernel_memory, mpi_memory;
    int64_t piece_bytes; /* larger faces move in pieces; 0 moves all at once */
    /* Queues the move of some bytes between the two views. NULL if nothing has to move. */
    void (*move)(struct device *, struct stream *, struct halo_buffer, int64_t first, int64_t bytes,
                 enum halo_way);
    /* The two buffers change roles after each exchange. One that migrates then already lies where
     * it is written next: the sent one on the host, the unpacked one on the device. */
    bool swaps_buffers;
};

#define HALO_DECLARE(mode) extern const struct halo_mode mode;
#define HALO_NUMBER(mode) mode##_number,
HALO_MODE_TABLE(HALO_DECLARE)
enum { HALO_MODE_TABLE(HALO_NUMBER) HALO_MODES };

/* Both end in NULL. The names last as long as the thread. */
extern const struct halo_mode *const halo_modes[HALO_MODES + 1];
const char *const *halo_mode_names(void);

const struct halo_mode *halo_default_mode(enum device_kind kind);
bool halo_is_meant_for(const struct halo_mode *mode, enum device_kind kind);
/* Whether it sends nothing, and so only shows what the other modes cost. */
bool halo_is_baseline(const struct halo_mode *mode);
/* Whether it can end the job where other modes work: it starts a library of its own, or it gives
 * MPI device or managed memory, which crashes some MPIs whatever they say. */
bool halo_is_risky(const struct halo_mode *mode);
/* False if the mode may run, but MPI is not set up for its buffers. Not collective. */
bool halo_suits_mpi(const struct halo_mode *mode, struct error *why_not);
/* Gives that as a warning. */
void halo_warn_if_unsuited(const struct context *context, const struct halo_mode *mode);

/* Collective, with one verdict for all ranks. The error says why the mode cannot work. */
bool halo_check(const struct halo_mode *mode, const struct halo_site *site, struct error *error);
/* Not collective. */
bool halo_check_managed_memory(const struct halo_site *site, struct error *error);

/* Whether the mode is for that kind of device, and sure not to crash MPI. */
bool halo_auto_may_try(const struct halo_mode *mode, enum device_kind kind);
/* Collective. Lists those of them that work at the site, and returns how many. */
int halo_auto_candidates(const struct halo_site *site, const struct halo_mode *modes[HALO_MODES]);

#endif
