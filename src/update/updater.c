#include "update/updater.h"

#include "problem/assemble.h"

#include <stdlib.h>

static bool changes(const struct updater *self, int index)
{
    return problem_source_changes(self->setup.problem, index);
}

static bool follows_state(const struct updater *self, int index)
{
    return problem_source_follows_state(self->setup.problem, index);
}

static bool has_walls(const struct problem *problem)
{
    bool any = false;
    for (int side = 0; side < SIDES; side++)
        any |= problem->source[FIELDS + side] != NULL;
    return any;
}

static bool is_needed(const struct updater *self, int index)
{
    const struct problem *problem = self->setup.problem;
    const bool checks = self->changes_matrix && (self->setup.has_limit || self->watches_fronts);
    if (index == FIELD_DIFFUSIVITY || index == FIELD_DIFFUSIVITY_X || index == FIELD_DIFFUSIVITY_Y)
        return (index == (int)problem_diffusivity(problem, WEST) ||
                index == (int)problem_diffusivity(problem, SOUTH)) &&
               (self->changes_conductances || checks || has_walls(problem) ||
                self->setup.gives_fluxes);
    if (!problem->source[index] || index == FIELD_INITIAL || index == FIELD_MASK ||
        index == FIELD_DEEP_INITIAL)
        return false;
    if (index == FIELD_ALBEDO || index == FIELD_SUN)
        return changes(self, index);
    if (index == FIELD_CAPACITY && self->setup.on_bands)
        return checks || self->watches_lines || problem_has_deep_layer(problem);
    return index >= FIELDS || problem_changes(problem);
}

static void find_what_changes(struct updater *self)
{
    const struct problem *problem = self->setup.problem;
    self->changes_conductances = problem_diffusivity_changes(problem);
    self->watches_fronts = self->setup.validation->has_front && self->setup.dt > 0.0;
    for (int k = 0; k < LINEARISED_FIELDS && self->setup.linearises && self->setup.dt > 0.0; k++)
        self->watches_lines |= follows_state(self, linearised_field(k));
    self->changes_matrix = self->changes_conductances || changes(self, FIELD_DAMPING) ||
                           follows_state(self, FIELD_SOURCE) || follows_state(self, FIELD_EMISSION);
    for (int side = 0; side < SIDES; side++)
        self->changes_matrix |= follows_state(self, FIELDS + side);
}

static void plan(struct updater *self, const struct updater_setup *setup)
{
    const struct problem *problem = setup->problem;
    *self = (struct updater){
        .setup = *setup,
        .site = {problem, .tile = setup->tile, .inside = tile_extent(&setup->tile, setup->depth)}};
    const struct box inside = self->site.inside;
    const struct array cells = array_plan(inside, sizeof(double));
    find_what_changes(self);
    for (int index = 0; index < SOURCES; index++)
        if (is_needed(self, index))
            live_field_plan(&self->field[index], &self->site, setup->validation, index,
                            &self->timed);
    if (problem_follows_state(problem) || problem_has_deep_layer(problem))
        self->history[HISTORY_START] = cells;
    if (problem_follows_state(problem) && setup->linearises)
        self->history[HISTORY_TREND] = cells;
    if (problem_has_deep_layer(problem))
        self->history[HISTORY_DEEP] = cells;
    if (problem_has_deep_layer(problem) || setup->gives_fluxes)
        self->observed = cells;
    if (setup->gives_fluxes)
        self->probe = cells;
    if (setup->validation->kind.masked)
        self->in_use = array_plan(inside, 1);
    self->metric =
        array_plan(problem->grid->metric ? inside : (struct box){inside.y0, inside.y1, 0, 1},
                   sizeof(struct cell_metric));
    self->equation.pitch = cells.pitch;
}

#define ARRAYS (HISTORIES + 4)

static struct array *array_number(struct updater *self, int k)
{
    struct array *const others[] = {&self->in_use, &self->metric, &self->probe, &self->observed};
    return k < HISTORIES ? &self->history[k] : others[k - HISTORIES];
}

/* A band's terms need no ghost cell, but for K. With no fields, nothing is exchanged. */
static struct halo_shape history_halo(const struct updater *self)
{
    const struct problem *problem = self->setup.problem;
    struct halo_shape shape = halo_shape_of(&self->setup.tile, self->setup.depth);
    const bool needed = !self->setup.on_bands ||
                        follows_state(self, problem_diffusivity(problem, WEST)) ||
                        follows_state(self, problem_diffusivity(problem, SOUTH));
    shape.fields = 0;
    for (int k = 0; needed && k < HISTORIES; k++)
        shape.fields += self->history[k].element > 0;
    return shape;
}

static void release(struct updater *self)
{
    struct device *device = self->site.device;
    timed_maps_free(self->timed);
    for (int index = 0; index < SOURCES; index++)
        live_field_close(&self->field[index], device);
    for (int k = 0; k < ARRAYS; k++)
        array_release(array_number(self, k), device);
    free(self);
}

struct updater_bytes updater_bytes(const struct updater_setup *setup)
{
    struct updater *self = allocate(1, sizeof *self);
    plan(self, setup);
    struct updater_bytes bytes = {.edges = halo_bytes(history_halo(self))};
    for (int index = 0; index < SOURCES; index++)
        bytes.device += live_field_bytes(&self->field[index]);
    for (int k = 0; k < ARRAYS; k++)
        bytes.device += array_number(self, k)->bytes;
    for (const struct timed_maps *maps = self->timed; maps; maps = maps->next) {
        bytes.device += 2.0 * maps->map->array.bytes;
        bytes.host += 2.0 * maps->map->array.bytes; /* the next, as it is read and remapped */
    }
    release(self);
    return bytes;
}

static struct coefficient value_of(const struct updater *self, int index)
{
    return region_map_reader(&self->field[index].value);
}

static struct live_term term_of(const struct updater *self, int index)
{
    return (struct live_term){value_of(self, index), region_map_reader(&self->field[index].more)};
}

static void describe_equation(struct updater *self)
{
    const struct problem *problem = self->setup.problem;
    struct equation *q = &self->equation;
    *q = (struct equation){.nx = box_width(self->setup.tile.cells),
                           .ny = box_height(self->setup.tile.cells),
                           .pitch = q->pitch,
                           .inside = self->site.inside,
                           .in_use = array_at(&self->in_use, 0, 0),
                           .metric = array_at(&self->metric, 0, 0),
                           .metric_pitch = problem->grid->metric ? self->metric.pitch : 0,
                           .length_unit = problem->length_unit,
                           .arithmetic_mean = problem->face_mean == FACE_ARITHMETIC,
                           .linearised = self->setup.linearises,
                           .symmetric = problem->grid->fold.kind != FOLD_NONE,
                           .diffusivity = {value_of(self, problem_diffusivity(problem, WEST)),
                                           value_of(self, problem_diffusivity(problem, SOUTH))},
                           .capacity = value_of(self, FIELD_CAPACITY),
                           .albedo = value_of(self, FIELD_ALBEDO),
                           .sun = value_of(self, FIELD_SUN),
                           .deep_capacity = value_of(self, FIELD_DEEP_CAPACITY),
                           .exchange = value_of(self, FIELD_DEEP_EXCHANGE),
                           .source = term_of(self, FIELD_SOURCE),
                           .damping = term_of(self, FIELD_DAMPING),
                           .emission = term_of(self, FIELD_EMISSION),
                           .start = array_at(&self->history[HISTORY_START], 0, 0),
                           .trend = array_at(&self->history[HISTORY_TREND], 0, 0),
                           .deep = array_at(&self->history[HISTORY_DEEP], 0, 0)};
    for (int side = 0; side < SIDES; side++) {
        const struct live_term wall = term_of(self, FIELDS + side);
        if (wall.value.origin)
            q->wall[side] =
                (struct live_wall){problem->wall[side] == BOUNDARY_FIXED ? WALL_FIXED : WALL_FLUX,
                                   wall.value, wall.more};
    }
}

void updater_change_halo(struct updater *self, struct exchange_setup halo)
{
    struct device *device = self->site.device;
    /* Nothing can hide these exchanges, so a lone rank takes the shortest way. */
    if (device->context->size == 1)
        halo = (struct exchange_setup){.mode = &halo_direct};
    exchange_destroy(self->history_exchange);
    exchange_destroy(self->probe_exchange);
    const struct halo_shape shape = history_halo(self);
    self->history_exchange = shape.fields ? exchange_create(device, shape, halo) : NULL;
    self->probe_exchange = self->setup.gives_fluxes
                               ? exchange_create(device, halo_shape_of(&self->setup.tile, 1), halo)
                               : NULL;
}

struct updater *updater_create(const struct updater_setup *setup, struct device *device,
                               struct stream *stream, struct exchange_setup halo)
{
    struct updater *self = allocate(1, sizeof *self);
    plan(self, setup);
    self->site.device = device;
    self->site.stream = stream;
    for (int k = 0; k < ARRAYS; k++)
        array_allocate(array_number(self, k), device, stream, MEMORY_DEVICE);
    for (struct timed_maps *maps = self->timed; maps; maps = maps->next)
        timed_maps_allocate(maps);
    self->findings = device->ops->allocate(device, MEMORY_MAPPED,
                                           FINDINGS * (size_t)box_height(setup->tile.cells) *
                                               sizeof(struct finding));
    self->findings_view = device->ops->kernel_view(device, self->findings);
    updater_change_halo(self, halo);
    return self;
}

void updater_destroy(struct updater *self)
{
    if (!self)
        return;
    self->site.device->ops->synchronize(self->site.device);
    exchange_destroy(self->history_exchange);
    exchange_destroy(self->probe_exchange);
    self->site.device->ops->release(self->site.device, MEMORY_MAPPED, self->findings);
    release(self);
}

static struct cell_metric metric_of(const struct problem *problem, int64_t i, int64_t j)
{
    const struct grid *grid = problem->grid;
    const struct row_size row = measure_row(problem, grid_nearest(grid, AXIS_Y, j));
    struct cell_metric cell = {
        .area = grid->metric ? metric_of_cell(grid->metric, MEASURE_AREA, i, j) : row.area};
    for (int side = 0; side < SIDES; side++) {
        const struct face_size face = measure_face(grid, &row, side, i, j);
        cell.ratio[side] = face.ratio;
        cell.length[side] = face.length;
    }
    return cell;
}

/* Without a metric of the grid's own, its one row has a cell of each of the tile's. */
static bool fill_metric(const struct updater *self, struct error *error)
{
    const struct update_site *site = &self->site;
    const struct box inside = site->inside, tile = site->tile.cells;
    const bool by_cell = site->problem->grid->metric;
    const struct box all = by_cell ? inside : (struct box){inside.y0, inside.y1, 0, 1};
    const bool ok = grid_cover(site->problem->grid, box_grow(site_global(site, inside), 1), error);
    struct cell_metric *row = allocate((size_t)box_width(all), sizeof *row);
    for (int64_t j = all.y0; ok && j < all.y1; j++) {
        for (int64_t k = all.x0; k < all.x1; k++)
            row[k - all.x0] = metric_of(site->problem, tile.x0 + k, tile.y0 + (by_cell ? j : k));
        array_upload(&self->metric, site->device, site->stream,
                     (struct box){all.x0, all.x1, j, j + 1}, row);
    }
    free(row);
    return error_agree(site->problem->context, ok, error);
}

bool updater_fill(struct updater *self, const struct problem *still, struct error *error)
{
    const struct update_site *site = &self->site;
    const struct assembly job = {
        .problem = still, .tile = &site->tile, .device = site->device, .stream = site->stream};
    if (!fill_metric(self, error) ||
        (self->in_use.memory && !assemble_mask(&job, site->inside, &self->in_use, error)))
        return false;
    for (int index = 0; index < SOURCES; index++)
        if (self->field[index].source && !live_field_open(&self->field[index], site, error))
            return false;
    describe_equation(self);
    return true;
}

bool updater_start_deep_layer(struct updater *self, const struct array *state, struct error *error)
{
    struct source *initial = self->setup.problem->source[FIELD_DEEP_INITIAL];
    const struct region_map deep = {tile_extent(&self->setup.tile, 0), SIDES, true, true,
                                    self->history[HISTORY_DEEP]};
    if (initial)
        return region_map_fill(&deep, &self->site, initial, true, error);
    updater_copy(self, &deep.array, state);
    return true;
}

/* The same rounding as the run's other schedules allow. */
static int64_t first_step_of(const struct updater *self, int64_t span)
{
    const double steps = (double)span * self->setup.steps_in_span;
    return steps < 0x1p62 ? (int64_t)ceil(steps - fmin(1e-12 * steps, 0.25)) : INT64_C(1) << 62;
}

struct steps updater_span_of(const struct updater *self, int64_t step)
{
    int64_t span = max64(0, (int64_t)((double)step / self->setup.steps_in_span) - 1);
    while (first_step_of(self, span + 1) <= step)
        span++;
    return (struct steps){first_step_of(self, span), first_step_of(self, span + 1)};
}

struct field_call updater_call(const struct updater *self, enum field_job job)
{
    return (struct field_call){.job = job,
                               .box = tile_extent(&self->setup.tile, 0),
                               .equation = self->equation,
                               .factor = 1.0};
}

void updater_launch(struct updater *self, const struct field_call *call)
{
    if (!box_is_empty(call->box))
        self->site.device->ops->fields(self->site.device, self->site.stream, call);
}

void updater_launch_and_find(struct updater *self, struct field_call *call, int list)
{
    call->findings = self->findings_view + list * self->equation.ny;
    updater_launch(self, call);
    self->found_in[list] = call->box;
}

void updater_copy(const struct updater *self, const struct array *to, const struct array *from)
{
    const size_t size = sizeof(double);
    const struct copy copy = {
        array_at(to, 0, 0),        array_at(from, 0, 0),     (size_t)self->equation.nx * size,
        (size_t)self->equation.ny, (size_t)to->pitch * size, (size_t)from->pitch * size};
    self->site.device->ops->copy(self->site.device, self->site.stream, copy);
}
