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

struct halo_mode {
    const char *name;
    enum memory_kind field_memory; /* unless parallel.memory says otherwise */
    int64_t piece_cells;           /* larger faces move in pieces; 0 moves all at once */
    bool wraps_on_device; /* for one rank; then the functions after `obstacle` are unused */

    /* Why the mode cannot work on this device, or NULL. */
    const char *(*obstacle)(const struct device *);

    struct halo_buffer (*allocate)(struct device *, size_t bytes);
    void (*release)(struct device *, struct halo_buffer);

    /* Queues the move of some cells between the two views. NULL if nothing has to move. */
    void (*move)(struct device *, struct stream *, struct halo_buffer, int64_t first, int64_t cells,
                 enum halo_way);
    /* Queues what readies a used buffer for its next writer, on that side. May be NULL. */
    void (*recycle)(struct device *, struct stream *, struct halo_buffer, enum halo_way);
};

extern const struct halo_mode halo_host, halo_pinned, halo_managed, halo_direct;

/* Both end in NULL. The names are static. */
extern const struct halo_mode *const halo_modes[];
const char *const *halo_mode_names(void);

const struct halo_mode *halo_default_mode(enum device_kind kind);

/* Why the mode cannot work on this device with so many ranks, or NULL. */
const char *halo_obstacle(const struct halo_mode *mode, const struct device *device, int64_t ranks);

/* Obstacles that several modes share. */
const char *halo_needs_gpu(const struct device *device);
const char *halo_needs_managed_memory(const struct device *device);

#endif
