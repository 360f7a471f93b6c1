/* The centres and corners of a curvilinear grid's cells, as a file stores them. */
#ifndef HALOCLINE_MESH_POINTS_H
#define HALOCLINE_MESH_POINTS_H

#include "mesh/grid.h"
#include "mesh/vector.h"

#define CORNERS 4

/* The first member of each kind. Nothing is collective. */
struct point_source {
    int64_t stored[AXES];
    bool on_sphere, has_corners;
    /* Row by row, `each` for a cell: its centre, or its CORNERS. Degrees or metres, or NaN. */
    bool (*read)(struct point_source *, struct box, int each, double *x, double *y, struct error *);
    void (*rest)(struct point_source *); /* lets go of what it holds for reading */
};

/* The centres of some whole rows. Those that a file only pads with are NaN. Owns its arrays. */
struct points {
    struct box box;
    double *x, *y;
    struct vector *at;
};

/* Takes what there is of those rows. Call points_free whether or not it succeeds. */
bool points_read(struct points *points, struct point_source *source, int64_t y0, int64_t y1,
                 struct error *error);
void points_free(struct points *points);

/* NO_VECTOR beyond what was read. */
static inline struct vector points_at(const struct points *points, int64_t i, int64_t j)
{
    const struct box box = points->box;
    return i >= 0 && i < box.x1 && j >= box.y0 && j < box.y1 ? points->at[box_index(box, i, j)]
                                                             : NO_VECTOR;
}

/* Whether two numbers can be a place at all. */
static inline bool point_is_possible(bool on_sphere, double x, double y)
{
    return on_sphere ? fabs(x) <= 720.0 && fabs(y) <= 90.001 : fabs(x) < 1e19 && fabs(y) < 1e19;
}

#endif
