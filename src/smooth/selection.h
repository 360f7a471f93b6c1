/* Which variables of a file are worked on: those that are named, or else all that are maps. */
#ifndef HALOCLINE_SMOOTH_SELECTION_H
#define HALOCLINE_SMOOTH_SELECTION_H

#include "smooth/side_map.h"

#define MOST_PARTS 2

/* A variable, or the two parts of a vector. */
struct subject {
    int parts;
    struct input_variable variable[MOST_PARTS];
    struct coordinates coordinates; /* of each part */
    bool along_grid; /* the parts are along its rows and columns, not east and north */
    char *name;      /* "ocean/sst", or "u, v" */
};

/* Owns its subjects, of which the vectors come first. */
struct selection {
    int count;
    struct subject *subjects;
    bool is_whole_file; /* no variable was named */
};

/* Not collective. Call selection_free whether or not it succeeds. */
bool selection_make(struct selection *selection, const struct smooth_request *request,
                    const struct side_map sides[MAP_USES], int file, struct error *error);
void selection_free(struct selection *selection);

/* Whether the whole file's selection would have it. If so, the caller frees the coordinates. Else
 * `why_not` is empty, or says why a variable that may be a map is not taken. */
bool selection_is_map(const struct input_variable *variable, struct coordinates *coordinates,
                      struct error *why_not);

#endif
