/* Goes through the maps of a variable, and reads each part of the file once, however it is chunked.
 * A stack of interleaved maps is sorted in memory, or if it is too large through a scratch file.
 * Where there is none to be had, it is read once for each batch that fits. Nothing is collective,
 * but all ranks meet the maps in the same order. */
#ifndef HALOCLINE_SMOOTH_STACK_H
#define HALOCLINE_SMOOTH_STACK_H

#include "smooth/stack_plan.h"

struct stack_setup {
    struct box area;     /* of each map, in the file's indices */
    int64_t batch_bytes; /* the most to hold of a stack, though never less than a map */
    const char *beside;  /* a file in the folder for the scratch file, or NULL; not owned */
    double other_bytes;  /* the space to leave free there */
    int sharing;         /* how many ranks put a scratch file there */
    const struct slice
        *leader; /* another, of the same shape, whose order of maps it takes; or NULL */
};

struct stack {
    struct slice *slice; /* not owned; its `start` names the map at hand */
    struct stack_setup setup;
    struct stack_plan plan;
    int64_t value_bytes; /* stored numbers are held as floats where that is exact */
    int64_t batch_maps;
    int time_position; /* stacks follow each other along it first, as they share a mask; or -1 */

    int64_t map;             /* the one at hand, counted within its stack */
    double *block;           /* in the file's order */
    char *sorted;            /* a block, map by map */
    char *batch;             /* each block in turn, with room for `batch_maps` of its maps */
    int scratch;             /* the same for the whole stack; -1 if there is none */
    struct error no_scratch; /* why not, if one was wanted; else empty */
};

/* Starts at the slice's first map. Takes its memory only once it reads. */
void stack_open(struct stack *stack, struct slice *slice, struct stack_setup setup);
void stack_close(struct stack *stack);
/* The most memory that it takes. */
double stack_bytes(const struct stack *stack);

/* Fills `numbers` with the area of the map at hand, row by row, as it is stored: `value_bytes` for
 * each, and not decoded. Each map must be read before moving on. */
bool stack_read(struct stack *stack, void *numbers, struct error *error);
/* False after the last map. */
bool stack_next(struct stack *stack);

#endif
