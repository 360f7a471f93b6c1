/* One axis of a file's grid, as cells with edges in ascending order. */
#ifndef HALOCLINE_IO_REMAP_AXIS_H
#define HALOCLINE_IO_REMAP_AXIS_H

#include "grid/grid.h"

enum axis_kind { AXIS_PLAIN, AXIS_LONGITUDE, AXIS_LATITUDE };

/* As the file has them. */
struct axis_points {
    int64_t count;
    double *centres; /* NULL without coordinates */
    double *bounds;  /* a pair for each point, or NULL */
    bool single;     /* stored as float32 */
};

struct source_cell {
    int64_t stored; /* its index in the file */
    double centre, lower, upper;
};

struct source_axis {
    enum axis_kind kind;
    int64_t count; /* without repeated longitudes */
    struct source_cell *cells;
    bool even;
    double rounding; /* how far an edge may lie from where it was meant to be */
};

/* Points that give no width (no coordinates, or one without bounds) span `from` to `to`. The
 * message continues "the axis NAME ". Call source_axis_free whether or not it succeeds. */
bool source_axis_make(struct source_axis *axis, const struct axis_points *points,
                      enum axis_kind kind, double from, double to, struct error *error);
void source_axis_free(struct source_axis *axis);

static inline double source_axis_from(const struct source_axis *axis)
{
    return axis->cells[0].lower;
}

static inline double source_axis_to(const struct source_axis *axis)
{
    return axis->cells[axis->count - 1].upper;
}

#endif
