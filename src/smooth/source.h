/* The variable to be smoothed, and this rank's band of one of its maps. Nothing is collective. */
#ifndef HALOCLINE_SMOOTH_SOURCE_H
#define HALOCLINE_SMOOTH_SOURCE_H

#include "io/dataset_slice.h"
#include "smooth/mesh.h"

/* Owns all but `path`. */
struct source {
    const char *path;
    bool open;
    int file;
    struct coordinates coordinates;
    struct slice slice; /* the map at hand */
    struct mesh mesh;

    struct box band;
    struct box seen; /* the band, and the row south of it if there is one */
    double *stored;  /* the rows of `seen`, in the file's order of rows and of columns */
    double *cells;   /* `seen` on the mesh; NaN where missing */
};

/* Call source_close whether or not it succeeds. */
bool source_open(struct source *source, const char *path, const char *variable,
                 struct error *error);
void source_close(struct source *source);

/* The most that reading a map takes on the host. */
double source_bytes(const struct source *source);
void source_allocate(struct source *source);

/* Fills `stored` and `cells`. Refuses values that are infinite, or would be in the output. */
bool source_read(struct source *source, struct error *error);

/* Puts the band's `cells` back at the stored points that were not missing, and returns the first of
 * the band's rows in `stored`. */
double *source_restore(struct source *source);

#endif
