#include "smooth/workshop.h"

#include "smooth/filter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Below this many cells to the scale, the result is hardly the filter's. */
#define FEWEST_CELLS 2.0

static struct engine engine_for(const struct workshop *shop, const struct halo_mode *mode)
{
    const struct smooth_request *request = shop->request;
    struct engine engine = {shop->mesh, request->device, mode, shop->side && !request->fills,
                            .tolerance = request->fills ? GAPS_TOLERANCE : SOLVES_TOLERANCE};
    engine_open(&engine);
    return engine;
}

struct memory_need workshop_memory(const struct workshop *shop, const struct halo_mode *mode,
                                   const struct pipeline_setup *setup)
{
    const struct mesh *mesh = shop->mesh;
    const struct engine engine = engine_for(shop, mode);
    struct memory_need need = engine_memory(
        &engine, shop->request->fills ? &scheme_steady : shop->request->shape->by_sweeps, false);
    const double vector =
        setup->parts > 1 ? sizeof(struct basis) + (CARTESIAN_PARTS - 1) * sizeof(double) : 0.0;
    need.host_bytes +=
        pipeline_bytes(setup) +
        (double)box_cells(mesh->band) * ((shop->side ? 2.0 : 1.0) * sizeof(double) + vector);
    need.host_bytes +=
        curvilinear_of(&mesh->grid) ? curvilinear_bytes(&mesh->curvilinear, mesh->band) : 0.0;
    return need;
}

bool workshop_open(struct workshop *shop, const struct halo_mode *mode, struct error *error)
{
    shop->engine = engine_for(shop, mode);
    if (!engine_cover(&shop->engine, error))
        return error_prefix(error, "%s: ", shop->request->in.path);
    canvas_open(&shop->canvas, shop->mesh, shop->request->device, shop->request->fills);
    shop->side_values =
        shop->side ? allocate((size_t)box_cells(shop->mesh->band), sizeof(double)) : NULL;
    return true;
}

void workshop_close(struct workshop *shop)
{
    engine_close(&shop->engine);
    canvas_close(&shop->canvas);
    gaps_free(&shop->gaps);
    free(shop->side_values);
}

/* One subject on its way through. */
struct passage {
    struct workshop *shop;
    const struct subject *subject;
    struct pipeline pipeline;
    struct stored_maps maps;
    double *parts[CARTESIAN_PARTS]; /* the last is the canvas's */
    bool warned_of_scratch, warned_of_lone_parts;
    struct {
        int64_t cells, maps, first;
        size_t start[INPUT_MAX_RANK];
    } stranded;
};

/* "lon = 15, lat = 85, index: depth 2". It pauses the pipeline. The caller frees it. */
static char *place_of(struct passage *p, int64_t cell, const size_t *start)
{
    pipeline_pause(&p->pipeline);
    char *index = slice_place(p->pipeline.setup.slices, start);
    char *place = text_format("%s%s%s", grid_place_of(&p->shop->mesh->grid, cell).chars,
                              *index ? ", index: " : "", index);
    free(index);
    return place;
}

static bool check_numbers(struct passage *p, struct flawed_number flaw, struct error *error)
{
    const struct mesh *mesh = p->shop->mesh;
    if (flaw.index < INT64_MAX) {
        const struct cell cell = storage_cell(mesh->storage, flaw.index % mesh->stored.x1,
                                              mesh->stored.y0 + flaw.index / mesh->stored.x1);
        char *place = place_of(p, cell.j * mesh->band.x1 + cell.i, p->pipeline.at_hand->start);
        error_write(error, "%s: '%s' is %s at %s; mark such values as missing",
                    p->shop->request->in.path, p->subject->variable[flaw.part].name,
                    isinf(flaw.value) ? "infinite" : "too large for float32", place);
        free(place);
    }
    return error_agree(mesh->context, flaw.index == INT64_MAX, error);
}

static bool read_side_map(struct passage *p, struct error *error)
{
    struct workshop *shop = p->shop;
    bool changed = false;
    if (!error_agree(shop->mesh->context,
                     side_map_read(shop->side, p->pipeline.at_hand->start, shop->side_values,
                                   &changed, error),
                     error))
        return false;
    for (int64_t k = 0; changed && k < box_cells(shop->mesh->band); k++)
        if (shop->request->fills)
            shop->canvas.open[k] = shop->canvas.placed[k] && shop->side_values[k] >= 0.5;
        else
            shop->side_values[k] = smooth_sigma(shop->request, shop->side_values[k]);
    shop->is_set_up &= !changed || shop->request->fills;
    return true;
}

static bool check_sigmas(struct passage *p, struct error *error)
{
    const struct workshop *shop = p->shop;
    const struct box band = shop->mesh->band;
    const double *sigmas = shop->side_values, most = smooth_sigma(shop->request, LONGEST_LENGTH);
    int64_t k = 0;
    while (k < box_cells(band) &&
           (!shop->canvas.roles[k] || (sigmas[k] >= 0.0 && sigmas[k] <= most)))
        k++;
    if (k < box_cells(band)) {
        char *place = place_of(p, band.y0 * band.x1 + k, p->pipeline.at_hand->start);
        error_write(error, "'%s' is %s at %s, where '%s' has a value", shop->side->variable.name,
                    isnan(sigmas[k])  ? "missing"
                    : sigmas[k] < 0.0 ? "negative"
                                      : "longer than a million km",
                    place, p->subject->variable->name);
        (void)side_map_blame(shop->side, error);
        free(place);
    }
    return error_agree(shop->mesh->context, k == box_cells(band), error);
}

/* Of the cells in use, by their mean area, and on a sphere's rows by the coarser axis. */
static double typical_width(const struct workshop *shop)
{
    const struct mesh *mesh = shop->mesh;
    double widest = 0.0;
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        const struct source_axis *cells = &mesh->separable.axes[axis];
        if (cells->count > 1)
            widest = fmax(widest, (cells->kind == AXIS_PLAIN ? 1.0 : EARTH_RADIUS * DEGREE) *
                                      (source_axis_to(cells) - source_axis_from(cells)) /
                                      (double)cells->count);
    }
    double sums[2] = {0.0};
    for (int64_t k = 0; curvilinear_of(&mesh->grid) && k < box_cells(mesh->band); k++)
        if (shop->canvas.roles[k]) {
            sums[0] += metric_of_cell(mesh->grid.metric, MEASURE_AREA, k % mesh->band.x1,
                                      mesh->band.y0 + k / mesh->band.x1);
            sums[1]++;
        }
    ranks_reduce(mesh->context, sums, 2, MPI_DOUBLE, MPI_SUM);
    return sums[1] > 0.0 ? sqrt(sums[0] / sums[1]) : widest;
}

static enum exit_code set_up_filter(struct passage *p, struct error *error)
{
    struct workshop *shop = p->shop;
    const double sigma = smooth_sigma(shop->request, shop->request->length);
    if (shop->side && !check_sigmas(p, error))
        return EXIT_REFUSED;
    const double width = shop->side || shop->warned_of_scale ? 0.0 : typical_width(shop);
    shop->warned_of_scale = true;
    if (SCALE_PER_SIGMA * sigma < FEWEST_CELLS * width)
        notice(shop->mesh->context,
               "warning: the scale of %.4g km is finer than this grid resolves, with cells of %.4g "
               "km, so little will change",
               SCALE_PER_SIGMA * sigma / 1e3, width / 1e3);
    return filter_set_up(&shop->engine, shop->request->shape, &shop->canvas, shop->side_values,
                         sigma, error);
}

/* Makes what the ranks have found in their bands that of the whole map. */
static void agree_on_canvas(struct passage *p)
{
    struct workshop *shop = p->shop;
    struct canvas *canvas = &shop->canvas;
    double most[] = {-canvas->least, canvas->most, canvas->changed, canvas->has_unplaced,
                     canvas->has_lone_parts};
    ranks_reduce(shop->mesh->context, most, COUNT_OF(most), MPI_DOUBLE, MPI_MAX);
    /* Which of two zeros comes first depends on the ranks. */
    canvas->least = -most[0] + 0.0;
    canvas->most = most[1] + 0.0;
    shop->is_set_up &= most[2] == 0.0;
    if (most[3] != 0.0 && !shop->warned_of_places)
        notice(shop->mesh->context,
               "warning: '%s' has values in cells without coordinates; they stay as they are, and "
               "pass nothing",
               p->subject->name);
    shop->warned_of_places |= most[3] != 0.0;
    if (most[4] != 0.0 && !p->warned_of_lone_parts)
        notice(shop->mesh->context,
               "warning: in some cells only one of %s has a value; it stays as it is, and passes "
               "nothing",
               p->subject->name);
    p->warned_of_lone_parts |= most[4] != 0.0;
}

static enum exit_code fill_canvas(struct passage *p, struct error *error)
{
    struct workshop *shop = p->shop;
    const bool set_up = !shop->is_set_up;
    if (set_up)
        pipeline_pause(&p->pipeline);
    shop->is_set_up = true;
    const enum exit_code code = gaps_fill(&shop->gaps, &shop->engine, &shop->canvas, set_up, error);
    if (shop->gaps.stranded_count && p->stranded.maps++ == 0) {
        p->stranded.first = shop->gaps.first_stranded;
        memcpy(p->stranded.start, p->pipeline.at_hand->start, sizeof p->stranded.start);
    }
    p->stranded.cells += shop->gaps.stranded_count;
    return code;
}

static enum exit_code smooth_canvas(struct passage *p, struct error *error)
{
    struct workshop *shop = p->shop;
    struct canvas *canvas = &shop->canvas;
    if (!(canvas->least < canvas->most))
        return EXIT_FINISHED; /* all missing, or constant */
    if (!shop->is_set_up) {
        pipeline_pause(&p->pipeline);
        const enum exit_code code = set_up_filter(p, error);
        if (code != EXIT_FINISHED)
            return code;
        shop->is_set_up = true;
    }
    if (!filter_apply(&shop->engine, canvas, error))
        return EXIT_FAILED;
    /* A Gaussian makes no new extremes, but rounding could: rain below 0, or ice above 100%. */
    if (!shop->request->shape->keeps_range) {
        canvas->least = -INFINITY;
        canvas->most = INFINITY;
    }
    return EXIT_FINISHED;
}

static enum exit_code work_on_map(struct passage *p, struct error *error)
{
    struct workshop *shop = p->shop;
    const int parts = p->maps.bases ? CARTESIAN_PARTS : 1;
    for (int k = 0; k < parts; k++) {
        if (!check_numbers(p, canvas_gather(&shop->canvas, &p->maps, k), error))
            return EXIT_REFUSED;
        agree_on_canvas(p);
        const enum exit_code code = (shop->request->fills ? fill_canvas : smooth_canvas)(p, error);
        if (code == EXIT_FAILED)
            error_write_prefix(error, "cannot %s '%s': ", smooth_verb(shop->request),
                               p->subject->name);
        if (code != EXIT_FINISHED)
            return code;
        if (p->parts[k] != shop->canvas.values)
            memcpy(p->parts[k], shop->canvas.values,
                   (size_t)box_cells(shop->mesh->band) * sizeof(double));
    }
    canvas_scatter(&shop->canvas, &p->maps, (const double *const *)p->parts);
    pipeline_deliver(&p->pipeline);
    return EXIT_FINISHED;
}

/* Of what was doubtful in the map at hand. */
static void warn_of_map(struct passage *p)
{
    const struct context *context = p->shop->mesh->context;
    const char *path = p->shop->request->in.path;
    pipeline_pause(&p->pipeline);
    for (int part = 0; part < p->subject->parts; part++) {
        struct slice *slice = &p->pipeline.setup.slices[part];
        char *place = slice_place(slice, p->pipeline.at_hand->start);
        slice->census.of_cells = curvilinear_of(&p->shop->mesh->grid);
        census_warn(context, &slice->census, &slice->variable, &slice->encoding, path, place);
        free(place);
    }
    struct error cause = p->pipeline.stacks->no_scratch;
    if (p->warned_of_scratch || error_agree(context, !*cause.message, &cause))
        return;
    notice(context, "warning: %s; without one, %s is read several times over, which is slower",
           cause.message, path);
    p->warned_of_scratch = true;
}

static void warn_of_stranded(struct passage *p)
{
    char *place = place_of(p, p->stranded.first, p->stranded.start);
    notice(p->shop->mesh->context,
           "warning: in %" PRId64 " map%s of '%s', a gap touches no data, so %" PRId64
           " cell%s missing, such as at %s",
           p->stranded.maps, p->stranded.maps == 1 ? "" : "s", p->subject->name, p->stranded.cells,
           p->stranded.cells == 1 ? " stays" : "s stay", place);
    free(place);
}

static enum exit_code work_on_maps(struct passage *p, struct maps_done *maps, struct error *error)
{
    const struct smooth_request *request = p->shop->request;
    for (int64_t left = (int64_t)slice_count(p->pipeline.setup.slices); left > 0;
         left--, maps->done++) {
        if (ranks_any(p->shop->mesh->context,
                      request->show(request->user, maps->done, maps->all))) {
            error_write(error, "stopped by the caller at map %" PRId64 " of %" PRId64, maps->done,
                        maps->all);
            return EXIT_STOPPED;
        }
        if (!pipeline_next(&p->pipeline, &p->maps, error) ||
            (p->shop->side && !read_side_map(p, error)))
            return EXIT_REFUSED;
        pipeline_resume(&p->pipeline);
        const enum exit_code code = work_on_map(p, error);
        if (code != EXIT_FINISHED)
            return code;
        warn_of_map(p);
    }
    if (p->stranded.maps)
        warn_of_stranded(p);
    return EXIT_FINISHED;
}

enum exit_code workshop_take(struct workshop *shop, const struct subject *subject,
                             const struct pipeline_setup *setup, struct maps_done *maps,
                             struct error *error)
{
    const bool is_vector = subject->parts > 1;
    struct basis *bases = is_vector ? bases_find(shop->mesh, subject->along_grid, error) : NULL;
    const bool ok = (bases || !is_vector) &&
                    (!shop->side || side_map_attach(shop->side, shop->mesh, setup->slices, error));
    if (!error_agree(shop->mesh->context, ok, error)) {
        free(bases);
        return EXIT_REFUSED;
    }
    struct passage p = {shop, subject, .maps.bases = bases};
    const size_t cells = (size_t)box_cells(shop->mesh->band);
    double *first_parts =
        is_vector ? allocate((CARTESIAN_PARTS - 1) * cells, sizeof(double)) : NULL;
    for (int k = 0; k < CARTESIAN_PARTS; k++)
        p.parts[k] = is_vector && k < CARTESIAN_PARTS - 1 ? first_parts + (size_t)k * cells
                                                          : shop->canvas.values;
    pipeline_open(&p.pipeline, setup);
    const enum exit_code code = work_on_maps(&p, maps, error);
    pipeline_close(&p.pipeline, code == EXIT_FINISHED);
    free(first_parts);
    free(bases);
    return code;
}
