/* Floods outwards from the sinks. The ranks trade their edge rows until none has reached more. */
#include "solver/anchors.h"

#include "base/world.h"

#include <stdlib.h>

enum { WEST_OPEN = 1, SOUTH_OPEN = 2, IN_USE = 4, REACHED = 8 };

struct flood {
    int64_t nx, cells;
    uint8_t *flags; /* with a ghost row before and after */
    int64_t *waiting, count;
};

static void mark_positive(struct flood *f, const struct band *band, enum band_term term, int flag,
                          struct device *device, struct stream *stream)
{
    double *values = allocate((size_t)f->cells, sizeof(double));
    array_download(&band->term[term], device, stream, tile_extent(&band->tile, 0), values);
    array_prefetch(&band->term[term], device, stream, false);
    for (int64_t k = 0; k < f->cells; k++)
        f->flags[k] |= values[k] > 0.0 ? flag : 0;
    free(values);
}

static void reach(struct flood *f, int64_t cell, bool open)
{
    if (!open || cell < 0 || cell >= f->cells || f->flags[cell] & REACHED)
        return;
    f->flags[cell] |= REACHED;
    f->waiting[f->count++] = cell;
}

static void spread(struct flood *f)
{
    while (f->count > 0) {
        const int64_t cell = f->waiting[--f->count];
        const int64_t i = cell % max64(1, f->nx);
        const int64_t east = i + 1 < f->nx ? cell + 1 : cell - i;
        reach(f, i > 0 ? cell - 1 : cell + f->nx - 1, f->flags[cell] & WEST_OPEN);
        reach(f, east, f->flags[east] & WEST_OPEN);
        reach(f, cell - f->nx, f->flags[cell] & SOUTH_OPEN);
        reach(f, cell + f->nx, f->flags[cell + f->nx] & SOUTH_OPEN);
    }
}

static void trade_edges(struct flood *f, const struct tile *tile)
{
    const int south = tile->joined[SOUTH] ? tile_neighbour(tile, 0, -1) : MPI_PROC_NULL;
    const int north = tile->joined[NORTH] ? tile_neighbour(tile, 0, 1) : MPI_PROC_NULL;
    const int nx = (int)f->nx;
    uint8_t *first = f->flags;
    uint8_t *last = f->flags + f->cells - nx;
    MPI_CHECK(MPI_Sendrecv(first, nx, MPI_BYTE, south, 0, last + nx, nx, MPI_BYTE, north, 0,
                           MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    MPI_CHECK(MPI_Sendrecv(last, nx, MPI_BYTE, north, 1, first - nx, nx, MPI_BYTE, south, 1,
                           MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    for (int64_t i = 0; i < nx; i++) {
        reach(f, i, first[i] & SOUTH_OPEN && first[i - nx] & REACHED);
        reach(f, f->cells - nx + i, last[i + nx] & SOUTH_OPEN && last[i + nx] & REACHED);
    }
}

struct adrift anchors_find_adrift(const struct band *band, struct device *device,
                                  struct stream *stream)
{
    struct flood f = {.nx = box_width(band->tile.cells), .cells = box_cells(band->tile.cells)};
    uint8_t *flags = allocate((size_t)(f.cells + 2 * f.nx), 1);
    f.flags = flags + f.nx;
    mark_positive(&f, band, BAND_WEST, WEST_OPEN, device, stream);
    mark_positive(&f, band, BAND_SOUTH, SOUTH_OPEN, device, stream);
    mark_positive(&f, band, BAND_MASS, IN_USE, device, stream);
    mark_positive(&f, band, BAND_SINK, REACHED, device, stream);
    device->ops->synchronize(device);
    f.waiting = allocate((size_t)f.cells, sizeof(int64_t));
    for (int64_t cell = 0; cell < f.cells; cell++)
        if (f.flags[cell] & REACHED)
            f.waiting[f.count++] = cell;
    do {
        spread(&f);
        trade_edges(&f, &band->tile);
    } while (world_any(f.count > 0));

    struct adrift adrift = {0, INT64_MAX};
    for (int64_t cell = 0; cell < f.cells; cell++)
        if ((f.flags[cell] & (IN_USE | REACHED)) == IN_USE && adrift.count++ == 0)
            adrift.first = band->tile.cells.y0 * f.nx + cell;
    free(f.waiting);
    free(flags);
    adrift.count = (int64_t)world_wrapping_sum((uint64_t)adrift.count);
    adrift.first = world_min_integer(adrift.first);
    return adrift;
}
