/* The transport within a node. Each rank has a window of memory that its neighbours open. It puts
 * its packed faces there and sets a flag in each neighbour's window, for which that one's stream
 * waits. So neither MPI nor the host takes part. A mode says only what a window is. Private to this
 * folder. */
#ifndef HALOCLINE_HALO_PEER_TRANSPORT_H
#define HALOCLINE_HALO_PEER_TRANSPORT_H

#include "halo/transport.h"
#include "system/shared_memory.h"

/* Start from {0}. */
struct window {
    char *start; /* as kernels reach it */
    bool own;
    struct memory_handle handle;
    struct shared_memory on_host; /* if it lies there */
};

struct window_ops {
    bool on_host;
    const char *advice; /* why a rank may be unable to open another's */
    /* After a failure of either there is nothing to close. */
    bool (*create)(struct device *, struct window *, size_t bytes, struct error *);
    bool (*open)(struct device *, struct window *, const struct memory_handle *, struct error *);
    void (*close)(struct device *, struct window *);
};

extern const struct transport peer_transport;

/* Collective. Whether every rank can make a window, and open those of its node. */
bool peer_transport_check(const struct window_ops *ops, const struct halo_site *site,
                          struct error *error);

#endif
