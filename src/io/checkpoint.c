#include "io/checkpoint.h"

#include "base/hash.h"
#include "base/wide_loops.h"
#include "base/world.h"
#include "io/checkpoint_header.h"
#include "io/files.h"
#include "io/h5_writer.h"

#include <inttypes.h>
#include <stdlib.h>

#define PIECE_CELLS (INT64_C(1) << 20)

struct label checksum_text(uint64_t sum)
{
    return label_format("%016" PRIx64, sum);
}

/* Unlike hash_cell, this tells the zeros apart, and the NaNs, so that any flipped bit shows. */
WIDE_LOOPS static uint64_t hash_cells(int64_t first, const double *values, int64_t count)
{
    uint64_t sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t k = 0; k < count; k++)
        sum += hash_join((uint64_t)(first + k), bits_of(values[k]));
    return sum;
}

uint64_t checksum_cells(int64_t first, const double *values, int64_t count)
{
    return hash_cells(first, values, count);
}

static uint64_t checksum_box(int64_t nx, struct box tile, const double *values)
{
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (box_cells(tile) > 16384)
    for (int64_t j = tile.y0; j < tile.y1; j++)
        sum +=
            checksum_cells(j * nx + tile.x0, values + box_index(tile, tile.x0, j), box_width(tile));
    return sum;
}

/* MPI-IO may report success for a write that was cut short, and older checkpoints are about to be
 * removed on the strength of this one. */
static bool reads_back(const char *path, struct box tile, double *values, struct error *error)
{
    const struct temporary_name temporary = file_temporary(path);
    struct checkpoint_header header;
    const bool ok = checkpoint_read_header(temporary.chars, &header, error) == CHECKPOINT_WHOLE &&
                    checkpoint_read_state(temporary.chars, &header, tile, values, error);
    checkpoint_header_free(&header);
    return ok || error_prefix(error, "cannot write %s: " H5_CUT_SHORT ": ", path);
}

static struct label name_on(const char *line)
{
    return label_format("%.*s", (int)strcspn(line, " \n"), line);
}

/* All are defined before any is written, so that the space for all is taken at once. */
static void put_arrays(const struct h5_writer *w, const struct checkpoint_header *header,
                       struct box tile, const double *values, struct checkpoint_arrays arrays,
                       double *room)
{
    const int64_t shape[] = {header->integer[CHECKPOINT_NY], header->integer[CHECKPOINT_NX]};
    hid_t *datasets = allocate((size_t)arrays.count + 1, sizeof(hid_t));
    datasets[0] = h5_dataset(w, header->text[CHECKPOINT_VARIABLE], 2, shape, true);
    const char *line = header->text[CHECKPOINT_ARRAYS_CARRIED];
    for (int k = 1; k <= arrays.count; k++, line = next_line(line))
        datasets[k] = h5_dataset(w, name_on(line).chars, 2, shape, false);
    h5_reserve(w, datasets, arrays.count + 1);
    for (int k = 0; k <= arrays.count; k++) {
        if (k > 0)
            (void)arrays.fetch(arrays.context, k - 1, room);
        h5_write_box(w, datasets[k], tile, k > 0 ? room : values);
        h5_close(w, datasets[k]);
    }
    free(datasets);
}

void checkpoint_write(const char *path, struct checkpoint_header header, struct box tile,
                      double *values, struct checkpoint_arrays arrays)
{
    double *other = allocate(arrays.count ? (size_t)box_cells(tile) : 1, sizeof(double));
    struct text list = {0};
    for (int k = 0; k < arrays.count; k++) {
        const char *name = arrays.fetch(arrays.context, k, other);
        text_add(&list, "%s = %s\n", name,
                 checksum_text(
                     world_wrapping_sum(checksum_box(header.integer[CHECKPOINT_NX], tile, other)))
                     .chars);
    }
    header.text[CHECKPOINT_ARRAYS_CARRIED] = text_take(&list);

    struct h5_writer w = h5_create(path, H5_ALL_RANKS);
    checkpoint_put_header(&w, &header);
    put_arrays(&w, &header, tile, values, arrays, other);
    h5_finish(&w);
    free(header.text[CHECKPOINT_ARRAYS_CARRIED]);
    free(other);

    struct error error;
    if (!reads_back(path, tile, values, &error) ||
        !error_agree(world_rank() != 0 || file_publish(path, &error), &error)) {
        file_abandon(path);
        fail("%s", error.message);
    }
}

static bool get_tile(hid_t dataset, struct box tile, double *values)
{
    hid_t in_file = H5Dget_space(dataset);
    bool ok = in_file >= 0;
    for (int64_t k = 0; ok && k < h5_pieces(tile); k++) {
        const struct box piece = h5_piece(tile, k);
        const hsize_t cells = (hsize_t)box_cells(piece);
        hid_t in_memory = H5Screate_simple(1, &cells, NULL);
        ok = in_memory >= 0 && h5_select_box(in_file, piece) >= 0 &&
             H5Dread(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT,
                     values + box_index(tile, piece.x0, piece.y0)) >= 0;
        h5_let_go(in_memory);
    }
    h5_let_go(in_file);
    return ok;
}

/* Without `values`, the tile is read piece by piece and not kept. */
static bool read_and_sum(hid_t dataset, int64_t nx, struct box tile, double *values, uint64_t *sum)
{
    const int64_t width = values ? box_width(tile) : PIECE_CELLS;
    const int64_t rows = values ? box_height(tile) : max64(1, PIECE_CELLS / nx);
    double *room = values ? values : allocate(PIECE_CELLS, sizeof(double));
    bool ok = true;
    for (int64_t b = 0; ok && b < box_blocks(tile, width, rows); b++) {
        const struct box piece = box_block(tile, width, rows, b);
        ok = get_tile(dataset, piece, room);
        *sum += ok ? checksum_box(nx, piece, room) : 0;
    }
    if (!values)
        free(room);
    return ok;
}

static bool read_checked(const char *path, int64_t nx, const char *name, const char *title,
                         const char *checksum, struct box tile, double *values, struct error *error)
{
    uint64_t sum = 0;
    hid_t file = h5_open_to_read(path, error);
    hid_t dataset = file < 0 ? -1 : H5Dopen2(file, name, H5P_DEFAULT);
    bool ok = file >= 0 && ((dataset >= 0 && read_and_sum(dataset, nx, tile, values, &sum)) ||
                            error_set(error, "its %s cannot be read", title));
    h5_let_go(dataset);
    h5_let_go(file);
    if (!error_agree(ok, error))
        return false;
    const struct label found = checksum_text(world_wrapping_sum(sum));
    return (checksum && strcmp(found.chars, checksum) == 0) ||
           error_set(error, "its %s does not match its checksum", title);
}

bool checkpoint_read_array(const char *path, const struct checkpoint_header *header,
                           const char *name, struct box tile, double *values, struct error *error)
{
    char *checksum = lines_value(header->text[CHECKPOINT_ARRAYS_CARRIED], name);
    const bool ok = read_checked(path, header->integer[CHECKPOINT_NX], name, name, checksum, tile,
                                 values, error);
    free(checksum);
    return ok;
}

bool checkpoint_read_state(const char *path, const struct checkpoint_header *header,
                           struct box tile, double *values, struct error *error)
{
    for (const char *line = header->text[CHECKPOINT_ARRAYS_CARRIED]; *line;
         line = next_line(line)) {
        if (!checkpoint_read_array(path, header, name_on(line).chars, tile, values, error))
            return false;
    }
    return read_checked(path, header->integer[CHECKPOINT_NX], header->text[CHECKPOINT_VARIABLE],
                        "state", header->text[CHECKPOINT_STATE_CHECKSUM], tile, values, error);
}

bool checkpoint_verify(const char *path, const struct checkpoint_header *header,
                       struct error *error)
{
    const int64_t share = ceil_div(header->integer[CHECKPOINT_NY], world_size());
    const struct box rows = {0, header->integer[CHECKPOINT_NX], share * world_rank(),
                             min64(share * (world_rank() + 1), header->integer[CHECKPOINT_NY])};
    return checkpoint_read_state(path, header, rows, NULL, error);
}

void checkpoint_blame(const char *path, enum checkpoint_verdict verdict, struct error *error)
{
    error_write_prefix(error,
                       verdict == CHECKPOINT_TOO_NEW ? "%s is from a newer halocline: "
                                                     : "%s is not a whole checkpoint: ",
                       path);
}
