/* The members of a dataset. Private to this folder. */
#ifndef HALOCLINE_INPUT_DATASET_MEMBERS_H
#define HALOCLINE_INPUT_DATASET_MEMBERS_H

#include "input/dataset.h"
#include "input/dataset_coordinates.h"
#include "input/dataset_slice.h"
#include "input/point_file.h"
#include "remap/face.h"

struct dataset {
    const struct context *context;
    const struct data_selection *selection;
    struct input_file file;
    char *units;
    struct coordinates coordinates;
    struct time_axis time; /* without maps, unless the selection follows it */
    struct slice slice;
    struct grid own_grid;
    bool own_grid_is_exact;
    struct remap_source source; /* its axes are made for `axes_grid`, if that has cells */
    struct grid axes_grid;
    struct point_file points; /* these two are open unless the grid is rectilinear */
    struct curvilinear curvilinear;
};

/* As dataset_remap, for a grid with a metric, on which the data must lie already. */
bool dataset_take(struct dataset *dataset, const struct grid *grid, const struct window *window,
                  double *values, struct error *error);
/* Adds the centres and corners of a grid that is not rectilinear to a checksum. */
bool dataset_hash_points(struct dataset *dataset, int part, int parts, uint64_t *sum,
                         struct error *error);
void dataset_fill_gaps(const struct dataset *dataset, double *values, int64_t count);

/* Makes the dataset's source ready for that grid. */
bool dataset_prepare(struct dataset *dataset, const struct grid *grid, struct error *error);
/* With the dataset's source, or a copy that reads from elsewhere. */
bool dataset_remap_from(const struct dataset *dataset, const struct remap_source *source,
                        const struct grid *grid, const struct window *window, double *values,
                        struct error *error);

#endif
