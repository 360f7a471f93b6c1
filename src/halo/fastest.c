#include "halo/fastest.h"

#include "system/system.h"

#include <math.h>
#include <stdlib.h>

/* A mode counts with its best try, since a disturbance only ever slows. */
#define TRIES 4
#define SECONDS_PER_TRY 0.005
#define MOST_REPEATS 1000

struct test_bed {
    struct device *device;
    struct halo_shape shape;
    struct halo_arrays arrays;
    struct stream *stream;
};

/* Of the slowest rank. */
static double seconds_per_exchange(const struct test_bed *bed, struct exchange *x, int repeats)
{
    const double began = clock_seconds();
    for (int k = 0; k < repeats; k++) {
        exchange_begin(x, bed->arrays, bed->stream, NULL);
        exchange_end(x);
    }
    exchange_synchronize(x, bed->stream);
    return ranks_max(bed->device->context, (clock_seconds() - began) / repeats);
}

static double time_mode(const struct test_bed *bed, const struct halo_mode *mode)
{
    struct exchange *x =
        exchange_create(bed->device, bed->shape, (struct exchange_setup){.mode = mode});
    double best = seconds_per_exchange(bed, x, 1);
    for (int k = 0; k < TRIES; k++) {
        const int repeats = (int)fmin(ceil(SECONDS_PER_TRY / fmax(best, 1e-9)), MOST_REPEATS);
        best = fmin(best, seconds_per_exchange(bed, x, repeats));
    }
    bed->device->ops->synchronize(bed->device);
    exchange_destroy(x);
    return best;
}

/* The caller's arrays may fill the device, so the rows, levels and fields of this one lie on top of
 * each other. The values mean nothing, and the messages have their true size. */
static const struct halo_mode *time_all(struct device *device, struct halo_shape shape,
                                        const struct halo_mode *const *modes, int count)
{
    const int64_t *width = shape.width;
    const int64_t pitch = 2 * width[AXIS_X] + ROW_ALIGNMENT;
    const size_t bytes =
        (size_t)((shape.ny + 2 * width[AXIS_Y]) * pitch + shape.nx) * (size_t)shape.element;
    char *memory = device->ops->allocate(device, MEMORY_DEVICE, bytes);
    void **origins = allocate((size_t)shape.fields, sizeof(void *));
    for (int k = 0; k < shape.fields; k++)
        origins[k] = memory + (width[AXIS_Y] * pitch + width[AXIS_X]) * shape.element;
    const struct test_bed bed = {
        device, shape, {origins, pitch, 0}, device->ops->stream_create(device, true)};
    device->ops->clear(device, bed.stream, memory, bytes);

    const struct halo_mode *fastest = modes[0];
    double least = INFINITY;
    for (int m = 0; m < count; m++) {
        const double seconds = time_mode(&bed, modes[m]);
        fastest = seconds < least ? modes[m] : fastest;
        least = fmin(least, seconds);
    }
    device->ops->stream_destroy(device, bed.stream);
    device->ops->release(device, MEMORY_DEVICE, memory);
    free(origins);
    return fastest;
}

const struct halo_mode *halo_fastest_mode(const struct halo_site *site, struct halo_shape shape)
{
    const struct halo_mode *modes[HALO_MODES];
    const int count = halo_auto_candidates(site, modes);
    return count > 1 && ranks_any(site->context, halo_bytes(shape) > 0.0)
               ? time_all(site->device, shape, modes, count)
               : halo_default_mode(site->kind);
}
