#include "smooth/gaps.h"

#include "problem/array_source.h"

#include <stdlib.h>

/* One array tells the sources all: a fixed cell has its value, and one that is out NaN. */
#define GAP INFINITY

/* One of the problem's fields, from that array. */
struct gap_source {
    struct source source;
    enum field field;
    struct source *cells; /* borrowed */
    const struct grid *grid;
};

static bool prepare(struct source *source, struct box box, struct error *error)
{
    struct source *cells = ((struct gap_source *)source)->cells;
    return cells->prepare(cells, box_is_empty(box) ? box : box_grow(box, 1), error);
}

/* For each square metre: the conductance to the fixed neighbours, or what they bring in. */
static double held_by(const struct gap_source *self, struct box around, const double *cells,
                      int64_t i, int64_t j)
{
    double sum = 0.0;
    for (int side = 0; side < SIDES; side++) {
        const int64_t x = i + (side == EAST) - (side == WEST),
                      y = j + (side == NORTH) - (side == SOUTH);
        const double value = cells[box_index(around, x, y)];
        if (isfinite(value) && grid_cell(self->grid, x, y, &(struct cell){0}))
            sum += (self->field == FIELD_SOURCE ? value : 1.0) *
                   metric_of_cell(self->grid->metric,
                                  side <= EAST ? MEASURE_WEST_RATIO : MEASURE_SOUTH_RATIO,
                                  max64(i, x), max64(j, y));
    }
    return sum == 0.0 ? 0.0 : sum / metric_of_cell(self->grid->metric, MEASURE_AREA, i, j);
}

static bool fill(struct source *source, const struct window *window, double *values,
                 uint8_t *points, struct error *error)
{
    const struct gap_source *self = (struct gap_source *)source;
    const struct box box = window->box, around = box_grow(box, 1);
    double *cells = reallocate(NULL, (size_t)box_cells(around), sizeof *cells);
    const bool ok =
        self->cells->fill(self->cells, &(struct window){.box = around}, cells, points, error);
#pragma omp parallel for if (box_cells(box) > 16384)
    for (int64_t j = box.y0; j < box.y1; j++)
        for (int64_t i = box.x0; ok && i < box.x1; i++) {
            const bool is_gap = cells[box_index(around, i, j)] == GAP &&
                                grid_cell(self->grid, i, j, &(struct cell){0});
            values[box_index(box, i, j)] =
                self->field == FIELD_MASK || !is_gap ? is_gap : held_by(self, around, cells, i, j);
        }
    free(cells);
    return ok;
}

/* The solver sees (value - offset) / unit, from -1 to 1. */
struct normalisation {
    double offset, unit;
};

/* Owns its arrays and the engine's sources. */
struct task {
    struct gaps *gaps;
    struct engine *engine;
    const struct canvas *canvas;
    double *cells;
    struct source *spread;
};

static void describe(struct task *task, struct normalisation range)
{
    const struct canvas *canvas = task->canvas;
    const struct mesh *mesh = canvas->mesh;
    const uint8_t *stranded = task->gaps->stranded;
    task->cells = reallocate(NULL, (size_t)box_cells(mesh->band), sizeof(double));
    for (int64_t k = 0; k < box_cells(mesh->band); k++)
        task->cells[k] = canvas->roles[k] == CELL_FIXED
                             ? (canvas->values[k] - range.offset) / range.unit
                         : canvas->roles[k] == CELL_FREE && !(stranded && stranded[k]) ? GAP
                                                                                       : NAN;
    task->spread = array_source(mesh->context, &mesh->grid,
                                (struct array_part){mesh->band, task->cells, mesh->band.x1});
    for (enum field f = FIELD_INITIAL; f < DIFFUSION_FIELDS; f++) {
        struct gap_source *source = f >= FIELD_SOURCE ? allocate(1, sizeof *source) : NULL;
        if (source)
            *source =
                (struct gap_source){{.fill = fill, .prepare = prepare, .varies_along_rows = true},
                                    f,
                                    task->spread,
                                    &mesh->grid};
        task->engine->problem.source[f] =
            source ? &source->source : source_constant(f != FIELD_INITIAL);
    }
}

/* Whether any rank has a gap in those rows. */
static bool has_gap(const struct task *task, int64_t first_row)
{
    const struct box band = task->canvas->mesh->band;
    bool has = false;
    for (int64_t k = box_index(band, 0, max64(band.y0, first_row)); !has && k < box_cells(band);
         k++)
        has = task->cells[k] == GAP;
    return ranks_any(task->canvas->mesh->context, has);
}

static enum exit_code assemble_gaps(struct task *task, struct error *error)
{
    const struct grid *grid = &task->canvas->mesh->grid;
    task->gaps->any = has_gap(task, 0);
    if (!task->gaps->any)
        return EXIT_FINISHED;
    if (!engine_validate(task->engine, error))
        return EXIT_REFUSED;
    return engine_assemble(task->engine, &scheme_steady,
                           grid->fold.kind && has_gap(task, grid->cells[AXIS_Y] - 1), error);
}

/* Takes the solver's singular cells out of the gaps. */
static bool strand(struct task *task, const uint8_t *singular, struct error *error)
{
    struct gaps *gaps = task->gaps;
    const struct mesh *mesh = task->canvas->mesh;
    const int64_t count = box_cells(task->engine->integrator->setup.tile.cells);
    double *marks = allocate((size_t)count, sizeof *marks);
    for (int64_t k = 0; singular && k < count; k++)
        marks[k] = singular[k];
    const bool ok = engine_bring_home(task->engine, marks, marks, error);
    int64_t own = 0, first = INT64_MAX;
    gaps->stranded = allocate((size_t)box_cells(mesh->band), 1);
    for (int64_t k = box_cells(mesh->band) - 1; ok && k >= 0; k--)
        if (marks[k] != 0.0) {
            gaps->stranded[k] = true;
            task->cells[k] = NAN;
            first = mesh->band.y0 * mesh->band.x1 + k;
            own++;
        }
    free(marks);
    gaps->stranded_count = (int64_t)ranks_wrapping_sum(mesh->context, (uint64_t)own);
    gaps->first_stranded = ranks_min_integer(mesh->context, first);
    return ok;
}

static enum exit_code set_up_gaps(struct task *task, struct error *error)
{
    const enum exit_code code = assemble_gaps(task, error);
    if (code != EXIT_FINISHED || !task->gaps->any)
        return code;
    const struct singular_cells singular = integrator_statistics(task->engine->integrator).singular;
    if (singular.count == 0)
        return EXIT_FINISHED;
    return strand(task, singular.cells, error) ? assemble_gaps(task, error) : EXIT_FAILED;
}

enum exit_code gaps_fill(struct gaps *gaps, struct engine *engine, struct canvas *canvas,
                         bool set_up, struct error *error)
{
    const double half = 0.5 * canvas->most - 0.5 * canvas->least;
    const struct normalisation range = {half >= 0.0 ? canvas->least + half : 0.0,
                                        half > 0.0 ? half : 1.0};
    struct task task = {gaps, engine, canvas, .cells = NULL};
    if (set_up)
        gaps_free(gaps);
    describe(&task, range);
    enum exit_code code = set_up ? set_up_gaps(&task, error)
                          : gaps->any && !integrator_assemble_source(engine->integrator, error)
                              ? EXIT_FAILED
                              : EXIT_FINISHED;
    problem_free(&engine->problem);
    source_free(task.spread);
    if (code == EXIT_FINISHED && gaps->any && !engine_step(engine, task.cells, false, error))
        code = EXIT_FAILED;
    for (int64_t k = 0; k < box_cells(canvas->mesh->band); k++)
        if (canvas->roles[k] == CELL_FREE)
            canvas->values[k] = gaps->stranded && gaps->stranded[k]
                                    ? NAN
                                    : range.offset + range.unit * task.cells[k];
    canvas_level_poles(canvas);
    free(task.cells);
    return code;
}

void gaps_free(struct gaps *gaps)
{
    free(gaps->stranded);
    gaps->stranded = NULL;
    gaps->stranded_count = 0;
}
