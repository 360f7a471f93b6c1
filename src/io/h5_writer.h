/* One HDF5 file, written by all ranks together and published only when it is whole.
 * Every call is collective, and any failure ends the run. Private to this folder. */
#ifndef HALOCLINE_IO_H5_WRITER_H
#define HALOCLINE_IO_H5_WRITER_H

#include "base/box.h"
#include "base/error.h"

#include <hdf5.h>

/* Borrows `path`. */
struct h5_writer {
    const char *path;
    hid_t file;
};

struct h5_writer h5_create(const char *path);
void h5_publish(struct h5_writer *writer);

/* Returns `result` unless it is negative. */
#define H5_CHECK(writer, call) h5_check((writer), (call), #call)
hid_t h5_check(const struct h5_writer *writer, hid_t result, const char *call);

/* The deepest cause of HDF5's last error. */
void h5_last_error(struct error *error);

/* Of float64. With `nan_fill`, NaN is its _FillValue. The caller closes it with h5_close. */
hid_t h5_dataset(const struct h5_writer *writer, const char *name, int rank, const int64_t *shape,
                 bool nan_fill);
void h5_close(const struct h5_writer *writer, hid_t dataset);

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
