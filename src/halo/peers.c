/* Within a node, a rank copies its ghost cells out of its neighbours' packed buffers, from card to
 * card. MPI carries only the word that a buffer is packed.
 *
 * Exchanges take turns with two sets of cells. A rank packs a set again only after the exchange in
 * between, for which each peer packed after its copies out of that set, on the same stream. */
#include "base/system.h"
#include "halo/transport.h"

#include <stdlib.h>

/* The relay's tags are its directions. */
enum { TAG_OFFER = PACK_MAX_BOXES, TAG_PACKED, TAG_CLOSED };

/* What a rank tells its peers of its buffer. */
struct offer {
    struct memory_handle handle;
    int64_t set_cells;
    int64_t face_start[PACK_MAX_BOXES]; /* by tag */
};

struct peer {
    int rank;
    struct offer offer;
    double *memory;
    MPI_Request tell, hear; /* persistent; unused if the peer is this rank */
    bool fetched;
};

struct peers {
    struct device *device;
    MPI_Comm communicator;
    struct route out, in;
    double *sets, *received;
    int set; /* of this exchange */
    int count;
    struct peer peer[PACK_MAX_BOXES];
    struct event *packed;
    struct round round;
    bool told;
};

static bool is_other(const struct peer *peer)
{
    return peer->rank != world_rank();
}

/* Gives each other peer `bytes` of `data`, and takes as many into its offer. */
static void swap_with_peers(struct peers *p, const void *data, int bytes, int tag)
{
    MPI_Request requests[2 * PACK_MAX_BOXES];
    int count = 0;
    for (struct peer *peer = p->peer; peer < p->peer + p->count; peer++)
        if (is_other(peer)) {
            MPI_CHECK(MPI_Irecv(&peer->offer, bytes, MPI_BYTE, peer->rank, tag, p->communicator,
                                &requests[count++]));
            MPI_CHECK(MPI_Isend(data, bytes, MPI_BYTE, peer->rank, tag, p->communicator,
                                &requests[count++]));
        }
    MPI_CHECK(MPI_Waitall(count, requests, MPI_STATUSES_IGNORE));
}

static void find_peers(struct peers *p)
{
    for (int b = 0; b < p->out.pack.box_count; b++) {
        int k = 0;
        while (k < p->count && p->peer[k].rank != p->out.faces[b].rank)
            k++;
        if (k == p->count)
            p->peer[p->count++].rank = p->out.faces[b].rank;
    }
    p->told = p->count == 1 && !is_other(&p->peer[0]);
}

static void open_peers(struct peers *p)
{
    struct offer own = {.set_cells = route_cells(&p->out)};
    for (int b = 0; b < p->out.pack.box_count; b++)
        own.face_start[p->out.faces[b].tag] = p->out.pack.offsets[b];
    struct error error;
    if (!p->told && !p->device->ops->share(p->device, p->sets, &own.handle, &error))
        fail("cannot share the halo buffer: %s", error.message);
    swap_with_peers(p, &own, sizeof own, TAG_OFFER);

    for (struct peer *peer = p->peer; peer < p->peer + p->count; peer++) {
        if (!is_other(peer)) {
            peer->offer = own;
            peer->memory = p->sets;
            continue;
        }
        peer->memory = p->device->ops->open_shared(p->device, &peer->offer.handle, &error);
        if (!peer->memory)
            fail("cannot open the halo buffer of rank %d: %s", peer->rank, error.message);
        MPI_CHECK(
            MPI_Send_init(NULL, 0, MPI_BYTE, peer->rank, TAG_PACKED, p->communicator, &peer->tell));
        MPI_CHECK(
            MPI_Recv_init(NULL, 0, MPI_BYTE, peer->rank, TAG_PACKED, p->communicator, &peer->hear));
    }
}

struct peers *peers_create(const struct transport_plan *plan)
{
    struct device *device = plan->device;
    struct peers *p = allocate(1, sizeof *p);
    p->device = device;
    p->communicator = plan->communicator;
    p->out = route_plan(plan->tile, plan->neighbours, plan->setup.depth, 0, false);
    p->in = route_plan(plan->tile, plan->neighbours, plan->setup.depth, 0, true);
    const size_t bytes = (size_t)route_cells(&p->out) * sizeof(double);
    p->sets = device->ops->allocate(device, MEMORY_SHARED, 2 * bytes);
    p->received = p->in.pack.buffer = device->ops->allocate(device, MEMORY_DEVICE, bytes);
    p->packed = device->ops->event_create(device);
    find_peers(p);
    open_peers(p);
    return p;
}

void peers_destroy(struct peers *p)
{
    const struct device_ops *ops = p->device->ops;
    for (struct peer *peer = p->peer; peer < p->peer + p->count; peer++)
        if (is_other(peer)) {
            ops->close_shared(p->device, peer->memory);
            MPI_CHECK(MPI_Request_free(&peer->tell));
            MPI_CHECK(MPI_Request_free(&peer->hear));
        }
    swap_with_peers(p, NULL, 0, TAG_CLOSED);
    ops->event_destroy(p->device, p->packed);
    ops->release(p->device, MEMORY_SHARED, p->sets);
    ops->release(p->device, MEMORY_DEVICE, p->received);
    route_free(&p->out);
    route_free(&p->in);
    free(p);
}

void peers_begin(struct peers *p, struct round round)
{
    p->round = round;
    p->set = 1 - p->set;
    p->out.pack.buffer = p->sets + p->set * route_cells(&p->out);
    round_pack(p->device, round, &p->out.pack);
    p->device->ops->event_record(p->device, p->packed, round.stream);
    for (struct peer *peer = p->peer; peer < p->peer + p->count; peer++) {
        peer->fetched = false;
        if (is_other(peer)) {
            p->told = false;
            MPI_CHECK(MPI_Start(&peer->hear));
        }
    }
}

/* Faces that follow each other in both buffers go in one copy. */
static void fetch(struct peers *p, struct peer *peer)
{
    const double *set = peer->memory + p->set * peer->offer.set_cells;
    const int64_t *to = p->in.pack.offsets;
    const int64_t *from = peer->offer.face_start;
    const struct face *faces = p->in.faces;
    phase_begin(p->round.clock, PHASE_TO_DEVICE, p->round.stream);
    for (int first = 0, end = 1; first < p->in.pack.box_count; first = end++) {
        if (faces[first].rank != peer->rank)
            continue;
        while (end < p->in.pack.box_count && faces[end].rank == peer->rank &&
               from[faces[end].tag] - from[faces[first].tag] == to[end] - to[first])
            end++;
        p->device->ops->copy(p->device, p->round.stream,
                             copy_of(p->received + to[first], set + from[faces[first].tag],
                                     (size_t)(to[end] - to[first]) * sizeof(double)));
    }
    phase_end(p->round.clock, p->round.stream);
    peer->fetched = true;
}

static bool is_complete(struct peers *p, const struct peer *peer, MPI_Request *request)
{
    if (!is_other(peer))
        return true;
    const double began = p->round.clock ? clock_seconds() : 0.0;
    int complete = 0;
    MPI_CHECK(MPI_Test(request, &complete, MPI_STATUS_IGNORE));
    if (p->round.clock && p->told)
        p->round.clock->host_seconds += clock_seconds() - began;
    return complete;
}

bool peers_progress(struct peers *p)
{
    if (!p->told && p->device->ops->event_done(p->device, p->packed)) {
        for (struct peer *peer = p->peer; peer < p->peer + p->count; peer++)
            if (is_other(peer))
                MPI_CHECK(MPI_Start(&peer->tell));
        p->told = true;
    }
    bool done = p->told;
    for (struct peer *peer = p->peer; peer < p->peer + p->count; peer++) {
        if (!peer->fetched && is_complete(p, peer, &peer->hear))
            fetch(p, peer);
        done = done && peer->fetched && is_complete(p, peer, &peer->tell);
    }
    return done;
}

void peers_unpack(struct peers *p)
{
    round_pack(p->device, p->round, &p->in.pack);
}

bool peers_check(const struct halo_site *site, struct error *error)
{
    struct device *device = site->device;
    if (!device || world_size() == world_nodes())
        return true;
    void *own = device->ops->allocate(device, MEMORY_SHARED, sizeof(double));
    struct memory_handle handle = {{0}};
    bool ok = error_agree(device->ops->share(device, own, &handle, error), error);
    struct memory_handle *all = allocate((size_t)world_node_size(), sizeof handle);
    MPI_CHECK(MPI_Allgather(&handle, sizeof handle, MPI_BYTE, all, sizeof handle, MPI_BYTE,
                            world_node()));
    for (int k = 0; ok && k < world_node_size(); k++) {
        if (k == world_node_rank())
            continue;
        void *opened = device->ops->open_shared(device, &all[k], error);
        ok = opened != NULL;
        if (opened)
            device->ops->close_shared(device, opened);
    }
    free(all);
    world_barrier();
    device->ops->release(device, MEMORY_SHARED, own);
    if (ok)
        return true;
    const struct error cause = *error;
    return error_set(error,
                     "a rank cannot open another's GPU memory: %s. The cards need peer access, and "
                     "each rank must see them all (with Slurm, --gpu-bind=none)",
                     cause.message);
}
