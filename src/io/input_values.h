/* From the numbers that a variable stores to those that it means: unsigned, unpacked, and NaN where
 * missing. */
#ifndef HALOCLINE_IO_INPUT_VALUES_H
#define HALOCLINE_IO_INPUT_VALUES_H

#include "io/input_file.h"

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

bool encoding_read(const struct input_variable *variable, struct encoding *encoding,
                   struct error *error);

/* Reads a block, in the file's order. */
bool input_read(const struct input_variable *variable, const struct encoding *encoding,
                const size_t *start, const size_t *count, double *values, struct error *error);

/* All of a small variable, or NULL. The caller frees it. */
double *input_read_all(const struct input_variable *variable, struct error *error);

#endif
