/* The grid that a variable lies on, of any kind, in bands of whole rows. Nothing is collective. */
#ifndef HALOCLINE_SMOOTH_MESH_H
#define HALOCLINE_SMOOTH_MESH_H

#include "input/point_file.h"
#include "mesh/tile.h"
#include "smooth/separable.h"

/* Borrows the open file, and owns the rest. It must not be moved. */
struct mesh {
    const struct context *context;
    struct coordinates coordinates;
    bool transposed; /* from what coordinates_read gives */
    bool has_points;
    struct point_file points;
    struct separable separable; /* only one of these two is made */
    struct curvilinear curvilinear;

    const struct storage *storage;
    struct grid grid;
    struct box band, stored; /* this rank's cells, and the file's rows that hold them */
};

/* `path` is for warnings. Call mesh_close whether or not it succeeds. */
bool mesh_open(const struct context *context, struct mesh *mesh,
               const struct input_variable *variable, const char *path, struct error *error);
void mesh_close(struct mesh *mesh);

/* Refuses a variable whose coordinates give its cells no size. */
bool mesh_check_coordinates(const struct input_variable *variable,
                            const struct coordinates *coordinates, struct error *error);
/* Whether two variables of one file have the same grid. */
bool mesh_is_shared(const struct coordinates *one, const struct coordinates *other);

/* The band of one of this launch's ranks, on that grid. */
struct tile mesh_band(const struct context *context, const struct grid *grid, int rank);

/* "curvilinear; periodic, with 2 repeated columns". The caller frees it. */
char *mesh_text(const struct mesh *mesh);

#endif
