/* The metric of a grid of rows and columns that bend. It holds the rows that were last covered, and
 * reads others from its points as they are asked for. Nothing is collective. */
#ifndef HALOCLINE_MESH_CURVILINEAR_H
#define HALOCLINE_MESH_CURVILINEAR_H

#include "mesh/metric.h"
#include "mesh/points.h"
#include "mesh/storage.h"

/* Borrows the source, and owns the rest. It must not be moved. */
struct curvilinear {
    struct metric metric;
    struct point_source *source;
    struct storage storage;
    double radius; /* m; 1 on the plane. It may be changed at any time. */
    int measures;  /* it has those before this one */

    struct box held; /* with a further column and row, for the last faces */
    double *values[MEASURES];
    int located_count;
    struct located {
        double at[AXES];
        int64_t cell;
    } * located;
};

/* Finds how the cells are joined. Call curvilinear_close whether or not it succeeds. */
bool curvilinear_open(struct curvilinear *self, struct point_source *source, int measures,
                      struct error *error);
void curvilinear_close(struct curvilinear *self);

/* The grid that has it as its metric. */
struct grid curvilinear_grid(struct curvilinear *self);
/* Whether they have the same cells in the same places. False only if either cannot be read. */
bool curvilinear_compare(struct curvilinear *one, struct curvilinear *other, bool *same,
                         struct error *error);

/* What covering a box takes. */
double curvilinear_bytes(const struct curvilinear *self, struct box box);

/* NULL unless the grid's metric is of this kind. */
struct curvilinear *curvilinear_of(const struct grid *grid);

#endif
