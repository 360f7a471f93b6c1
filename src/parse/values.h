/* Numbers and units as people type them. Messages name the cause, but not the key. */
#ifndef HALOCLINE_PARSE_VALUES_H
#define HALOCLINE_PARSE_VALUES_H

#include "core/calendar.h"
#include "mesh/grid.h"

/* SPAN_DEFAULT is `output.every` when it is not given: the first and last states. */
struct span {
    enum { SPAN_DEFAULT, SPAN_NEVER, SPAN_STEPS, SPAN_TIME, SPAN_WALL } kind;
    int64_t steps;
    double seconds;
};

/* The most cells on a side of the grid. */
#define MOST_CELLS INT64_C(2147483647)

/* Reads the decimal number that `text` starts with, whose exponent may be Fortran's (9.0d-1).
 * Returns its length, or 0 if there is none. One that is too large is infinite. */
size_t value_scan_number(const char *text, double *number);

/* The length of the name that `text` starts with: a letter or _, then letters, digits and _. */
size_t value_scan_name(const char *text);

/* Each of these reads all of `text`, which has no space around it. */
bool value_number(const char *text, double *number, struct error *error);
bool value_count(const char *text, int64_t least, int64_t most, int64_t *count,
                 struct error *error);
bool value_duration(const char *text, double *seconds, struct error *error); /* 0 or more */
bool value_length(const char *text, double *metres, struct error *error);    /* more than 0 */
/* "N steps" or a duration; with `may_be_wall`, also a duration followed by "wall". */
bool value_span(const char *text, bool may_be_wall, struct span *span, struct error *error);
/* "[D-]HH:MM:SS"; false for anything else. */
bool value_clock(const char *text, double *seconds);
/* "2x3" */
bool value_shape(const char *text, int64_t shape[AXES], struct error *error);
/* Two numbers, in the order given. */
bool value_pair(const char *text, double *first, double *second, struct error *error);
bool value_choice(const char *text, const char *const *choices, int *index, struct error *error);

#endif
