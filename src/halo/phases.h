/* Times the phases of steps by the device's events. A clock that is NULL times nothing. */
#ifndef HALOCLINE_HALO_PHASES_H
#define HALOCLINE_HALO_PHASES_H

#include "device/device.h"

enum phase {
    PHASE_PACK,
    PHASE_TO_HOST,
    PHASE_MPI_WAIT, /* by the host's clock, but for a stream's wait for its peers */
    PHASE_TO_DEVICE,
    PHASE_UNPACK,
    PHASE_RIM,
    PHASE_INTERIOR,
    PHASES
};
extern const char *const phase_names[PHASES];

/* Start from {device}. */
struct phase_clock {
    struct device *device;
    double host_seconds; /* waited for MPI */
    struct lap *laps;
    int used, made;
};

/* Around what is queued on one stream. They do not nest. */
void phase_begin(struct phase_clock *clock, enum phase phase, struct stream *stream);
void phase_end(struct phase_clock *clock, struct stream *stream);
/* What has just ended did the work of that phase too. */
void phase_also(struct phase_clock *clock, enum phase phase);

/* Once the device is idle: the sum for each phase since the last reading. */
void phase_clock_read(struct phase_clock *clock, double seconds[PHASES]);
void phase_clock_free(struct phase_clock *clock);

#endif
