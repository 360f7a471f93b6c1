#include "output/h5_writer.h"

#include "core/collectives.h"
#include "output/h5_reader.h"
#include "system/files.h"
#include "system/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PIECE_CELLS (INT64_C(1) << 27) /* MPI-IO moves less than 2 GiB in one call */

hid_t h5_check(const struct h5_writer *writer, hid_t result, const char *call)
{
    if (result >= 0)
        return result;
    const int cause = writer->sharers ? errno : writer->file.storage.cause;
    struct error error;
    h5_last_error(&error);
    /* MPI-IO hides the system's reason behind a general one. */
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EACCES || cause == EROFS ||
        cause == EIO)
        error_write(&error, "%s", strerror(cause));
    else if (strstr(error.message, "write failed"))
        error_write(&error, "%s", H5_CUT_SHORT);
    h5_abandon(writer->path, writer->first_name); /* the handler of failures may not return */
    fail("cannot write %s: %s (in %.*s)", writer->path, error.message, (int)strcspn(call, "("),
         call);
}

void h5_abandon(const char *path, const char *first_name)
{
    (void)unlink(first_name); /* else the next run removes it */
    file_abandon(path);
}

static void abandon_writer(void *argument)
{
    struct h5_writer *w = argument;
    h5_abandon(w->path, w->first_name);
    mpi_name_free(&w->mpi_name);
}

static void begin(struct h5_writer *w, const char *path, const char *first_name)
{
    *w = (struct h5_writer){.path = path, .first_name = first_name};
    cleanup_push(&w->cleanup, abandon_writer, w);
}

bool h5_create(struct h5_writer *w, const char *path, const char *first_name, bool attribute_heap)
{
    begin(w, path, first_name);
    h5_abandon(path, first_name);
    return h5_file_create(&w->file, first_name, attribute_heap, &w->refusal);
}

/* A tile's rows are scattered over the file, so a few ranks should gather them into large writes.
 * An MPI ignores the hints that it does not know. "collective_buffering" is left out: with it, Open
 * MPI's OMPIO lets each rank write its own rows. */
static MPI_Info collective_hints(void)
{
    static const char *const pairs[][2] = {{"romio_cb_write", "enable"},
                                           {"cb_buffer_size", "33554432"}};
    MPI_Info hints = MPI_INFO_NULL;
    MPI_CHECK(MPI_Info_create(&hints));
    for (int k = 0; k < COUNT_OF(pairs); k++)
        MPI_CHECK(MPI_Info_set(hints, pairs[k][0], pairs[k][1]));
    return hints;
}

bool h5_reopen(struct h5_writer *w, const struct context *context, const char *path,
               const char *first_name)
{
    begin(w, path, first_name);
    if (context->size == 1)
        return h5_file_open(&w->file, first_name, O_RDWR, &w->refusal);
    h5_file_begin(&w->file);
    /* MPI-IO would hang if only some of the ranks could open the file. */
    if (!shared_file_opens(context, first_name, O_RDWR, &w->refusal) ||
        !error_agree(context, mpi_name_make(&w->mpi_name, first_name, &w->refusal), &w->refusal))
        return false;
    w->sharers = context;
    hid_t access = H5_CHECK(w, H5Pcreate(H5P_FILE_ACCESS));
    /* Never a Cartesian communicator: with one, Open MPI's OMPIO writes wrong data. */
    MPI_Info hints = collective_hints();
    H5_CHECK(w, H5Pset_fapl_mpio(access, context->comm, hints));
    MPI_CHECK(MPI_Info_free(&hints));
    errno = 0;
    w->file.id = H5_CHECK(w, H5Fopen(w->mpi_name.chars, H5F_ACC_RDWR, access));
    H5_CHECK(w, H5Pclose(access));
    ranks_barrier(context); /* now the file may be renamed */
    return true;
}

bool h5_finish(struct h5_writer *w, struct error *error)
{
    if (w->sharers) {
        errno = 0;
        H5_CHECK(w, H5Fflush(w->file.id, H5F_SCOPE_GLOBAL));
        H5_CHECK(w, H5Fclose(w->file.id));
    }
    const bool was_open = w->file.id >= 0;
    const bool written = h5_file_end(&w->file);
    cleanup_pop(&w->cleanup);
    mpi_name_free(&w->mpi_name);
    if (was_open && written)
        return true;
    h5_abandon(w->path, w->first_name);
    return error_set(error, "cannot write %s: %s", w->path,
                     written ? w->refusal.message : strerror(w->file.storage.cause));
}

hid_t h5_dataset(const struct h5_writer *w, const char *name, struct h5_shape shape, bool nan_fill)
{
    const double nan = NAN;
    hsize_t sizes[3], limits[3], chunk[3];
    for (int k = 0; k < shape.rank; k++) {
        sizes[k] = (hsize_t)shape.lengths[k];
        limits[k] = k == 0 && shape.unlimited ? H5S_UNLIMITED : sizes[k];
        chunk[k] = (hsize_t)shape.chunk[k];
    }
    hid_t space = H5_CHECK(w, H5Screate_simple(shape.rank, sizes, limits));
    hid_t creation = H5_CHECK(w, H5Pcreate(H5P_DATASET_CREATE));
    H5_CHECK(w, H5Pset_attr_creation_order(creation, H5_ORDER_TRACKED));
    H5_CHECK(w, H5Pset_obj_track_times(creation, false));
    H5_CHECK(w, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    if (shape.chunk[0])
        H5_CHECK(w, H5Pset_chunk(creation, shape.rank, chunk));
    else
        H5_CHECK(w, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    if (nan_fill)
        H5_CHECK(w, H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &nan));
    hid_t dataset = H5_CHECK(w, H5Dcreate2(w->file.id, name,
                                           shape.single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                                           space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5_CHECK(w, H5Pclose(creation));
    H5_CHECK(w, H5Sclose(space));
    return dataset;
}

/* Asking HDF5 1.10 for a chunk's address takes a walk over all chunks. So each is written instead,
 * from a buffer that the driver knows to skip. */
void h5_allot_chunks(struct h5_writer *w, hid_t dataset, struct box map, int64_t width,
                     int64_t height, int64_t *offsets)
{
    struct h5_storage *storage = &w->file.storage;
    const size_t bytes = (size_t)(width * height) * sizeof(double);
    const hid_t space = H5_CHECK(w, H5Dget_space(dataset));
    const int rank = (int)H5_CHECK(w, H5Sget_simple_extent_ndims(space));
    H5_CHECK(w, H5Sclose(space));
    void *hole = allocate(bytes, 1);
    storage->hole = hole;
    for (int64_t k = 0; k < box_blocks(map, width, height); k++) {
        const struct box chunk = box_block(map, width, height, k);
        const hsize_t corner[] = {0, (hsize_t)chunk.y0, (hsize_t)chunk.x0};
        storage->hole_offset = -1;
        H5_CHECK(w, H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, corner + 3 - rank, bytes, hole));
        offsets[k] = h5_check(w, storage->hole_offset, "H5Dwrite_chunk");
    }
    storage->hole = NULL;
    free(hole);
}

void h5_write_box(const struct h5_writer *w, hid_t dataset, struct box box, const double *values)
{
    hid_t transfer = H5_CHECK(w, H5Pcreate(H5P_DATASET_XFER));
    if (w->sharers)
        H5_CHECK(w, H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    hid_t in_file = H5_CHECK(w, H5Dget_space(dataset));
    /* A piece is whole rows, or a part of one, so it is contiguous in memory. */
    const int64_t rows = max64(1, PIECE_CELLS / max64(1, box_width(box)));
    const int64_t pieces = box_blocks(box, PIECE_CELLS, rows);
    const int64_t calls = w->sharers ? ranks_max_integer(w->sharers, pieces) : pieces;
    for (int64_t call = 0; call < calls; call++) {
        const struct box piece = call < pieces ? box_block(box, PIECE_CELLS, rows, call)
                                               : (struct box){box.x0, box.x0, box.y0, box.y0};
        const hsize_t cells = (hsize_t)max64(1, box_cells(piece));
        hid_t in_memory = H5_CHECK(w, H5Screate_simple(1, &cells, NULL));
        if (box_is_empty(piece))
            H5_CHECK(w, H5Sselect_none(in_memory));
        H5_CHECK(w, h5_select_box(in_file, piece));
        errno = 0;
        H5_CHECK(w, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, transfer,
                             values + box_index(box, piece.x0, piece.y0)));
        H5_CHECK(w, H5Sclose(in_memory));
    }
    H5_CHECK(w, H5Sclose(in_file));
    H5_CHECK(w, H5Pclose(transfer));
}

void h5_write_whole(const struct h5_writer *w, hid_t dataset, const double *values)
{
    errno = 0;
    H5_CHECK(w, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

static void put_attribute(const struct h5_writer *w, hid_t object, const char *name, hid_t type,
                          const void *value, hsize_t count)
{
    hid_t space =
        H5_CHECK(w, count > 1 ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR));
    hid_t attribute = H5_CHECK(w, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    H5_CHECK(w, H5Awrite(attribute, type, value));
    H5_CHECK(w, H5Aclose(attribute));
    H5_CHECK(w, H5Sclose(space));
}

void h5_put_text(const struct h5_writer *w, hid_t object, const char *name, const char *value)
{
    hid_t type = H5_CHECK(w, H5Tcopy(H5T_C_S1));
    H5_CHECK(w, H5Tset_size(type, *value ? strlen(value) : 1));
    put_attribute(w, object, name, type, value, 1);
    H5_CHECK(w, H5Tclose(type));
}

void h5_put_integer(const struct h5_writer *w, hid_t object, const char *name, int64_t value)
{
    put_attribute(w, object, name, H5T_NATIVE_INT64, &value, 1);
}

void h5_put_number(const struct h5_writer *w, hid_t object, const char *name, double value)
{
    put_attribute(w, object, name, H5T_NATIVE_DOUBLE, &value, 1);
}

void h5_put_numbers(const struct h5_writer *w, hid_t object, const char *name, const double *values,
                    int count)
{
    put_attribute(w, object, name, H5T_NATIVE_DOUBLE, values, (hsize_t)count);
}
