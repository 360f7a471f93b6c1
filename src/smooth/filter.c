#include "smooth/filter.h"

#include "base/world.h"

#include <math.h>
#include <stdlib.h>

#define STEPS 8
#define TOLERANCE 1e-8
#define TERMS (BAND_SOURCE + 1)

struct filter {
    const struct mesh *mesh;
    double duration; /* on the unit sphere */
    struct device *device;
    struct stream *stream;
    struct band band;
    struct implicit *solver;
    bool prepared;
    double *staged; /* the band, on its way to or from the device */
};

/* The solver sees (value - offset) / unit, from -1 to 1, so that no square of it overflows. */
struct range {
    double least, most, offset, unit;
};

static struct band plan_band(const struct mesh *mesh)
{
    const struct tile tile = mesh_band(mesh, world_rank());
    return band_plan(&tile, TERMS);
}

double filter_device_bytes(const struct mesh *mesh)
{
    const struct band band = plan_band(mesh);
    return band_bytes(&band) + implicit_bytes(&band);
}

double filter_host_bytes(const struct mesh *mesh)
{
    return (sizeof(double) + 1.0) * (double)box_cells(mesh_band(mesh, world_rank()).cells);
}

struct filter *filter_create(const struct mesh *mesh, double sigma, struct device *device,
                             const struct halo_mode *mode)
{
    struct filter *filter = allocate(1, sizeof *filter);
    *filter = (struct filter){.mesh = mesh,
                              .duration = 0.5 * (sigma / EARTH_RADIUS) * (sigma / EARTH_RADIUS),
                              .device = device,
                              .stream = device->ops->stream_create(device, false),
                              .band = plan_band(mesh)};
    filter->staged = allocate((size_t)box_cells(filter->band.tile.cells), sizeof(double));
    band_allocate(&filter->band, device, filter->stream, mode->field_memory, true);
    device->ops->synchronize(device);
    const struct implicit_setup setup = {.halo = {.mode = mode},
                                         .memory = mode->field_memory,
                                         .rows = mesh->cells[AXIS_Y],
                                         .tolerance = TOLERANCE};
    filter->solver = implicit_create(device, &filter->band, setup);
    return filter;
}

void filter_destroy(struct filter *filter)
{
    implicit_destroy(filter->solver);
    band_release(&filter->band, filter->device);
    filter->device->ops->stream_destroy(filter->device, filter->stream);
    free(filter->staged);
    free(filter);
}

static struct box own_box(const struct filter *filter)
{
    const struct box band = filter->band.tile.cells;
    return box_shift(band, 0, -band.y0);
}

/* `own` is the band's first row, and follows the row south of it. */
static void fill_term(struct filter *filter, enum band_term term, const double *own)
{
    const struct box box = own_box(filter);
    const int64_t first_row = filter->band.tile.cells.y0;
    const struct mesh_factors *columns = filter->mesh->factors[AXIS_X];
    for (int64_t j = 0; j < box.y1; j++) {
        const struct mesh_factors row = filter->mesh->factors[AXIS_Y][first_row + j];
        const double *here = own + j * box.x1;
        double *to = filter->staged + j * box.x1;
        for (int64_t i = 0; i < box.x1; i++)
            if (isnan(here[i]))
                to[i] = 0.0;
            else if (term == BAND_MASS)
                to[i] = columns[i].area * row.area;
            else if (term == BAND_WEST)
                to[i] = isnan(here[(i ? i : box.x1) - 1]) ? 0.0 : columns[i].west * row.west;
            else
                to[i] = first_row + j == 0 || isnan(here[i - box.x1])
                            ? 0.0
                            : columns[i].south * row.south;
    }
    array_upload(&filter->band.term[term], filter->device, filter->stream, box, filter->staged);
}

static void follow_mask(struct filter *filter, const double *own)
{
    bool changed = !filter->prepared;
    for (int64_t k = 0; k < box_cells(own_box(filter)); k++) {
        const uint8_t in_use = !isnan(own[k]);
        changed = changed || in_use != filter->band.in_use[k];
        filter->band.in_use[k] = in_use;
    }
    if (!world_any(changed))
        return;
    fill_term(filter, BAND_WEST, own);
    fill_term(filter, BAND_SOUTH, own);
    fill_term(filter, BAND_MASS, own);
    implicit_prepare(filter->solver);
    filter->prepared = true;
}

static struct range find_range(const double *values, int64_t count)
{
    struct range range = {.least = INFINITY, .most = -INFINITY};
    for (int64_t k = 0; k < count; k++) {
        range.least = values[k] < range.least ? values[k] : range.least;
        range.most = values[k] > range.most ? values[k] : range.most;
    }
    /* Which of two zeros comes first depends on the ranks. */
    range.least = world_min(range.least) + 0.0;
    range.most = world_max(range.most) + 0.0;
    range.offset = fmax(range.least, fmin(0.0, range.most));
    range.unit = fmax(range.most - range.offset, range.offset - range.least);
    return range;
}

/* Gives each stretch of cells between coasts its mean. */
static void level_row(const struct mesh *mesh, const uint8_t *in_use, double *row)
{
    const struct mesh_factors *columns = mesh->factors[AXIS_X];
    const int64_t count = mesh->cells[AXIS_X];
    /* Starting at a wall or a coast keeps a stretch across the seam in one piece. */
    int64_t start = 0;
    while (start < count && in_use[start] && columns[start].west > 0.0)
        start++;
    for (int64_t from = start, to = start; from < start + count; from = ++to) {
        double sum = 0.0;
        double area = 0.0;
        for (; to < start + count && in_use[to % count]; to++) {
            sum += columns[to % count].area * row[to % count];
            area += columns[to % count].area;
        }
        for (int64_t i = from; i < to; i++)
            row[i % count] = sum / area;
    }
}

static void level_poles(struct filter *filter)
{
    const struct mesh *mesh = filter->mesh;
    const struct box band = filter->band.tile.cells;
    const int64_t last = box_index(band, 0, band.y1 - 1);
    if (mesh->on_pole[SOUTH] && band.y0 == 0)
        level_row(mesh, filter->band.in_use, filter->staged);
    if (mesh->on_pole[NORTH] && band.y1 == mesh->cells[AXIS_Y])
        level_row(mesh, filter->band.in_use + last, filter->staged + last);
}

static bool diffuse(struct filter *filter, struct error *error)
{
    const double dt = filter->duration / STEPS;
    array_upload(implicit_state(filter->solver), filter->device, filter->stream, own_box(filter),
                 filter->staged);
    /* Eight steps leave no ringing by themselves, so none need be a `first`, of lower order. */
    for (int step = 0; step < STEPS; step++)
        if (!implicit_step(filter->solver, step * dt, dt, false, error))
            return false;
    array_download(implicit_state(filter->solver), filter->device, filter->stream, own_box(filter),
                   filter->staged);
    return true;
}

bool filter_apply(struct filter *filter, struct box seen, double *cells, struct error *error)
{
    const int64_t count = box_cells(own_box(filter));
    double *own = cells + box_index(seen, 0, filter->band.tile.cells.y0);
    const struct range range = find_range(own, count);
    if (!(range.least < range.most))
        return true; /* all missing, or constant */

    follow_mask(filter, own);
    for (int64_t k = 0; k < count; k++)
        filter->staged[k] = isnan(own[k]) ? 0.0 : (own[k] - range.offset) / range.unit;
    level_poles(filter);
    if (!diffuse(filter, error))
        return false;
    level_poles(filter);
    /* Diffusion makes no new extremes, but rounding could: rain below 0, or ice above 100%. */
    for (int64_t k = 0; k < count; k++)
        if (!isnan(own[k]))
            own[k] =
                fmax(range.least, fmin(range.offset + range.unit * filter->staged[k], range.most));
    return true;
}
