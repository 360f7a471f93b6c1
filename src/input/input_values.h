/* From the numbers that a variable stores to those that it means: unsigned, unpacked, and NaN where
 * missing. */
#ifndef HALOCLINE_INPUT_INPUT_VALUES_H
#define HALOCLINE_INPUT_INPUT_VALUES_H

#include "input/input_file.h"

#define ENCODING_MAX_MARKS 16

struct encoding {
    bool enumerated;      /* a netCDF enum of one byte */
    double unsigned_span; /* added to negative numbers; 0 without _Unsigned */
    int mark_count;
    double marks[ENCODING_MAX_MARKS]; /* stored numbers that stand for "missing" */
    double least, most;               /* the valid stored numbers */
    bool packed;
    double scale, offset;
};

/* What a valid range did to the stored numbers that were not marked as missing. Start from {0}. */
struct range_count {
    int64_t kept, removed;
    double least, most; /* of those that were removed */
};

void range_count_merge(struct range_count *all, struct range_count part);

bool encoding_read(const struct input_variable *variable, struct encoding *encoding,
                   struct error *error);

/* For coordinates, whose stated range often belongs to another convention. */
bool encoding_read_unlimited(const struct input_variable *variable, struct encoding *encoding,
                             struct error *error);

/* Reads a block of stored numbers, in the file's order. */
bool input_read(const struct input_variable *variable, const struct encoding *encoding,
                const size_t *start, const size_t *count, double *values, struct error *error);

/* The same for a type that float32 holds exactly. */
bool input_read_single(const struct input_variable *variable, const size_t *start,
                       const size_t *count, float *values, struct error *error);

/* Turns stored numbers into values, in place, and adds them to `range`. */
void input_decode(const struct encoding *encoding, double *values, int64_t count,
                  struct range_count *range);

/* Says why a variable's values could not be read, given the library's status, and is false. */
bool input_blame_read(const struct input_variable *variable, int status, struct error *error);

#endif
