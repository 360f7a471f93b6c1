#include "smooth/workshop.h"

#include "smooth/filter.h"
#include "smooth/passage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct engine engine_for(const struct workshop *shop, const struct halo_mode *mode)
{
    const struct smooth_request *request = shop->request;
    struct engine engine = {shop->mesh, request->device, mode,
                            request->maps[MAP_OF_LENGTHS] != NULL,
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
        (double)box_cells(mesh->band) * ((engine.varies ? 2.0 : 1.0) * sizeof(double) + vector);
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
    shop->canvas.fills_all = shop->request->fills && !shop->request->maps[MAP_AS_MASK];
    shop->sigmas =
        shop->engine.varies ? allocate((size_t)box_cells(shop->mesh->band), sizeof(double)) : NULL;
    return true;
}

void workshop_close(struct workshop *shop)
{
    engine_close(&shop->engine);
    canvas_close(&shop->canvas);
    gaps_free(&shop->gaps);
    free(shop->sigmas);
}

/* The mask passes through the canvas, which the next map overwrites. */
static bool read_side_maps(struct passage *p, struct error *error)
{
    struct workshop *shop = p->shop;
    struct canvas *canvas = &shop->canvas;
    double *const values[MAP_USES] = {shop->sigmas, canvas->values};
    bool changed[MAP_USES] = {false};
    for (enum map_use use = 0; use < MAP_USES; use++)
        if (shop->request->maps[use] &&
            !error_agree(shop->mesh->context,
                         side_map_read(&shop->sides[use], p->pipeline.at_hand->start, values[use],
                                       &changed[use], error),
                         error))
            return false;
    for (int64_t k = 0; changed[MAP_AS_MASK] && k < box_cells(shop->mesh->band); k++)
        canvas->open[k] = canvas->placed[k] && !isnan(canvas->values[k]);
    for (int64_t k = 0; changed[MAP_OF_LENGTHS] && k < box_cells(shop->mesh->band); k++)
        shop->sigmas[k] = smooth_sigma(shop->request, shop->sigmas[k]);
    shop->is_set_up &= !changed[MAP_OF_LENGTHS];
    return true;
}

static enum exit_code set_up_filter(struct passage *p, struct error *error)
{
    struct workshop *shop = p->shop;
    const double sigma = smooth_sigma(shop->request, shop->request->length);
    if (!shop->sigmas)
        passage_warn_of_scale(p, SCALE_PER_SIGMA * sigma);
    else if (!passage_check_sigmas(p, error))
        return EXIT_REFUSED;
    return filter_set_up(&shop->engine, shop->request->shape, &shop->canvas, shop->sigmas, sigma,
                         error);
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
               "warning: '%s' has %scells without coordinates; they %sstay as they are, and pass "
               "nothing",
               p->subject->name, canvas->fills_all ? "" : "values in ",
               canvas->fills_all ? "cannot be filled, " : "");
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
        if (!passage_check_numbers(p, canvas_gather(&shop->canvas, &p->maps, k), error))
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
        if (!pipeline_next(&p->pipeline, &p->maps, error) || !read_side_maps(p, error))
            return EXIT_REFUSED;
        pipeline_resume(&p->pipeline);
        const enum exit_code code = work_on_map(p, error);
        if (code != EXIT_FINISHED)
            return code;
        passage_warn_of_map(p);
    }
    if (p->stranded.maps)
        passage_warn_of_stranded(p);
    return EXIT_FINISHED;
}

enum exit_code workshop_take(struct workshop *shop, const struct subject *subject,
                             const struct pipeline_setup *setup, struct maps_done *maps,
                             struct error *error)
{
    const bool is_vector = subject->parts > 1;
    struct basis *bases =
        is_vector ? bases_find(shop->mesh, subject->variable, subject->along_grid, error) : NULL;
    const bool ok =
        (bases || !is_vector) && side_maps_attach(shop->sides, shop->mesh, setup->slices, error);
    if (!error_agree(shop->mesh->context, ok, error)) {
        free(bases);
        return EXIT_REFUSED;
    }
    if (shop->sides[MAP_AS_MASK].takes_first_level)
        notice(shop->mesh->context, "'%s' has no levels, and takes the mask's first",
               subject->name);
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
