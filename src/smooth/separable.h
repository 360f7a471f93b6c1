/* A file's own longitudes and latitudes, or its x and y, as finite volumes: from west to east and
 * from south to north, whatever the file's order. */
#ifndef HALOCLINE_SMOOTH_SEPARABLE_H
#define HALOCLINE_SMOOTH_SEPARABLE_H

#include "input/dataset_coordinates.h"
#include "mesh/metric.h"

/* A cell's measures are each the product of its column's factor and its row's. */
struct metric_factors {
    double of[SMOOTHING_MEASURES];
};

/* Owns its arrays. It must not be moved. */
struct separable {
    struct metric metric; /* has the SMOOTHING_MEASURES, and cannot locate */
    struct storage storage;
    struct source_axis axes[AXES];
    struct metric_factors *factors[AXES];
    bool on_pole[SIDES]; /* the southern or northern row is a single point */
};

/* `path` is for warnings. Call separable_free whether or not it succeeds. */
bool separable_make(const struct context *context, struct separable *self,
                    const struct coordinates *coordinates, const char *path, struct error *error);
void separable_free(struct separable *self);

#endif
