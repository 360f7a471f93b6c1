#include "smooth/engine.h"

#include "input/stored_rows.h"
#include "problem/array_source.h"
#include "problem/places.h"
#include "smooth/shapes.h"

#include <stdlib.h>
#include <string.h>

/* The assembly looks one cell beyond the ghost cells, and a gap's terms one more. */
#define MARGIN 2

static struct grid grid_for(const struct engine *engine, bool unfolded)
{
    struct grid grid = engine->mesh->grid;
    if (unfolded) {
        grid.cells[AXIS_Y] = 2 * grid.cells[AXIS_Y] - fold_rows(grid.fold);
        grid.fold = (struct fold){0};
    }
    return grid;
}

/* The same kind serves for every mask. */
static struct operator_kind kind_of(const struct engine *engine)
{
    return operator_kind_of(&(struct operator_traits){
        .field = {[FIELD_DIFFUSIVITY] = engine->varies ? VARIES_BY_CELL : CONSTANT,
                  [FIELD_CAPACITY] = CONSTANT},
        .masked = true,
        .uneven = !engine->mesh->grid.metric->by_row});
}

void engine_open(struct engine *engine)
{
    const enum boundary_kind sides =
        engine->mesh->grid.periodic[AXIS_X] ? BOUNDARY_PERIODIC : BOUNDARY_INSULATED;
    engine->problem =
        (struct problem){.context = engine->device->context,
                         .grid = &engine->mesh->grid,
                         .length_unit = 1.0,
                         .wall = {sides, sides, BOUNDARY_INSULATED, BOUNDARY_INSULATED}};
    engine->validation.kind = kind_of(engine);
}

void engine_close(struct engine *engine)
{
    integrator_destroy(engine->integrator);
    engine->integrator = NULL;
}

static struct integrator_setup setup_for(const struct engine *engine, const struct problem *problem,
                                         const struct scheme *scheme)
{
    const struct context *context = problem->context;
    struct integrator_setup setup = {.scheme = scheme,
                                     .problem = problem,
                                     .validation = &engine->validation,
                                     .tile = mesh_band(context, problem->grid, context->rank),
                                     .how = {.mode = engine->mode,
                                             .memory = engine->mode->field_memory,
                                             .depth = 1,
                                             .overlap = true},
                                     .dt = scheme->is_steady ? 0.0 : 1.0,
                                     .tolerance =
                                         scheme->solves ? engine->tolerance : SWEEPS_TOLERANCE};
    if (scheme->ops->whole_rows)
        setup.tile.joined[WEST] = setup.tile.joined[EAST] = false;
    else
        setup.how.depth = min64(scheme->ops->blocking(&setup, engine->device->kind).depth,
                                layout_deepest_halo(problem->grid, setup.tile.layout));
    setup.deepest = setup.how.depth;
    return setup;
}

struct memory_need engine_memory(const struct engine *engine, const struct scheme *scheme,
                                 bool unfolded)
{
    const struct grid grid = grid_for(engine, unfolded);
    struct problem problem = engine->problem;
    problem.grid = &grid;
    const struct integrator_setup setup = setup_for(engine, &problem, scheme);
    struct memory_need need = integrator_memory(&setup, engine->device->kind, 0);
    /* Sources and states pass through the host. */
    need.host_bytes += 2.0 * sizeof(double) * (double)box_cells(setup.tile.cells);
    return need;
}

bool engine_cover(struct engine *engine, struct error *error)
{
    const int64_t depth = setup_for(engine, &engine->problem, &scheme_exponential).deepest;
    const bool ok =
        grid_cover(&engine->mesh->grid, box_grow(engine->mesh->band, depth + MARGIN), error);
    return error_agree(engine->problem.context, ok, error);
}

bool engine_validate(struct engine *engine, struct error *error)
{
    engine->problem.grid = &engine->mesh->grid;
    if (!engine_cover(engine, error) ||
        !problem_validate_share(&engine->problem, engine->mesh->band, INT64_MAX, false,
                                &engine->validation, error))
        return false;
    engine->validation.kind = kind_of(engine);
    engine->warned = engine->warned || problem_warn_of_skew(&engine->problem, &engine->validation);
    return true;
}

static bool is_unfolded(const struct engine *engine)
{
    return engine->grid.cells[AXIS_Y] > engine->mesh->grid.cells[AXIS_Y];
}

enum exit_code engine_assemble(struct engine *engine, const struct scheme *scheme, bool unfolded,
                               struct error *error)
{
    if (!engine->integrator || engine->integrator->scheme != scheme ||
        is_unfolded(engine) != unfolded) {
        engine_close(engine);
        if (!memory_check(engine->device, engine_memory(engine, scheme, unfolded), error))
            return EXIT_REFUSED;
        engine->grid = grid_for(engine, unfolded);
        if (scheme->ops->whole_rows)
            engine->grid.fold = (struct fold){0};
        engine->problem.grid = &engine->grid;
        const struct integrator_setup setup = setup_for(engine, &engine->problem, scheme);
        engine->integrator = integrator_create(&setup, engine->device);
    }
    engine->problem.grid = &engine->grid;
    const bool ok =
        grid_cover(&engine->grid, box_grow(engine->integrator->setup.tile.cells, MARGIN), error);
    return error_agree(engine->problem.context, ok, error) &&
                   integrator_assemble(engine->integrator, NULL, error)
               ? EXIT_FINISHED
               : EXIT_REFUSED;
}

static struct array_part part_of(struct box band, const double *values)
{
    return (struct array_part){band, values, box_width(band)};
}

bool engine_bring_home(const struct engine *engine, const double *from, double *values,
                       struct error *error)
{
    const struct mesh *mesh = engine->mesh;
    if (!array_redistribute(mesh->context, &engine->grid,
                            part_of(engine->integrator->setup.tile.cells, from), mesh->band, values,
                            error))
        return false;
    /* The solver rounds the two halves of the row on the fold differently. */
    band_close_fold(&(struct band_of_cells){mesh->storage, mesh->band, .values = values},
                    &(struct census){0});
    return true;
}

static bool step_in_place(struct integrator *integrator, double *values, bool upload,
                          struct error *error)
{
    const struct box own = tile_extent(&integrator->setup.tile, 0);
    if (upload)
        array_upload(integrator_state(integrator), integrator->device, integrator->stream, own,
                     values);
    if (!integrator_advance(integrator, 0, 1, error))
        return false;
    array_download(integrator_state(integrator), integrator->device, integrator->stream, own,
                   values);
    return true;
}

bool engine_step(struct engine *engine, double *values, bool upload, struct error *error)
{
    const struct mesh *mesh = engine->mesh;
    if (!is_unfolded(engine))
        return step_in_place(engine->integrator, values, upload, error);
    const struct box band = engine->integrator->setup.tile.cells;
    double *spread = allocate((size_t)box_cells(band), sizeof *spread);
    const bool ok =
        (!upload || array_redistribute(mesh->context, &mesh->grid, part_of(mesh->band, values),
                                       band, spread, error)) &&
        step_in_place(engine->integrator, spread, upload, error) &&
        engine_bring_home(engine, spread, values, error);
    free(spread);
    return ok;
}
