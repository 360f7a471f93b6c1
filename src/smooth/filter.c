#include "smooth/filter.h"

#include "core/collectives.h"

#include <math.h>
#include <stdlib.h>

#define STEPS 8
#define TOLERANCE 1e-8

/* The map at hand, as the field whose missing values say which cells are left out. */
struct map_source {
    struct source source;
    struct box seen;
    const double *cells;
};

struct filter {
    const struct mesh *mesh;
    struct grid grid;
    struct problem problem;
    struct map_source *map; /* the problem's */
    struct integrator *integrator;
    bool assembled;
    double *staged; /* the band, on its way to or from the device */
};

/* The solver sees (value - offset) / unit, from -1 to 1, so that no square of it overflows. */
struct normalisation {
    double least, most, offset, unit;
};

static bool fill_map(struct source *source, const struct window *window, double *values,
                     uint8_t *points, struct error *error)
{
    (void)points, (void)error;
    const struct map_source *map = (struct map_source *)source;
    for (int64_t k = 0; k < box_height(window->box); k++) {
        const int64_t j = window->row[k];
        for (int64_t i = 0; i < box_width(window->box); i++)
            *values++ = j < map->seen.y0 || j >= map->seen.y1
                            ? NAN
                            : map->cells[box_index(map->seen, window->column[i], j)];
    }
    return true;
}

/* The columns always wrap around: the mesh gives a wall no conductance. */
static struct integrator_setup describe(struct filter *filter, const struct context *context,
                                        const struct halo_mode *mode)
{
    static const struct validation any_mask = {.kind.masked = true};
    const struct mesh *mesh = filter->mesh;
    filter->grid = (struct grid){.cells = {mesh->cells[AXIS_X], mesh->cells[AXIS_Y]},
                                 .to = {1.0, 1.0},
                                 .periodic[AXIS_X] = true};
    filter->problem = (struct problem){
        .context = context,
        .grid = &filter->grid,
        .factors = {mesh->factors[AXIS_X], mesh->factors[AXIS_Y]},
        .wall = {BOUNDARY_PERIODIC, BOUNDARY_PERIODIC, BOUNDARY_INSULATED, BOUNDARY_INSULATED}};
    return (struct integrator_setup){.scheme = &scheme_implicit,
                                     .problem = &filter->problem,
                                     .validation = &any_mask,
                                     .tile = mesh_band(context, mesh, context->rank),
                                     .how = {.mode = mode, .memory = mode->field_memory},
                                     .tolerance = TOLERANCE};
}

struct memory_need filter_memory(const struct mesh *mesh, const struct device *device,
                                 const struct halo_mode *mode)
{
    struct filter filter = {.mesh = mesh};
    const struct integrator_setup setup = describe(&filter, device->context, mode);
    struct memory_need need = integrator_memory(&setup, device->kind, 0);
    need.host_bytes += (double)box_cells(setup.tile.cells) * sizeof(double);
    return need;
}

struct filter *filter_create(const struct mesh *mesh, double sigma, struct device *device,
                             const struct halo_mode *mode)
{
    struct filter *filter = allocate(1, sizeof *filter);
    filter->mesh = mesh;
    struct integrator_setup setup = describe(filter, device->context, mode);
    setup.dt =
        0.5 * (sigma / EARTH_RADIUS) * (sigma / EARTH_RADIUS) / STEPS; /* on the unit sphere */
    filter->map = allocate(1, sizeof *filter->map);
    filter->map->source =
        (struct source){.fill = fill_map, .varies_along_rows = true, .may_be_missing = true};
    filter->problem.source[FIELD_INITIAL] = &filter->map->source;
    for (int f = FIELD_INITIAL + 1; f < DIFFUSION_FIELDS; f++)
        filter->problem.source[f] =
            source_constant(f == FIELD_SOURCE || f == FIELD_DAMPING ? 0.0 : 1.0);
    filter->staged = allocate((size_t)box_cells(setup.tile.cells), sizeof(double));
    filter->integrator = integrator_create(&setup, device);
    return filter;
}

void filter_destroy(struct filter *filter)
{
    integrator_destroy(filter->integrator);
    problem_free(&filter->problem);
    free(filter->staged);
    free(filter);
}

static struct box own_box(const struct filter *filter)
{
    return tile_extent(&filter->integrator->setup.tile, 0);
}

static bool follow_mask(struct filter *filter, const double *own, struct error *error)
{
    bool changed = !filter->assembled;
    for (int64_t k = 0; !changed && k < box_cells(own_box(filter)); k++)
        changed = filter->integrator->in_use[k] == (bool)isnan(own[k]);
    filter->assembled = true;
    return !ranks_any(filter->problem.context, changed) ||
           integrator_assemble(filter->integrator, NULL, error);
}

static struct normalisation find_range(const struct context *context, const double *values,
                                       int64_t count)
{
    struct normalisation range = {.least = INFINITY, .most = -INFINITY};
    for (int64_t k = 0; k < count; k++) {
        range.least = values[k] < range.least ? values[k] : range.least;
        range.most = values[k] > range.most ? values[k] : range.most;
    }
    /* Which of two zeros comes first depends on the ranks. */
    range.least = ranks_min(context, range.least) + 0.0;
    range.most = ranks_max(context, range.most) + 0.0;
    range.offset = fmax(range.least, fmin(0.0, range.most));
    range.unit = fmax(range.most - range.offset, range.offset - range.least);
    return range;
}

/* Gives each stretch of cells between coasts its mean. */
static void level_row(const struct mesh *mesh, const uint8_t *in_use, double *row)
{
    const struct metric_factors *columns = mesh->factors[AXIS_X];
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
    const struct box band = filter->integrator->setup.tile.cells;
    const int64_t last = box_index(band, 0, band.y1 - 1);
    if (mesh->on_pole[SOUTH] && band.y0 == 0)
        level_row(mesh, filter->integrator->in_use, filter->staged);
    if (mesh->on_pole[NORTH] && band.y1 == mesh->cells[AXIS_Y])
        level_row(mesh, filter->integrator->in_use + last, filter->staged + last);
}

static bool diffuse(struct filter *filter, struct error *error)
{
    struct integrator *integrator = filter->integrator;
    const struct array *state = integrator_state(integrator);
    array_upload(state, integrator->device, integrator->stream, own_box(filter), filter->staged);
    /* Eight steps leave no ringing by themselves, so step 0, which is of lower order, is skipped.
     */
    if (!integrator_advance(integrator, 1, STEPS, error))
        return false;
    array_download(state, integrator->device, integrator->stream, own_box(filter), filter->staged);
    return true;
}

bool filter_apply(struct filter *filter, struct box seen, double *cells, struct error *error)
{
    const int64_t count = box_cells(own_box(filter));
    double *own = cells + box_index(seen, 0, filter->integrator->setup.tile.cells.y0);
    const struct normalisation range = find_range(filter->problem.context, own, count);
    if (!(range.least < range.most))
        return true; /* all missing, or constant */

    filter->map->seen = seen;
    filter->map->cells = cells;
    if (!follow_mask(filter, own, error))
        return false;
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
