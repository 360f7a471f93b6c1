/* Writes one HDF5 file under a temporary name. What the file system refuses is told by h5_finish;
 * any other error of HDF5 is a `fail`. Both remove the file. Private to this folder. */
#ifndef HALOCLINE_OUTPUT_H5_WRITER_H
#define HALOCLINE_OUTPUT_H5_WRITER_H

#include "core/box.h"
#include "core/context.h"
#include "output/h5_file.h"
#include "output/mpi_file.h"

/* The message for a short write, for which MPI-IO gives no cause. */
#define H5_CUT_SHORT "a write was cut short, as by a full disk or a limit on the size of files"

/* It lives on the caller's stack, and borrows its strings. */
struct h5_writer {
    const char *path;              /* the name that the file will get in the end */
    const char *first_name;        /* the name under which it is created or opened */
    const struct context *sharers; /* the ranks that write through MPI-IO; NULL for one rank */
    struct mpi_name mpi_name;
    struct h5_file file;
    struct error refusal; /* why the file is not open */
    struct cleanup cleanup;
};

/* h5_finish must follow either of these, whether or not it succeeds. The first is for one rank,
 * and passes `attribute_heap` to h5_file_create. */
bool h5_create(struct h5_writer *writer, const char *path, const char *first_name,
               bool attribute_heap);
/* Collective, as are h5_write_box and h5_finish after it. Opens a file that h5_create has made. */
bool h5_reopen(struct h5_writer *writer, const struct context *context, const char *path,
               const char *first_name);
/* Closes the file, and leaves it under its temporary name. With several ranks, the caller must
 * have closed its datasets. */
bool h5_finish(struct h5_writer *writer, struct error *error);
/* Removes the file under both of its temporary names. */
void h5_abandon(const char *path, const char *first_name);

/* Returns `result` unless it is negative. */
#define H5_CHECK(writer, call) h5_check((writer), (call), #call)
hid_t h5_check(const struct h5_writer *writer, hid_t result, const char *call);

struct h5_shape {
    int rank;
    int64_t lengths[3];
    int64_t chunk[3]; /* zeros for a contiguous dataset, whose space is allotted at once */
    bool unlimited;   /* the first dimension */
    bool single;      /* float32, not float64 */
};

/* With `nan_fill`, HDF5's fill value is NaN. */
hid_t h5_dataset(const struct h5_writer *writer, const char *name, struct h5_shape shape,
                 bool nan_fill);
/* For one rank. Makes holes for all chunks of a map, and lists where they start, in bytes. */
void h5_allot_chunks(struct h5_writer *writer, hid_t dataset, struct box map, int64_t width,
                     int64_t height, int64_t *offsets);

/* Writes this rank's box, which may be empty, into the last two dimensions, or the only one. */
void h5_write_box(const struct h5_writer *writer, hid_t dataset, struct box box,
                  const double *values);

/* For one rank. */
void h5_write_whole(const struct h5_writer *writer, hid_t dataset, const double *values);

void h5_put_text(const struct h5_writer *writer, hid_t object, const char *name, const char *value);
void h5_put_integer(const struct h5_writer *writer, hid_t object, const char *name, int64_t value);
void h5_put_number(const struct h5_writer *writer, hid_t object, const char *name, double value);
void h5_put_numbers(const struct h5_writer *writer, hid_t object, const char *name,
                    const double *values, int count);

#endif
