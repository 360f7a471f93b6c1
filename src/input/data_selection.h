/* Which map to read: a file, one of its variables, and an index along each of its other axes. */
#ifndef HALOCLINE_INPUT_DATA_SELECTION_H
#define HALOCLINE_INPUT_DATA_SELECTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DATA_MAX_INDICES 8

enum data_timing { DATA_STILL, DATA_TIMED, DATA_CYCLIC, DATA_TABLE };

/* Whoever fills it in owns the strings. */
struct data_selection {
    char *name; /* by which formulas know it, in lower case */
    char *path; /* usable from the working directory; with an image, only its name in messages */
    /* The bytes of a whole file, to be read instead of `path`, or NULL. They are borrowed, and
     * must not change while a dataset is open on them. */
    const void *image;
    size_t image_bytes;
    char *variable; /* NULL for a table */
    enum data_timing timing;
    int64_t start_year; /* from which a time axis counts */
    int64_t columns[2]; /* of a table, from 1; 0 if not chosen */
    int index_count;
    int64_t indices[DATA_MAX_INDICES];
    bool majority; /* the values are categories, so a cell takes the one that covers most of it */
    bool has_fill;
    double fill; /* for cells without data */
};

#endif
