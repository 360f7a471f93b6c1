/* A map that goes with the variables, on their grid: of lengths, or a mask. It may have some of
 * their other axes, as a mask has depth. Nothing is collective. */
#ifndef HALOCLINE_SMOOTH_SIDE_MAP_H
#define HALOCLINE_SMOOTH_SIDE_MAP_H

#include "input/dataset_slice.h"
#include "smooth/mesh.h"
#include "smooth/smooth.h"

/* Borrows the request. It must not be moved. */
struct side_map {
    const struct smooth_request *request;
    enum map_use use;
    char *path;
    bool has_own_file, has_mesh;
    struct input_file file;
    struct input_variable variable;
    struct coordinates coordinates;
    struct mesh own;
    double metres; /* in one of its unit */

    /* From side_maps_attach. */
    const struct mesh *mesh;
    const struct storage *storage;
    int64_t shift; /* its column of cells that is the mesh's first */
    struct slice slice;
    int follows[INPUT_MAX_RANK]; /* the variable's axis that each of its own is; or -1 */
    bool takes_first_level;      /* since the variable has none */
    bool is_read;
};

/* `file` is the request's input, open. Call side_map_close whether or not it succeeds. */
bool side_map_open(struct side_map *side, const struct smooth_request *request, enum map_use use,
                   const struct input_file *file, struct error *error);
void side_map_close(struct side_map *side);

/* Whether it is that variable of the request's input. */
bool side_map_is(const struct side_map *side, const struct input_variable *variable);

/* Those of them that are open. Refuses a variable that one does not fit. */
bool side_maps_attach(struct side_map sides[MAP_USES], struct mesh *mesh, const struct slice *slice,
                      struct error *error);
/* Fills the band with what goes with the variable's map at `start`: lengths in metres, and NaN
 * where missing or, in a mask, closed. Unless it has `changed`, they are left as the last call gave
 * them. */
bool side_map_read(struct side_map *side, const size_t *start, double *values, bool *changed,
                   struct error *error);
/* Puts the option before the message, and is false. */
bool side_map_blame(const struct side_map *side, struct error *error);

#endif
