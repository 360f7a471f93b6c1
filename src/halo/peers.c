#include "halo/peers.h"

#include "system/system.h"

#include <unistd.h>

#define TAG DIRECTIONS
#define SECONDS_BETWEEN_LOOKS 1.0

int peers_index(const struct peers *peers, int rank)
{
    int index = 0;
    while (index < peers->count && peers->ranks[index] != rank)
        index++;
    return index;
}

struct peers peers_find(const struct transport_plan *plan, const struct route *out)
{
    struct peers peers = {.communicator = plan->communicator,
                          .own_rank = plan->device->context->rank};
    for (int b = 0; b < out->pack.box_count; b++)
        if (peers_index(&peers, out->faces[b].rank) == peers.count)
            peers.ranks[peers.count++] = out->faces[b].rank;
    return peers;
}

/* Gives each other peer `bytes` of `data`, and takes as many into its offer. */
static void swap(struct peers *peers, const void *data, int bytes)
{
    MPI_Request requests[2 * DIRECTIONS];
    int count = 0;
    for (int k = 0; k < peers->count; k++)
        if (peers_is_other(peers, k)) {
            MPI_CHECK(MPI_Irecv(&peers->offers[k], bytes, MPI_BYTE, peers->ranks[k], TAG,
                                peers->communicator, &requests[count++]));
            MPI_CHECK(MPI_Isend(data, bytes, MPI_BYTE, peers->ranks[k], TAG, peers->communicator,
                                &requests[count++]));
        }
    if (count)
        MPI_CHECK(MPI_Waitall(count, requests, MPI_STATUSES_IGNORE));
}

void peers_swap_offers(struct peers *peers, const struct route *out, struct memory_handle handle)
{
    struct offer own = {.handle = handle,
                        .set_bytes = out->bytes,
                        .process = getpid(),
                        .birth = process_birth(getpid())};
    for (int b = 0; b < out->pack.box_count; b++)
        own.face_start[out->faces[b].tag] = out->faces[b].first;
    for (int k = 0; k < peers->count; k++)
        peers->offers[k] = own;
    swap(peers, &own, sizeof own);
    for (struct offer *offer = peers->offers; offer < peers->offers + peers->count; offer++)
        if (process_birth(offer->process) != offer->birth)
            offer->birth = 0;
    peers->looked = clock_seconds();
}

void peers_meet(struct peers *peers)
{
    swap(peers, NULL, 0);
}

void peers_watch(struct peers *peers)
{
    int found = 0;
    if (peers->communicator != MPI_COMM_NULL)
        MPI_CHECK(MPI_Iprobe(MPI_ANY_SOURCE, TAG, peers->communicator, &found, MPI_STATUS_IGNORE));
    if (clock_seconds() < peers->looked + SECONDS_BETWEEN_LOOKS)
        return;
    for (int k = 0; k < peers->count; k++)
        if (peers->offers[k].birth &&
            process_birth(peers->offers[k].process) != peers->offers[k].birth)
            fail("rank %d has died, and will send no more halos", peers->ranks[k]);
    peers->looked = clock_seconds();
}
