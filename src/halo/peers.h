/* A rank's neighbours on its node, for a transport in which they read each other's packed cells.
 * Private to this folder. */
#ifndef HALOCLINE_HALO_PEERS_H
#define HALOCLINE_HALO_PEERS_H

#include "halo/transport.h"

/* What a rank tells its peers of its buffer. */
struct offer {
    struct memory_handle handle;
    int64_t set_bytes;
    int64_t face_start[DIRECTIONS]; /* by tag */
    int process;
    unsigned long long birth; /* 0 once it is found that the peer cannot be seen from here */
};

/* Each neighbour once; the rank itself may be one. */
struct peers {
    MPI_Comm communicator;
    int own_rank, count;
    int ranks[DIRECTIONS];
    struct offer offers[DIRECTIONS];
    double looked; /* when they were last seen alive */
};

struct peers peers_find(const struct transport_plan *plan, const struct route *out);
/* The index of that rank, or `count` if it is no peer. */
int peers_index(const struct peers *peers, int rank);

static inline bool peers_is_other(const struct peers *peers, int index)
{
    return peers->ranks[index] != peers->own_rank;
}

/* Both wait until all peers have made the same call. */
void peers_swap_offers(struct peers *peers, const struct route *out, struct memory_handle handle);
void peers_meet(struct peers *peers);

/* For a rank that waits for its peers by other means than MPI. It lets MPI move other messages on
 * and yield the core, and fails if a peer has died, which not every launcher acts on. */
void peers_watch(struct peers *peers);

#endif
