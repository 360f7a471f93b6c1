/* One axis of a file's grid, as cells with edges in ascending order. */
#ifndef HALOCLINE_REMAP_AXIS_H
#define HALOCLINE_REMAP_AXIS_H

#include "mesh/storage.h"

/* How a warning about bounds that cannot be used ends. */
#define WITHOUT_BOUNDS "they are ignored, and the edges are put midway between its points"

enum axis_kind { AXIS_PLAIN, AXIS_LONGITUDE, AXIS_LATITUDE };

/* An axis's centres and bounds, as the file has them. */
struct axis_points {
    int64_t count;
    double *centres;            /* NULL without coordinates */
    double *bounds;             /* a pair for each point, or NULL */
    bool single, single_bounds; /* stored as float32 */
};

struct source_cell {
    int64_t stored; /* its index in the file */
    double centre, lower, upper;
};

/* Owns its arrays. */
struct source_axis {
    enum axis_kind kind;
    int64_t count; /* without repeated longitudes */
    struct source_cell *cells;
    int64_t repeat_count;
    struct repeated_column *repeats;
    bool even;
    bool has_holes;       /* its bounds leave stretches without cells */
    double rounding;      /* how far an edge may lie from where it was meant to be */
    struct error warning; /* empty if there is none */
};

/* Points that give no width (no coordinates, or one without bounds) span `from` to `to`. The
 * message and the warning continue "the axis NAME ". Call source_axis_free whether or not it
 * succeeds. */
bool source_axis_make(struct source_axis *axis, const struct axis_points *points,
                      enum axis_kind kind, double from, double to, struct error *error);
void source_axis_free(struct source_axis *axis);

/* Whether cell k shares an edge with the one before. Where longitudes go round, the last cell comes
 * before the first. */
bool source_axis_joins(const struct source_axis *axis, int64_t k);

/* The edges of an even axis are free of the rounding that its stored centres may have. */
static inline double source_axis_centre(const struct source_axis *axis, int64_t k)
{
    const struct source_cell *cell = &axis->cells[k];
    return axis->even ? 0.5 * (cell->lower + cell->upper) : cell->centre;
}

static inline double source_axis_from(const struct source_axis *axis)
{
    return axis->cells[0].lower;
}

static inline double source_axis_to(const struct source_axis *axis)
{
    return axis->cells[axis->count - 1].upper;
}

#endif
