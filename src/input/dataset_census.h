/* Counts what reading a map leaves out, to warn where that looks like a mistake in the file: values
 * outside the valid range, and repeated columns that are no copies. */
#ifndef HALOCLINE_INPUT_DATASET_CENSUS_H
#define HALOCLINE_INPUT_DATASET_CENSUS_H

#include "core/context.h"
#include "input/input_values.h"
#include "remap/axis.h"

/* Of one rank. Start from {0}. */
struct census {
    struct range_count range;
    double mismatch; /* the largest difference between a column and its copy */
    double size;     /* the largest magnitude of a value; only needed where there are copies */
    bool of_cells;   /* the copies are on a curvilinear grid */
    bool warned_of_range, warned_of_copies;
};

/* Adds what a thread has counted. */
void census_merge(struct census *all, const struct census *part);
void census_add_sizes(struct census *census, const double *values, int64_t count);

/* Takes the value of a repeated column into its cell. A copy only fills a gap. The parts of a split
 * cell give their mean, or for categories the wider part wins. */
void census_merge_repeat(struct census *census, const struct repeated_column *repeat, bool majority,
                         double value, double *cell);

/* Collective. Gives each warning at most once, and starts the counts anew. `place` names the map
 * among several, or is "". */
void census_warn(const struct context *context, struct census *census,
                 const struct input_variable *variable, const struct encoding *encoding,
                 const char *path, const char *place);

#endif
