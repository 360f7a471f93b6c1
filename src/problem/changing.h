/* A field or a wall that changes with time or with the state, as the device evaluates it. */
#ifndef HALOCLINE_PROBLEM_CHANGING_H
#define HALOCLINE_PROBLEM_CHANGING_H

#include "core/operations.h"
#include "problem/source.h"

/* The value at some time is the first map's, plus `share` of the way to the second's. */
struct map_pair {
    int64_t first, second;
    double share;
    int64_t next; /* the map after them; -1 if there is none */
};

/* Reads one window of any map of a timeline. */
struct timeline_reader {
    bool (*read)(struct timeline_reader *, int64_t map, double *values, struct error *);
    /* The same in two parts. The first only takes the map from its file, and is false if it cannot.
     * Any thread may call the second. */
    bool (*fetch)(struct timeline_reader *, int64_t map);
    bool (*finish)(struct timeline_reader *, double *values, struct error *);
    void (*destroy)(struct timeline_reader *);
};

/* Maps that follow each other in time. Times are in seconds since step 0. No call is collective. */
struct timeline {
    struct map_pair (*pair_at)(const struct timeline *, double seconds);
    /* The window must outlive the reader. */
    struct timeline_reader *(*open)(struct timeline *, const struct window *);
    const struct source *source; /* that a reader's failure is blamed on */
};

/* Its source owns it. */
struct changing {
    const struct instruction *program;
    int length;
    int input_count;
    struct changing_input {
        struct source *of_place; /* NULL for a timeline */
        struct timeline *timeline;
    } inputs[MOST_INPUTS];
    /* Gives the program's numbers at that time. Not collective. */
    void (*numbers_at)(const struct changing *, double seconds, double *numbers);
    bool follows_time, follows_state;
};

#endif
