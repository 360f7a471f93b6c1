#include "halo/phases.h"

#include <stdlib.h>

const char *const phase_names[PHASES] = {"pack",   "to_host", "mpi_wait", "to_device",
                                         "unpack", "rim",     "interior"};

struct lap {
    unsigned phases; /* a bit for each */
    struct event *begin, *end;
};

void phase_begin(struct phase_clock *clock, enum phase phase, struct stream *stream)
{
    if (!clock)
        return;
    struct device *device = clock->device;
    if (clock->used == clock->made) {
        clock->laps = reallocate(clock->laps, (size_t)++clock->made, sizeof(struct lap));
        clock->laps[clock->used].begin = device->ops->timer_create(device);
        clock->laps[clock->used].end = device->ops->timer_create(device);
    }
    clock->laps[clock->used].phases = 1U << phase;
    device->ops->event_record(device, clock->laps[clock->used].begin, stream);
}

void phase_end(struct phase_clock *clock, struct stream *stream)
{
    if (clock)
        clock->device->ops->event_record(clock->device, clock->laps[clock->used++].end, stream);
}

void phase_also(struct phase_clock *clock, enum phase phase)
{
    if (clock)
        clock->laps[clock->used - 1].phases |= 1U << phase;
}

void phase_clock_read(struct phase_clock *clock, double seconds[PHASES])
{
    for (int phase = 0; phase < PHASES; phase++)
        seconds[phase] = phase == PHASE_MPI_WAIT ? clock->host_seconds : 0.0;
    for (int k = 0; k < clock->used; k++) {
        const struct lap lap = clock->laps[k];
        const double taken = clock->device->ops->seconds_between(clock->device, lap.begin, lap.end);
        for (int phase = 0; phase < PHASES; phase++)
            seconds[phase] += lap.phases >> phase & 1 ? taken : 0.0;
    }
    clock->used = 0;
    clock->host_seconds = 0.0;
}

void phase_clock_free(struct phase_clock *clock)
{
    for (int k = 0; k < clock->made; k++) {
        clock->device->ops->event_destroy(clock->device, clock->laps[k].begin);
        clock->device->ops->event_destroy(clock->device, clock->laps[k].end);
    }
    free(clock->laps);
}
