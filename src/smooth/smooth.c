#include "smooth/smooth.h"

#include "device/placement.h"
#include "smooth/workshop.h"
#include "system/system.h"

#include <inttypes.h>
#include <stdlib.h>

/* All that is known before a map is read. Owns all but the request. */
struct undertaking {
    const struct smooth_request *request;
    const struct context *context;
    const struct halo_mode *mode;
    struct input_file file;
    struct selection selection;
    struct side_map sides[MAP_USES]; /* {0} for one that is not given */
    int *first_alike;                /* for each subject, the first that has its grid */
    struct mesh **meshes;            /* of those first ones; else NULL */
    struct slice (*slices)[MOST_PARTS];
    struct output output;
};

static struct mesh *mesh_of(const struct undertaking *b, int subject)
{
    return b->meshes[b->first_alike[subject]];
}

static struct workshop workshop_for(struct undertaking *b, int subject)
{
    return (struct workshop){b->request, mesh_of(b, subject), .sides = b->sides};
}

static double values_of(const struct undertaking *b, int subject)
{
    const struct input_variable *variable = &b->slices[subject]->variable;
    double count = b->selection.subjects[subject].parts;
    for (int k = 0; k < variable->rank; k++)
        count *= (double)variable->length[k];
    return count;
}

static struct pipeline_setup pipeline_for(struct undertaking *b, int subject)
{
    return (struct pipeline_setup){b->request, mesh_of(b, subject),
                                   b->selection.subjects[subject].parts, b->slices[subject],
                                   .output = &b->output};
}

static bool select_slices(struct undertaking *b, int k, struct error *error)
{
    const struct subject *subject = &b->selection.subjects[k];
    const int *found = subject->coordinates.position;
    const bool transposed = mesh_of(b, k)->transposed;
    bool ok = true;
    for (int part = 0; ok && part < subject->parts; part++)
        ok = slice_select_first(&b->slices[k][part], &subject->variable[part],
                                (int[AXES]){found[transposed], found[!transposed]}, error);
    return ok;
}

static bool place_subject(struct undertaking *b, int k, struct error *error)
{
    const struct subject *subjects = b->selection.subjects;
    int *first = &b->first_alike[k];
    while (*first < k && !mesh_is_shared(&subjects[*first].coordinates, &subjects[k].coordinates))
        ++*first;
    if (*first == k)
        b->meshes[k] = allocate(1, sizeof(struct mesh));
    return (*first < k || mesh_open(b->context, b->meshes[k], subjects[k].variable,
                                    b->request->in.path, error)) &&
           select_slices(b, k, error) &&
           (subjects[k].parts == 1 || bases_check(mesh_of(b, k), subjects[k].along_grid, error));
}

static bool plan_subjects(struct undertaking *b, struct error *error)
{
    for (enum map_use use = 0; use < MAP_USES; use++)
        if (b->request->maps[use] &&
            !side_map_open(&b->sides[use], b->request, use, &b->file, error))
            return false;
    bool ok = selection_make(&b->selection, b->request, b->sides, b->file.id, error);
    const size_t count = (size_t)b->selection.count;
    b->first_alike = allocate(count, sizeof *b->first_alike);
    b->meshes = allocate(count, sizeof(struct mesh *));
    b->slices = allocate(count, sizeof *b->slices);
    for (int k = 0; ok && k < b->selection.count; k++)
        ok = place_subject(b, k, error);
    if (!ok)
        return error_prefix(error, "%s: ", b->request->in.path);
    for (int k = 0; ok && k < b->selection.count; k++)
        ok = side_maps_attach(b->sides, mesh_of(b, k), b->slices[k], error);
    return ok;
}

static bool has_room(struct undertaking *b, struct error *error)
{
    double values = 0.0;
    for (int k = 0; k < b->selection.count; k++) {
        const struct workshop shop = workshop_for(b, k);
        const struct pipeline_setup setup = pipeline_for(b, k);
        if (!memory_check(b->request->device, workshop_memory(&shop, b->mode, &setup), error))
            return false;
        values += values_of(b, k);
    }
    const struct smooth_request *request = b->request;
    const bool fits =
        request->out_path || (request->values && (double)request->value_count == values);
    return error_agree(b->context,
                       fits || error_set(error, "'%s'%s needs an array of %.0f values",
                                         b->selection.subjects->name,
                                         b->selection.count > 1 ? ", with the rest," : "", values),
                       error);
}

static void announce(const struct undertaking *b, int k)
{
    const struct smooth_request *request = b->request;
    const struct subject *subject = &b->selection.subjects[k];
    const struct mesh *mesh = mesh_of(b, k);
    const double maps = slice_count(b->slices[k]);
    struct text text = {0};
    text_add(&text, "%s: %.0f map%s of %" PRId64 " x %" PRId64 " cells", subject->name, maps,
             maps == 1.0 ? "" : "s", mesh->grid.cells[AXIS_X], mesh->grid.cells[AXIS_Y]);
    for (enum map_use use = 0; use < MAP_USES; use++)
        if (request->maps[use])
            text_add(&text, ", %s from %s", smooth_map_option(request, use), request->maps[use]);
    if (request->length > 0.0)
        text_add(&text, ", scale %.6g km (sigma %.6g km)",
                 SCALE_PER_SIGMA * smooth_sigma(request, request->length) / 1e3,
                 smooth_sigma(request, request->length) / 1e3);
    if (subject->parts > 1)
        text_add(&text, ", as a vector %s",
                 subject->along_grid ? "along the grid, by their attributes"
                                     : "to the east and north");
    if (b->first_alike[k] == k) {
        char *grid = mesh_text(mesh);
        text_add(&text, "\ngrid: %s", grid);
        free(grid);
    }
    if (k == 0)
        text_add(&text, "\n%d rank%s on %s (%s), halo %s", b->context->size,
                 b->context->size == 1 ? "" : "s", device_names[request->device->kind],
                 request->device->name, b->mode->name);
    report(b->context, "%s", text.chars);
    free(text.chars);
}

/* All the subjects on the grid of the `first`. */
static enum exit_code work_on_mesh(struct undertaking *b, int first, struct maps_done *maps,
                                   struct error *error)
{
    struct workshop shop = workshop_for(b, first);
    enum exit_code code = workshop_open(&shop, b->mode, error) ? EXIT_FINISHED : EXIT_REFUSED;
    int64_t before = 0;
    for (int k = 0; code == EXIT_FINISHED && k < b->selection.count;
         before += (int64_t)values_of(b, k++)) {
        if (b->first_alike[k] != first)
            continue;
        struct pipeline_setup setup = pipeline_for(b, k);
        setup.variables = b->output.variables[k];
        setup.values = b->request->values ? b->request->values + before : NULL;
        announce(b, k);
        code = workshop_take(&shop, &b->selection.subjects[k], &setup, maps, error);
    }
    workshop_close(&shop);
    mesh_close(b->meshes[first]);
    return code;
}

static enum exit_code work(struct undertaking *b, struct error *error)
{
    const struct smooth_request *request = b->request;
    const double started = clock_seconds();
    if (!output_start(&b->output, request, b->file.id, &b->selection, b->slices, error))
        return EXIT_REFUSED;
    struct maps_done maps = {0};
    for (int k = 0; k < b->selection.count; k++)
        maps.all += (int64_t)slice_count(b->slices[k]);
    enum exit_code code = EXIT_FINISHED;
    for (int k = 0; code == EXIT_FINISHED && k < b->selection.count; k++)
        if (b->meshes[k])
            code = work_on_mesh(b, k, &maps, error);
    if (code == EXIT_FINISHED)
        (void)request->show(request->user, maps.done, maps.all); /* nothing is left to stop */
    output_finish(&b->output, request, code == EXIT_FINISHED);
    if (request->out_path && code == EXIT_FINISHED)
        report(b->context, "wrote %s in %s", request->out_path,
               duration_text(clock_seconds() - started).chars);
    return code;
}

static bool check_mode(struct device *device, const struct halo_mode *mode, struct error *error)
{
    const struct context *context = device->context;
    const struct halo_site site = {
        .context = context, .kind = device->kind, .device = device, .ranks = context->size};
    return (halo_check(mode, &site, error) &&
            (mode->field_memory != MEMORY_MANAGED ||
             error_agree(context, halo_check_managed_memory(&site, error), error))) ||
           error_prefix(error, "--halo: %s cannot work on the %s device: ", mode->name,
                        device_names[device->kind]);
}

static void release(struct undertaking *b)
{
    for (int k = 0; k < b->selection.count; k++) {
        if (b->meshes[k])
            mesh_close(b->meshes[k]);
        free(b->meshes[k]);
    }
    for (enum map_use use = 0; use < MAP_USES; use++)
        side_map_close(&b->sides[use]);
    selection_free(&b->selection);
    free(b->first_alike);
    free((void *)b->meshes);
    free(b->slices);
    input_close(&b->file);
}

/* A lone rank has nothing to send, so its card need not wait for the host. */
static const struct halo_mode *default_mode(const struct device *device)
{
    return device->context->size == 1 && device->kind != DEVICE_CPU
               ? &halo_direct
               : halo_default_mode(device->kind);
}

enum exit_code smooth_perform(const struct smooth_request *request, struct error *error)
{
    struct device *device = request->device;
    struct undertaking b = {request, device->context,
                            .mode = request->mode ? request->mode : default_mode(device)};
    if (!check_mode(device, b.mode, error))
        return EXIT_REFUSED;
    placement_warn(device, request->wanted);
    halo_warn_if_unsuited(b.context, b.mode);
    const bool is_open =
        input_open(request->in, &b.file, error) || error_prefix(error, "%s: ", request->in.path);
    const bool ok =
        error_agree(b.context, is_open && plan_subjects(&b, error), error) && has_room(&b, error);
    const enum exit_code code = ok ? work(&b, error) : EXIT_REFUSED;
    if (is_open)
        release(&b);
    return code;
}
