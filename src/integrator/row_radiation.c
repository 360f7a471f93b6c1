#include "integrator/row_radiation.h"

#include <stdlib.h>

void row_radiation_open(struct row_radiation *radiation, const struct hierarchy *hierarchy,
                        const struct radiation *given, struct box rows, const double *areas)
{
    struct device *device = hierarchy->device;
    const size_t count = (size_t)box_height(rows);
    const size_t bytes = count * sizeof(struct radiation_row);
    *radiation = (struct row_radiation){
        .hierarchy = hierarchy, .given = given, .rows = rows, .areas = areas};
    radiation->on_host = device->ops->allocate(device, MEMORY_PINNED, bytes);
    radiation->on_device = device->ops->allocate(device, MEMORY_DEVICE, bytes);
    for (int k = 0; k < RADIATION_SAMPLES; k++)
        radiation->sun[k] = allocate(count, sizeof(double));
}

void row_radiation_close(struct row_radiation *radiation)
{
    if (!radiation->hierarchy)
        return;
    struct device *device = radiation->hierarchy->device;
    device->ops->release(device, MEMORY_PINNED, radiation->on_host);
    device->ops->release(device, MEMORY_DEVICE, radiation->on_device);
    for (int k = 0; k < RADIATION_SAMPLES; k++)
        free(radiation->sun[k]);
}

static void sample(struct row_radiation *radiation, enum radiation_sample which, double seconds,
                   double span)
{
    if (!radiation->hierarchy)
        return;
    const struct radiation *given = radiation->given;
    radiation->heat[which] =
        given->mean(given->closure, seconds, span, radiation->rows, radiation->sun[which]);
}

void row_radiation_fit_line(struct row_radiation *radiation, double seconds, double dt)
{
    sample(radiation, RADIATION_MEAN, seconds, dt);
    if (radiation->last_end.seconds == seconds - 0.5 * dt && radiation->last_end.span == dt) {
        double *spare = radiation->sun[RADIATION_AT_START];
        radiation->sun[RADIATION_AT_START] = radiation->sun[RADIATION_AT_END];
        radiation->sun[RADIATION_AT_END] = spare;
        radiation->heat[RADIATION_AT_START] = radiation->heat[RADIATION_AT_END];
    } else {
        sample(radiation, RADIATION_AT_START, seconds - 0.5 * dt, dt);
    }
    radiation->last_end.seconds = seconds + 0.5 * dt;
    radiation->last_end.span = dt;
    sample(radiation, RADIATION_AT_END, radiation->last_end.seconds, dt);
}

void row_radiation_set_on_line(struct row_radiation *radiation, double offset)
{
    if (!radiation->hierarchy)
        return;
    struct device *device = radiation->hierarchy->device;
    const int64_t rows = radiation->hierarchy->levels[0].rows;
    device->ops->synchronize(device); /* no copy may still be reading on_host */
    const double heat =
        radiation->heat[RADIATION_MEAN] +
        offset * (radiation->heat[RADIATION_AT_END] - radiation->heat[RADIATION_AT_START]);
    for (int64_t j = 0; j < rows; j++) {
        const double rise =
            radiation->sun[RADIATION_AT_END][j] - radiation->sun[RADIATION_AT_START][j];
        radiation->on_host[j] = (struct radiation_row){
            radiation->areas[j], radiation->sun[RADIATION_MEAN][j] + offset * rise, heat};
    }
    device->ops->copy(device, radiation->hierarchy->stream,
                      copy_of(radiation->on_device, radiation->on_host,
                              (size_t)rows * sizeof *radiation->on_host));
}

void row_radiation_set_mean(struct row_radiation *radiation, double seconds, double span)
{
    sample(radiation, RADIATION_MEAN, seconds, span);
    row_radiation_set_on_line(radiation, 0.0);
}
