/* The places and sizes of a grid's cells, where they are not even. */
#ifndef HALOCLINE_MESH_METRIC_H
#define HALOCLINE_MESH_METRIC_H

#include "mesh/grid.h"

/* In metres. A ratio is a face's length over the distance between the centres on either side; at a
 * wall, over the cell's width. */
enum measure {
    MEASURE_AREA, /* 0 for a cell that has no place, and so cannot be in use */
    MEASURE_WEST_RATIO,
    MEASURE_SOUTH_RATIO,
    MEASURE_SKEW, /* the cosine of the angle between its row and its column, without its sign */
    SMOOTHING_MEASURES,
    MEASURE_WEST_LENGTH = SMOOTHING_MEASURES,
    MEASURE_SOUTH_LENGTH,
    MEASURE_X, /* its centre, as the file has it; in degrees on the sphere */
    MEASURE_Y,
    MEASURES
};

/* The first member of each kind of metric. Nothing is collective. */
struct metric {
    bool by_row; /* all cells of a row are alike */
    /* Makes ready for that box, which may reach beyond the grid, until it is called for another. */
    bool (*cover)(struct metric *, struct box, struct error *);
    /* Within that box. A place has the bits of the cell or face that it stands for. Several
     * threads may call it at once. */
    void (*measure)(const struct metric *, enum measure, struct span_of_cells, double *values);
    /* The centre of any cell. False if it has none. */
    bool (*place)(struct metric *, int64_t i, int64_t j, double at[AXES]);
    /* The global index of the cell with the nearest centre; -1 if the point is outside the grid. */
    bool (*locate)(struct metric *, const double at[AXES], int64_t *cell, struct error *);
};

static inline double metric_of_cell(const struct metric *metric, enum measure what, int64_t i,
                                    int64_t j)
{
    double value = 0.0;
    metric->measure(metric, what, (struct span_of_cells){i, j, 1}, &value);
    return value;
}

#endif
