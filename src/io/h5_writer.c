#include "io/h5_writer.h"

#include "base/text.h"
#include "base/world.h"
#include "io/files.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PIECE_CELLS (INT64_C(1) << 27)
#define LONGEST_LOCKED_PATH 230
#define TRACKED (H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED)

static herr_t keep_deepest(unsigned depth, const H5E_error2_t *entry, void *error)
{
    if (depth == 0 && entry->desc)
        error_write(error, "%.*s", (int)strcspn(entry->desc, "\n"), entry->desc);
    return 0;
}

void h5_last_error(struct error *error)
{
    error_write(error, "HDF5 gives no cause");
    (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_deepest, error);
}

hid_t h5_check(const struct h5_writer *writer, hid_t result, const char *call)
{
    if (result >= 0)
        return result;
    const int cause = errno;
    struct error error;
    h5_last_error(&error);
    /* MPI-IO hides the system's reason behind a general one. */
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EACCES || cause == EROFS ||
        cause == EIO)
        error_write(&error, "%s", strerror(cause));
    else if (strstr(error.message, "write failed"))
        error_write(&error, "%s", H5_CUT_SHORT);
    file_abandon(writer->path);
    fail("cannot write %s: %s (in %.*s)", writer->path, error.message, (int)strcspn(call, "("),
         call);
}

herr_t h5_without_locks(hid_t access)
{
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    return H5Pset_file_locking(access, false, true);
#else
    (void)access;
    return 0;
#endif
}

/* Open MPI gives each file a shared pointer, which HDF5 never uses, in one of three ways:
 * - `sm`, on one node, takes a semaphore that is named after the file without its folder. If a kill
 *   leaves that taken, the next to open such a name hangs. So the file is opened under a new name.
 * - `lockedfile` hangs if it cannot write its lock, and overruns a buffer if the path is long.
 * - `individual` makes two more files for each rank. */
static hid_t create_together(const struct h5_writer *w, hid_t creation, hid_t access)
{
    const struct temporary_name temporary = file_temporary(w->path);
    const bool one_node = world_node_size() == world_size();
    const char *way = one_node                                         ? "sm"
                      : strlen(temporary.chars) <= LONGEST_LOCKED_PATH ? "^sm"
                                                                       : "individual";
    H5_CHECK(w, setenv("OMPI_MCA_sharedfp", way, 0));
    struct error error;
    if (!one_node && world_rank() == 0 && !file_probe(w->path, &error))
        fail("%s", error.message);

    struct timespec now = {0};
    H5_CHECK(w, clock_gettime(CLOCK_REALTIME, &now));
    uint64_t mark = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    world_broadcast(&mark, sizeof mark, 0);
    char *name =
        one_node ? text_format("%s.%" PRIu64, temporary.chars, mark) : text_copy(temporary.chars);
    world_barrier();
    errno = 0;
    const hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, creation, access);
    const int cause = errno;
    if (file < 0)
        (void)unlink(name); /* else the next run removes it */
    errno = cause;
    h5_check(w, file, "H5Fcreate");
    world_barrier();
    if (one_node && world_rank() == 0 && rename(name, temporary.chars) != 0)
        fail("cannot write %s: %s", w->path, strerror(errno));
    free(name);
    return file;
}

struct h5_writer h5_create(const char *path, enum h5_writers writers)
{
    struct h5_writer writer = {.path = path, .writers = writers};
    const struct h5_writer *w = &writer;
    const struct temporary_name temporary = file_temporary(path);
    if (writers == H5_THIS_RANK || world_rank() == 0)
        file_remove(temporary.chars);
    H5_CHECK(w, H5Eset_auto2(H5E_DEFAULT, NULL, NULL));

    hid_t access = H5_CHECK(w, H5Pcreate(H5P_FILE_ACCESS));
    H5_CHECK(w, h5_without_locks(access));
    if (writers == H5_ALL_RANKS) {
        /* Never a Cartesian communicator: with one, Open MPI's OMPIO writes wrong data. */
        H5_CHECK(w, H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    }
#if H5_VERSION_GE(1, 10, 2)
    /* The oldest layout that has checksums on its metadata. */
    H5_CHECK(w, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
#endif
    /* netCDF needs the order of creation; it also lifts the limit of 64 KiB on an attribute. */
    hid_t creation = H5_CHECK(w, H5Pcreate(H5P_FILE_CREATE));
    H5_CHECK(w, H5Pset_link_creation_order(creation, TRACKED));
    H5_CHECK(w, H5Pset_attr_creation_order(creation, TRACKED));
    H5_CHECK(w, H5Pset_obj_track_times(creation, false));
    /* Past 8 attributes HDF5 would move them to a heap, which has no checksum on those over 4 KiB.
     */
    if (writers == H5_ALL_RANKS)
        H5_CHECK(w, H5Pset_attr_phase_change(creation, UINT16_MAX, 0));

    errno = 0;
    writer.file = writers == H5_ALL_RANKS
                      ? create_together(w, creation, access)
                      : H5_CHECK(w, H5Fcreate(temporary.chars, H5F_ACC_TRUNC, creation, access));
    H5_CHECK(w, H5Pclose(creation));
    H5_CHECK(w, H5Pclose(access));
    return writer;
}

hid_t h5_open_to_read(const char *path, struct error *error)
{
    struct stat status;
    if (access(path, R_OK) != 0 || stat(path, &status) != 0) {
        error_write(error, "%s", strerror(errno));
        return -1;
    }
    if (!S_ISREG(status.st_mode)) { /* opening a pipe would wait for ever */
        error_write(error, "%s", S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a file");
        return -1;
    }
    hid_t list = H5Eset_auto2(H5E_DEFAULT, NULL, NULL) < 0 ? -1 : H5Pcreate(H5P_FILE_ACCESS);
    const bool ready = list >= 0 && h5_without_locks(list) >= 0;
    hid_t file = ready ? H5Fopen(path, H5F_ACC_RDONLY, list) : -1;
    if (file < 0)
        h5_last_error(error);
    if (list >= 0)
        (void)H5Pclose(list);
    return file;
}

void h5_let_go(hid_t object)
{
    if (object >= 0)
        (void)H5Idec_ref(object); /* nothing was written */
}

/* H5Fget_filesize fails under MPI-IO after any write, and an attribute over 4 KiB causes one. */
void h5_reserve(const struct h5_writer *w, const hid_t *datasets, int count)
{
    int64_t bytes = 0;
    for (int k = 0; k < count; k++)
        bytes = max64(bytes, h5_offset(w, datasets[k]) + (int64_t)H5Dget_storage_size(datasets[k]));
    struct error error;
    if (world_rank() == 0 && !file_reserve(w->path, bytes, &error)) {
        file_abandon(w->path);
        fail("%s", error.message);
    }
    world_barrier();
}

void h5_finish(struct h5_writer *w)
{
    errno = 0;
    H5_CHECK(w, H5Fflush(w->file, H5F_SCOPE_GLOBAL));
    H5_CHECK(w, H5Fclose(w->file));
    if (w->writers == H5_ALL_RANKS)
        world_barrier(); /* a rank that failed never gets here */
}

hid_t h5_dataset(const struct h5_writer *w, const char *name, int rank, const int64_t *shape,
                 bool nan_fill)
{
    const double nan = NAN;
    hsize_t sizes[H5S_MAX_RANK];
    for (int k = 0; k < rank; k++)
        sizes[k] = (hsize_t)shape[k];
    hid_t space = H5_CHECK(w, H5Screate_simple(rank, sizes, NULL));
    hid_t creation = H5_CHECK(w, H5Pcreate(H5P_DATASET_CREATE));
    H5_CHECK(w, H5Pset_attr_creation_order(creation, TRACKED));
    H5_CHECK(w, H5Pset_obj_track_times(creation, false));
    H5_CHECK(w, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    H5_CHECK(w, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    if (nan_fill)
        H5_CHECK(w, H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &nan));
    hid_t dataset = H5_CHECK(
        w, H5Dcreate2(w->file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5_CHECK(w, H5Pclose(creation));
    H5_CHECK(w, H5Sclose(space));
    if (nan_fill)
        h5_put_number(w, dataset, "_FillValue", nan);
    return dataset;
}

void h5_close(const struct h5_writer *w, hid_t dataset)
{
    H5_CHECK(w, H5Dclose(dataset));
}

int64_t h5_offset(const struct h5_writer *w, hid_t dataset)
{
    const haddr_t offset = H5Dget_offset(dataset);
    h5_check(w, offset == HADDR_UNDEF ? -1 : 0, "H5Dget_offset");
    return (int64_t)offset;
}

herr_t h5_select_box(hid_t space, struct box box)
{
    const hsize_t start[] = {0, (hsize_t)box.y0, (hsize_t)box.x0};
    const hsize_t count[] = {1, (hsize_t)box_height(box), (hsize_t)box_width(box)};
    const int rank = H5Sget_simple_extent_ndims(space);
    if (rank < 1 || rank > 3)
        return -1;
    if (box_is_empty(box))
        return H5Sselect_none(space);
    return H5Sselect_hyperslab(space, H5S_SELECT_SET, start + 3 - rank, NULL, count + 3 - rank,
                               NULL);
}

/* Whole rows, or parts of one: either way a piece is contiguous in memory. */
static int64_t piece_rows(struct box box)
{
    return max64(1, PIECE_CELLS / max64(1, box_width(box)));
}

int64_t h5_pieces(struct box box)
{
    return box_blocks(box, PIECE_CELLS, piece_rows(box));
}

struct box h5_piece(struct box box, int64_t index)
{
    if (index >= h5_pieces(box))
        return (struct box){box.x0, box.x0, box.y0, box.y0};
    return box_block(box, PIECE_CELLS, piece_rows(box), index);
}

void h5_write_box(const struct h5_writer *w, hid_t dataset, struct box box, const double *values)
{
    hid_t transfer = H5_CHECK(w, H5Pcreate(H5P_DATASET_XFER));
    const bool together = w->writers == H5_ALL_RANKS;
    if (together)
        H5_CHECK(w, H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    hid_t in_file = H5_CHECK(w, H5Dget_space(dataset));
    const int64_t calls = together ? world_max_integer(h5_pieces(box)) : h5_pieces(box);
    for (int64_t call = 0; call < calls; call++) {
        const struct box piece = h5_piece(box, call);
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

static void put_attribute(const struct h5_writer *w, hid_t object, const char *name, hid_t type,
                          const void *value)
{
    hid_t space = H5_CHECK(w, H5Screate(H5S_SCALAR));
    hid_t attribute = H5_CHECK(w, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    H5_CHECK(w, H5Awrite(attribute, type, value));
    H5_CHECK(w, H5Aclose(attribute));
    H5_CHECK(w, H5Sclose(space));
}

void h5_put_text(const struct h5_writer *w, hid_t object, const char *name, const char *value)
{
    hid_t type = H5_CHECK(w, H5Tcopy(H5T_C_S1));
    H5_CHECK(w, H5Tset_size(type, *value ? strlen(value) : 1));
    put_attribute(w, object, name, type, value);
    H5_CHECK(w, H5Tclose(type));
}

void h5_put_integer(const struct h5_writer *w, hid_t object, const char *name, int64_t value)
{
    put_attribute(w, object, name, H5T_NATIVE_INT64, &value);
}

void h5_put_number(const struct h5_writer *w, hid_t object, const char *name, double value)
{
    put_attribute(w, object, name, H5T_NATIVE_DOUBLE, &value);
}
