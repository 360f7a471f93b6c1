#include "smooth/filter.h"

#include "problem/array_source.h"

#include <stdlib.h>

/* On a CPU. The choice must not depend on the device, or their results would differ by more than
 * rounding. */
#define SWEEPS_IN_A_SOLVE 100.0
/* Values beyond this, or all within its inverse, are scaled, so that no square overflows. */
#define SAFE_SIZE 0x1p200

static enum exit_code choose_and_assemble(struct engine *engine, const struct shape *shape,
                                          struct error *error)
{
    if (!engine_validate(engine, error))
        return EXIT_REFUSED;
    const bool folds = engine->mesh->grid.fold.kind;
    const bool solves = shape->sweeps(engine->validation.stability_limit) >
                        (1 + folds) * SWEEPS_IN_A_SOLVE * shape->solves;
    return engine_assemble(engine, solves ? shape->by_solves : shape->by_sweeps, solves && folds,
                           error);
}

/* One array is both K and, by its gaps, the mask. */
enum exit_code filter_set_up(struct engine *engine, const struct shape *shape,
                             const struct canvas *canvas, const double *sigmas, double sigma,
                             struct error *error)
{
    const struct mesh *mesh = engine->mesh;
    double *diffusivity = reallocate(NULL, (size_t)box_cells(mesh->band), sizeof *diffusivity);
    for (int64_t k = 0; k < box_cells(mesh->band); k++)
        diffusivity[k] = !canvas->roles[k] ? NAN : sigmas ? 0.5 * sigmas[k] * sigmas[k] : 0.0;
    struct source **sources = engine->problem.source;
    sources[FIELD_INITIAL] = array_source(
        mesh->context, &mesh->grid, (struct array_part){mesh->band, diffusivity, mesh->band.x1});
    sources[FIELD_DIFFUSIVITY] =
        sigmas ? sources[FIELD_INITIAL] : source_constant(0.5 * sigma * sigma);
    for (int f = FIELD_CAPACITY; f < DIFFUSION_FIELDS; f++)
        sources[f] = source_constant(f == FIELD_SOURCE || f == FIELD_DAMPING ? 0.0 : 1.0);
    const enum exit_code code = choose_and_assemble(engine, shape, error);
    if (sigmas)
        sources[FIELD_DIFFUSIVITY] = NULL;
    problem_free(&engine->problem);
    free(diffusivity);
    return code;
}

static void scale(const struct canvas *canvas, int exponent)
{
    for (int64_t k = 0; exponent && k < box_cells(canvas->mesh->band); k++)
        canvas->values[k] = ldexp(canvas->values[k], exponent);
}

bool filter_apply(struct engine *engine, struct canvas *canvas, struct error *error)
{
    const double size = fmax(fabs(canvas->least), fabs(canvas->most));
    const int exponent = size > SAFE_SIZE || size < 1.0 / SAFE_SIZE ? ilogb(size) : 0;
    scale(canvas, -exponent);
    canvas_level_poles(canvas);
    if (!engine_step(engine, canvas->values, true, error))
        return false;
    canvas_level_poles(canvas);
    scale(canvas, exponent);
    return true;
}
