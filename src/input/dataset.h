/* One horizontal slice of a variable in a netCDF or HDF5 file, read piece by piece and remapped to
 * the model's grid. Every rank opens the file for itself; only its main thread may call these. */
#ifndef HALOCLINE_INPUT_DATASET_H
#define HALOCLINE_INPUT_DATASET_H

#include "core/context.h"
#include "input/data_selection.h"
#include "input/time_axis.h"
#include "output/kept_coordinates.h"

struct dataset;

/* NULL if it cannot be used; the message names the file and the cause, but not the key.
 * `selection` must outlive the dataset. */
struct dataset *dataset_open(const struct context *context, const struct data_selection *selection,
                             struct error *error);
void dataset_close(struct dataset *dataset);

/* The variable's units, owned by the dataset; NULL if it has none. */
const char *dataset_units(const struct dataset *dataset);

/* The data's own grid, for grid.like; `radius` is left 0. A curvilinear or rotated one borrows its
 * metric from the dataset. If it is Gaussian, uneven or has rows on the poles, this is the nearest
 * cell-centred grid, and `exact` is false. */
bool dataset_grid(const struct dataset *dataset, struct grid *grid, bool *exact,
                  struct error *error);

/* What a snapshot on the grid keeps of the dataset that grid.like names. `variable` is the
 * snapshot's own name. Call kept_coordinates_free whether or not it succeeds. */
bool dataset_keep(struct dataset *dataset, const struct grid *grid, const char *variable,
                  bool with_values, struct kept_coordinates *kept, struct error *error);

/* Fills the window's values, row by row; NaN where missing. For a wall, see remap_face. Its indices
 * are mostly ascending: they wrap at a periodic edge, and may repeat. A value depends only on its
 * cell, never on which others are asked for. */
bool dataset_remap(struct dataset *dataset, const struct grid *grid, const struct window *window,
                   double *values, struct error *error);

/* NULL unless the selection follows it. The other two are only for such a dataset. */
const struct time_axis *dataset_time_axis(const struct dataset *dataset);
/* Chooses the slice that dataset_remap reads, until anything else is read. */
void dataset_select_map(struct dataset *dataset, int64_t map);
/* Borrows all three. */
struct timeline_reader *dataset_reader(struct dataset *dataset, const struct grid *grid,
                                       const struct window *window);

/* Collective. Warns of what is doubtful in the values that the ranks have read so far. */
void dataset_warn(struct dataset *dataset);

/* Part `part` of `parts` of a checksum over the slice's values and axes. The parts add up, with
 * wrapping, to a sum that does not depend on how many there are. */
bool dataset_fingerprint(struct dataset *dataset, int part, int parts, uint64_t *sum,
                         struct error *error);

#endif
