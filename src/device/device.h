/* Where the work runs: one interface, in CUDA's terms, for the cpu, cuda and emulated devices.
 *
 * Work on one stream runs in order; work on different streams in any order, unless an event ties
 * it. A call that goes wrong ends the run with its cause. Whoever creates memory, a stream or an
 * event destroys it before the device is closed. */
#ifndef HALOCLINE_DEVICE_DEVICE_H
#define HALOCLINE_DEVICE_DEVICE_H

#include "core/collectives.h"
#include "kernels/calls.h"
#include "kernels/fields.h"
#include "kernels/rows.h"

#include <stddef.h>

enum device_kind { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA, DEVICE_EMULATED };
extern const char *const device_names[]; /* by kind, then NULL */

enum memory_kind {
    MEMORY_DEVICE,     /* only kernels and copies may touch it */
    MEMORY_SHARED,     /* the same, and the node's other ranks can open it */
    MEMORY_MANAGED,    /* migrates to whoever touches it */
    MEMORY_ADVISED,    /* managed, but kept on the host, where kernels reach it */
    MEMORY_PINNED,     /* on the host, page-locked by the driver */
    MEMORY_MAPPED,     /* the same, and kernels reach it through kernel_view */
    MEMORY_REGISTERED, /* the program's own, page-locked afterwards */
    MEMORY_PAGEABLE,   /* the program's own; a copy to or from it holds up the host */
    MEMORY_KINDS
};
extern const char *const memory_names[]; /* by kind, then NULL */

/* Names MEMORY_SHARED to another process. */
struct memory_handle {
    _Alignas(8) char bytes[64];
};

#define IDENTITY_BYTES 40

struct device;
struct stream;
struct event;
struct graph;
struct vectors;

/* `rows` pieces of `bytes` each, the pitches apart. */
struct copy {
    void *to;
    const void *from;
    size_t bytes, rows, to_pitch, from_pitch;
};

/* What MPI does with a buffer while it has it. */
enum loan { LOAN_ENDED, LOAN_FOR_READING, LOAN_FOR_WRITING };

/* Device memory that is sent to a rank, or received from one. */
struct parcel {
    char *start;
    size_t bytes;
    int rank;
};

/* Words in memory that kernels can reach, by which the streams of different ranks order each other.
 */
struct flags {
    uint32_t *words[PACK_MAX_BOXES];
    int count;
    uint32_t value;
    struct poll meanwhile; /* for the emulated device, whose host does the setting */
};

/* NCCL among the context's ranks, or what stands in for it. */
struct nccl_ops {
    /* Both are collective. The second gives all ranks one verdict, and makes the device's
     * communicator unless it has one. */
    bool (*check)(struct device *, struct error *);
    bool (*connect)(struct device *, struct error *);
    /* Queues one group, of `count` sends and as many receives. Ranks that exchange parcels queue
     * their groups in the same order. */
    void (*exchange)(struct device *, struct stream *, const struct parcel *sends,
                     const struct parcel *receives, int count);
    void (*watch)(struct device *); /* fails if queued work has; may be NULL */
};

struct device_ops {
    void (*close)(struct device *);
    void (*select)(struct device *);        /* makes it this thread's current card; may be NULL */
    double (*free_memory)(struct device *); /* bytes, for all ranks that share the card */
    /* The identity of any card that this rank sees; left alone if that one does not answer. The cpu
     * device lacks this. */
    void (*identify)(const struct device *, int index, char identity[IDENTITY_BYTES]);

    /* Aligned to at least 128 bytes, and not cleared. */
    void *(*allocate)(struct device *, enum memory_kind, size_t bytes);
    void (*release)(struct device *, enum memory_kind, void *memory);
    /* Whether kernels can touch a caller's memory. Without this, they can touch any. */
    bool (*reaches)(struct device *, const void *memory);
    bool (*hides)(struct device *, const void *memory); /* from the host; may be NULL */
    void *(*kernel_view)(struct device *, void *mapped_or_locked);

    /* A rank cannot open its own memory, and all close it before its owner releases it. */
    bool (*share)(struct device *, void *shared, struct memory_handle *, struct error *);
    void *(*open_shared)(struct device *, const struct memory_handle *, struct error *);
    void (*close_shared)(struct device *, void *opened);

    /* Page-locks whole pages of the program's own. The cpu device lacks these three. */
    bool (*lock)(struct device *, void *memory, size_t bytes, struct error *);
    void (*unlock)(struct device *, void *memory);
    const struct nccl_ops *nccl;

    struct stream *(*stream_create)(struct device *, bool urgent);
    void (*stream_destroy)(struct device *, struct stream *);
    void (*stream_wait_event)(struct device *, struct stream *, struct event *);
    void (*stream_synchronize)(struct device *, struct stream *);

    /* The first sets the flags once the stream's earlier work can be seen by other ranks. The
     * second holds up the stream until they have the value. A card may run its streams in one line,
     * so a rank queues whatever a neighbour needs of it before it waits for that neighbour. The cpu
     * device lacks these two. */
    void (*stream_set_flags)(struct device *, struct stream *, const struct flags *);
    void (*stream_wait_flags)(struct device *, struct stream *, const struct flags *);

    /* Between the first two, what is queued on the stream, and on streams that come to wait for it,
     * goes into a graph instead of running. Those streams must lead back into it, and wait only for
     * events of the same capture. The host must not wait or ask for anything meanwhile. The cpu
     * device lacks these four. */
    void (*capture_begin)(struct device *, struct stream *);
    struct graph *(*capture_end)(struct device *, struct stream *);
    void (*graph_launch)(struct device *, struct stream *, struct graph *);
    void (*graph_destroy)(struct device *, struct graph *);

    /* An event that was never recorded counts as done. */
    struct event *(*event_create)(struct device *);
    void (*event_destroy)(struct device *, struct event *);
    void (*event_record)(struct device *, struct event *, struct stream *);
    bool (*event_done)(struct device *, struct event *);

    /* An event that also notes when it is done, which makes it slower. */
    struct event *(*timer_create)(struct device *);
    double (*seconds_between)(struct device *, struct event *first, struct event *last);

    void (*synchronize)(struct device *);

    void (*clear)(struct device *, struct stream *, void *memory, size_t bytes);
    void (*copy)(struct device *, struct stream *, struct copy);
    void (*prefetch)(struct device *, struct stream *, void *managed, size_t bytes, bool to_host);
    void (*masked_copy)(struct device *, struct stream *, const struct masked_copy *);
    void (*pack)(struct device *, struct stream *, const struct pack *);
    void (*sweep)(struct device *, struct stream *, const struct sweep *);
    /* Only the cpu device has this, since only its sweeps hold up the caller. */
    void (*sweep_and_poll)(struct device *, const struct sweep *, const struct poll *);
    void (*rows)(struct device *, struct stream *, const struct rows *);
    void (*fields)(struct device *, struct stream *, const struct field_call *);

    /* Says what MPI holds. Only the emulated device has this: it checks that no work touches it. */
    void (*lend)(struct device *, const void *buffer, size_t bytes, enum loan);

    /* A Thrust device_vector of `count` doubles, and its partner on the host: `*host` if that is
     * given, else a host_vector, to whose data it is set. Only the cuda device has these. */
    struct vectors *(*vectors_create)(double **host, size_t count);
    void (*vectors_assign)(struct vectors *, bool to_host);
    void (*vectors_destroy)(struct vectors *);

    /* Opens a named range for a profiler, or with NULL closes the last. May itself be NULL. */
    void (*range)(const char *name);
};

struct device {
    const struct device_ops *ops;
    const struct context *context; /* borrowed */
    enum device_kind kind;
    char name[256];
    char driver[32];               /* its version; empty if unknown */
    char identity[IDENTITY_BYTES]; /* the same for ranks that share a card, and only for those */
    char pci_address[16];          /* such as 0000:3b:00.0; empty for the cpu device */
    int index, visible;            /* which card, of how many that this rank sees */
    bool concurrent_managed;       /* the host may touch managed memory while kernels run */
    void *nccl;                    /* the communicator, once it is connected */
    bool mpi_aware; /* MPI may be given its memory; set by whoever has found that out */
};

/* Opens this rank's device; the card is chosen by the rank's place in its node. DEVICE_AUTO takes
 * cuda if it is usable; else cpu, and leaves the reason in `error`. NULL if it is not available. */
struct device *device_open(const struct context *context, enum device_kind kind,
                           struct error *error);
/* Collective. The same, but NULL on all ranks unless all get one kind of device. */
struct device *device_open_on_all_ranks(const struct context *context, enum device_kind kind,
                                        struct error *error);
/* Collective. Whether all ranks have one kind. `error` holds what device_open left there. */
bool device_agree(const struct device *device, struct error *error);
/* Both take NULL. */
void device_select(struct device *device);
void device_close(struct device *device);

/* The CUDA version that this build was compiled with, such as "12.9"; empty without CUDA. */
struct label device_cuda_version(void);

struct card_sharing {
    int ranks;  /* on this rank's card */
    bool first; /* this is the first of them */
};
/* Collective. */
struct card_sharing device_sharing(const struct device *device);

/* The shape for a kind of device, even if there is none here. */
struct sweep_shape device_sweep_shape(enum device_kind kind, struct sweep_kind sweep,
                                      struct box tile);

static inline bool memory_is_on_card(enum memory_kind kind)
{
    return kind == MEMORY_DEVICE || kind == MEMORY_SHARED;
}

static inline bool memory_is_managed(enum memory_kind kind)
{
    return kind == MEMORY_MANAGED || kind == MEMORY_ADVISED;
}

static inline bool device_reaches(struct device *device, const void *memory)
{
    return !device->ops->reaches || device->ops->reaches(device, memory);
}

static inline bool device_hides(struct device *device, const void *memory)
{
    return device->ops->hides && device->ops->hides(device, memory);
}

/* What is queued on `later` from now on runs after all that is queued on `earlier` so far. */
static inline void device_follow(struct device *device, struct stream *later,
                                 struct stream *earlier, struct event *event)
{
    device->ops->event_record(device, event, earlier);
    device->ops->stream_wait_event(device, later, event);
}

static inline void device_range_begin(const struct device *device, const char *name)
{
    if (device->ops->range)
        device->ops->range(name);
}

static inline void device_range_end(const struct device *device)
{
    device_range_begin(device, NULL);
}

static inline struct copy copy_of(void *to, const void *from, size_t bytes)
{
    return (struct copy){to, from, bytes, 1, bytes, bytes};
}

#endif
