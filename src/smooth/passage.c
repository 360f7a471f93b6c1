#include "smooth/passage.h"

#include <inttypes.h>
#include <stdlib.h>

/* Below this many cells to the scale, the result is hardly the filter's. */
#define FEWEST_CELLS 2.0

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

bool passage_check_numbers(struct passage *p, struct flawed_number flaw, struct error *error)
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

bool passage_check_sigmas(struct passage *p, struct error *error)
{
    const struct workshop *shop = p->shop;
    const struct box band = shop->mesh->band;
    const double *sigmas = shop->sigmas, most = smooth_sigma(shop->request, LONGEST_LENGTH);
    int64_t k = 0;
    while (k < box_cells(band) &&
           (!shop->canvas.roles[k] || (sigmas[k] >= 0.0 && sigmas[k] <= most)))
        k++;
    if (k < box_cells(band)) {
        char *place = place_of(p, band.y0 * band.x1 + k, p->pipeline.at_hand->start);
        error_write(error, "'%s' is %s at %s, where '%s' has a value",
                    shop->sides[MAP_OF_LENGTHS].variable.name,
                    isnan(sigmas[k])  ? "missing"
                    : sigmas[k] < 0.0 ? "negative"
                                      : "longer than a million km",
                    place, p->subject->variable->name);
        (void)side_map_blame(&shop->sides[MAP_OF_LENGTHS], error);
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

void passage_warn_of_scale(struct passage *p, double scale)
{
    struct workshop *shop = p->shop;
    const double width = shop->warned_of_scale ? 0.0 : typical_width(shop);
    shop->warned_of_scale = true;
    if (scale < FEWEST_CELLS * width)
        notice(shop->mesh->context,
               "warning: the scale of %.4g km is finer than this grid resolves, with cells of %.4g "
               "km, so little will change",
               scale / 1e3, width / 1e3);
}

void passage_warn_of_map(struct passage *p)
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

void passage_warn_of_stranded(struct passage *p)
{
    char *place = place_of(p, p->stranded.first, p->stranded.start);
    notice(p->shop->mesh->context,
           "warning: in %" PRId64 " map%s of '%s', a gap touches no data, so %" PRId64
           " cell%s missing, such as at %s",
           p->stranded.maps, p->stranded.maps == 1 ? "" : "s", p->subject->name, p->stranded.cells,
           p->stranded.cells == 1 ? " stays" : "s stay", place);
    free(place);
}
