/* Where the work runs: one interface, in CUDA's terms, for the cpu, cuda and emulated devices.
 *
 * Work on one stream runs in order; work on different streams in any order, unless an event ties
 * it. A call that goes wrong ends the run with its cause. Whoever creates memory, a stream or an
 * event destroys it before the device is closed. */
#ifndef HALOCLINE_DEVICE_DEVICE_H
#define HALOCLINE_DEVICE_DEVICE_H

#include "base/error.h"
#include "kernels/calls.h"

#include <stddef.h>

enum device_kind { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA, DEVICE_EMULATED };
extern const char *const device_names[]; /* by kind, then NULL */

enum memory_kind {
    MEMORY_DEVICE,  /* only kernels and copies may touch it */
    MEMORY_MANAGED, /* migrates to whoever touches it */
    MEMORY_PINNED,  /* on the host, page-locked */
};

struct device;
struct stream;
struct event;

/* `rows` pieces of `bytes` each, the pitches apart. */
struct copy {
    void *to;
    const void *from;
    size_t bytes, rows, to_pitch, from_pitch;
};

/* What MPI does with a buffer while it has it. */
enum loan { LOAN_ENDED, LOAN_FOR_READING, LOAN_FOR_WRITING };

struct device_ops {
    void (*close)(struct device *);
    double (*free_memory)(struct device *); /* bytes, for all ranks that share the card */

    /* Aligned to at least 128 bytes, and not cleared. */
    void *(*allocate)(struct device *, enum memory_kind, size_t bytes);
    void (*release)(struct device *, enum memory_kind, void *memory);

    struct stream *(*stream_create)(struct device *, bool urgent);
    void (*stream_destroy)(struct device *, struct stream *);
    void (*stream_wait_event)(struct device *, struct stream *, struct event *);
    void (*stream_synchronize)(struct device *, struct stream *);

    /* An event that was never recorded counts as done. */
    struct event *(*event_create)(struct device *);
    void (*event_destroy)(struct device *, struct event *);
    void (*event_record)(struct device *, struct event *, struct stream *);
    bool (*event_done)(struct device *, struct event *);

    void (*synchronize)(struct device *);

    void (*clear)(struct device *, struct stream *, void *memory, size_t bytes);
    void (*copy)(struct device *, struct stream *, struct copy);
    void (*prefetch)(struct device *, struct stream *, void *managed, size_t bytes, bool to_host);
    void (*pack)(struct device *, struct stream *, const struct pack *);
    void (*sweep)(struct device *, struct stream *, const struct sweep *);

    /* Says what MPI holds. Only the emulated device has this: it checks that no work touches it. */
    void (*lend)(struct device *, const void *buffer, size_t bytes, enum loan);

    /* Opens a named range for a profiler, or with NULL closes the last. May itself be NULL. */
    void (*range)(const char *name);
};

struct device {
    const struct device_ops *ops;
    enum device_kind kind;
    char name[256];
    char identity[40];       /* the same for ranks that share a card, and only for those */
    int index, visible;      /* which card, of how many that this rank sees */
    bool concurrent_managed; /* the host may touch managed memory while kernels run */
};

/* Opens this rank's device; the card is chosen by the rank's place in its node. DEVICE_AUTO takes
 * cuda if it is usable; else cpu, and leaves the reason in `error`. NULL if it is not available. */
struct device *device_open(enum device_kind kind, struct error *error);
void device_close(struct device *device);

/* The CUDA version that this build was compiled with, such as 12090; 0 without CUDA. */
int device_cuda_version(void);

/* The shape for a kind of device, even if there is none here. */
struct sweep_shape device_sweep_shape(enum device_kind kind, enum stencil_form form, bool forced);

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
