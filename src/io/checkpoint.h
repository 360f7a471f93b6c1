/* Checkpoints: a state and all else that a restart needs, under checksums. docs/output.md gives the
 * format. All calls are collective, and give the same verdict on every rank. */
#ifndef HALOCLINE_IO_CHECKPOINT_H
#define HALOCLINE_IO_CHECKPOINT_H

#include "base/box.h"
#include "base/text.h"

#define CHECKPOINT_FORMAT_VERSION 1

enum checkpoint_integer {
    CHECKPOINT_NX,
    CHECKPOINT_NY,
    CHECKPOINT_STEP,
    CHECKPOINT_START_YEAR,
    CHECKPOINT_INTEGERS
};
enum checkpoint_number { CHECKPOINT_DT, CHECKPOINT_START_SECONDS, CHECKPOINT_NUMBERS };
enum checkpoint_text {
    CHECKPOINT_VERSION,
    CHECKPOINT_VARIABLE,
    CHECKPOINT_SETTINGS,
    CHECKPOINT_IDENTITY,
    CHECKPOINT_PARENT, /* "" for none */
    CHECKPOINT_FIELDS_CHECKSUM,
    CHECKPOINT_STATE_CHECKSUM,
    CHECKPOINT_NUMBERS_CARRIED, /* lines of "name = number" */
    CHECKPOINT_ARRAYS_CARRIED,  /* lines of "name = checksum"; checkpoint_write fills it in */
    CHECKPOINT_TEXTS
};

/* A header that was read owns its texts. */
struct checkpoint_header {
    int64_t integer[CHECKPOINT_INTEGERS];
    double number[CHECKPOINT_NUMBERS];
    char *text[CHECKPOINT_TEXTS];
};

enum checkpoint_verdict { CHECKPOINT_WHOLE, CHECKPOINT_DAMAGED, CHECKPOINT_TOO_NEW };

/* More arrays over the grid. */
struct checkpoint_arrays {
    int count;
    /* Puts this rank's tile of one into `values`, and returns its name. */
    const char *(*fetch)(const void *context, int index, double *values);
    const void *context;
};

/* `values` holds the tile row by row, with NaN where a cell is left out. The file is read
 * back into it before it gets its name. */
void checkpoint_write(const char *path, struct checkpoint_header header, struct box tile,
                      double *values, struct checkpoint_arrays arrays);

/* The messages give the cause, but not the path. */
enum checkpoint_verdict checkpoint_read_header(const char *path, struct checkpoint_header *header,
                                               struct error *error);
/* The tiles of all ranks must cover the header's grid. The first also checks the other arrays. */
bool checkpoint_read_state(const char *path, const struct checkpoint_header *header,
                           struct box tile, double *values, struct error *error);
bool checkpoint_read_array(const char *path, const struct checkpoint_header *header,
                           const char *name, struct box tile, double *values, struct error *error);
/* Puts the path, and whether it is too new or else not whole, before the cause. */
void checkpoint_blame(const char *path, enum checkpoint_verdict verdict, struct error *error);
/* Checks all arrays, in little memory. */
bool checkpoint_verify(const char *path, const struct checkpoint_header *header,
                       struct error *error);
void checkpoint_header_free(struct checkpoint_header *header);

/* The share in a state's checksum of `count` cells, from that with the global index `first`. The
 * shares add up, wrapping. Neither of these is collective. */
uint64_t checksum_cells(int64_t first, const double *values, int64_t count);
struct label checksum_text(uint64_t sum);

#endif
