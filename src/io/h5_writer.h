/* One HDF5 file under its temporary name. Any failure removes it and ends the run. Private to this
 * folder. */
#ifndef HALOCLINE_IO_H5_WRITER_H
#define HALOCLINE_IO_H5_WRITER_H

#include "base/box.h"
#include "base/error.h"

#include <hdf5.h>

/* MPI-IO gives no cause for this. */
#define H5_CUT_SHORT "a write was cut short, as by a full disk or a limit on the size of files"

enum h5_writers {
    H5_THIS_RANK,
    H5_ALL_RANKS, /* through MPI-IO; every call is then collective */
};

/* Borrows `path`, the real name. */
struct h5_writer {
    const char *path;
    enum h5_writers writers;
    hid_t file;
};

struct h5_writer h5_create(const char *path, enum h5_writers writers);
/* Collective. Takes the disk space for the file up to the end of these datasets. */
void h5_reserve(const struct h5_writer *writer, const hid_t *datasets, int count);
/* Closes the file, and leaves it under its temporary name. */
void h5_finish(struct h5_writer *writer);

/* For this rank alone, without MPI-IO: a damaged file then cannot hang a collective call. Negative
 * on failure. */
hid_t h5_open_to_read(const char *path, struct error *error);
/* Closes anything that was opened for reading, unless it is negative. */
void h5_let_go(hid_t object);

/* Lustre often has no locks. Negative on failure. */
herr_t h5_without_locks(hid_t access);

/* Returns `result` unless it is negative. */
#define H5_CHECK(writer, call) h5_check((writer), (call), #call)
hid_t h5_check(const struct h5_writer *writer, hid_t result, const char *call);

/* The deepest cause of HDF5's last error. */
void h5_last_error(struct error *error);

/* Of float64. With `nan_fill`, NaN is its _FillValue. The caller closes it with h5_close. */
hid_t h5_dataset(const struct h5_writer *writer, const char *name, int rank, const int64_t *shape,
                 bool nan_fill);
void h5_close(const struct h5_writer *writer, hid_t dataset);
/* Where the values lie in the file, row by row, in bytes. */
int64_t h5_offset(const struct h5_writer *writer, hid_t dataset);

/* Writes this rank's box, which may be empty, into the last two dimensions, or the only one. */
void h5_write_box(const struct h5_writer *writer, hid_t dataset, struct box box,
                  const double *values);

/* Selects a box as h5_write_box does. Negative on failure; not collective. */
herr_t h5_select_box(hid_t space, struct box box);
/* MPI-IO moves less than 2 GiB in one call: the box's share for call number `index`. */
int64_t h5_pieces(struct box box);
struct box h5_piece(struct box box, int64_t index);

void h5_put_text(const struct h5_writer *writer, hid_t object, const char *name, const char *value);
void h5_put_integer(const struct h5_writer *writer, hid_t object, const char *name, int64_t value);
void h5_put_number(const struct h5_writer *writer, hid_t object, const char *name, double value);

#endif
