#include "compare/exchange.h"

#include "api/probe.h"
#include "compare/record_files.h"
#include "compare/subject.h"
#include "compare/test_fields.h"
#include "compare/turns.h"
#include "mesh/mapping.h"

#include <halocline_halo.h>
#include <inttypes.h>
#include <stdlib.h>

/* Each has new values, and a mode that takes turns with two buffers gets to reuse one. */
#define CHECKED_EXCHANGES 3

struct exchange_subject {
    struct subject subject;
    const struct compare_request *request;
    struct machine *machine;
    halocline_context *library;
    struct probe probe;
    struct tile tile;
    struct test_fields fields;
    halocline_halo *halo; /* in the mode that was last taken */
};

static struct exchange_subject *exchange_of(struct subject *subject)
{
    return (struct exchange_subject *)subject;
}

static void must(int status)
{
    if (status != HALOCLINE_OK)
        fail("%s", halocline_error());
}

/* Collective. */
static bool can_run(const struct exchange_subject *self, const struct halo_mode *mode,
                    struct error *error)
{
    struct device *device = self->probe.device;
    const struct exchange_request *arrays = self->request->exchange;
    const struct halo_site site = {.context = device->context,
                                   .kind = device->kind,
                                   .device = device,
                                   .ranks = device->context->size,
                                   .injects_link = link_delays(self->request->link),
                                   .trust_cuda_aware = arrays->trust_cuda_aware};
    const double ghost_bytes = test_fields_ghost_bytes(arrays);
    struct memory_need need = exchange_memory(mode, device->kind, ghost_bytes);
    need.host_bytes += 2.0 * ghost_bytes / (double)arrays->fields;
    *(device->kind == DEVICE_CPU ? &need.host_bytes : &need.device_bytes) +=
        test_fields_bytes(arrays);
    need.managed |= mode->field_memory == MEMORY_MANAGED;
    need.what = "the tile";
    return halo_check(mode, &site, error) && memory_check(device, need, error);
}

/* In the squarest layout, with neighbours on one node. */
static struct tile place_tile(const struct context *context, const int64_t cells[AXES])
{
    int64_t layout[AXES];
    (void)layout_choose((const int64_t[AXES]){INT64_C(1) << 40, INT64_C(1) << 40}, context->size,
                        layout);
    const struct grid grid = {
        .cells = {cells[AXIS_X] * layout[AXIS_X], cells[AXIS_Y] * layout[AXIS_Y]},
        .periodic = {true, true}};
    int *ranks = mapping_choose(&grid, layout, context->node_of);
    struct tile tile = mapping_tile(&grid, layout, ranks, context->rank);
    tile.ranks = NULL;
    free(ranks);
    return tile;
}

static bool list_trials(struct subject *subject, struct comparison *comparison, struct error *error)
{
    struct exchange_subject *self = exchange_of(subject);
    const struct compare_request *request = self->request;
    const struct exchange_request *arrays = request->exchange;
    if (!record_files_check(request->context, arrays->folder, "compare", request->overwrite, error))
        return false;
    struct experiment *experiment = &comparison->experiments[0];
    *experiment = (struct experiment){.form = "exchange", .steps_per_pass = 1};
    for (int axis = 0; axis < AXES; axis++) {
        experiment->tile[axis] = arrays->tile[axis];
        experiment->layout[axis] = self->tile.layout[axis];
        experiment->cells[axis] = arrays->tile[axis] * self->tile.layout[axis];
    }
    const char *names[MOST_LISTED + 1];
    turns_list_names(request, self->probe.device->kind, names);
    for (const char *const *name = names; *name; name++) {
        struct error why;
        const struct halo_mode *mode = turns_find_mode(*name, &why);
        const bool usable = mode && can_run(self, mode, &why);
        turns_add(
            experiment,
            (struct trial){.name = *name,
                           .how = {mode, mode ? mode->field_memory : MEMORY_DEVICE, .depth = 1},
                           .tuned = usable && mode == &halo_auto,
                           .reason = usable ? NULL : text_copy(why.message),
                           .progress = usable ? TRIAL_WAITING : TRIAL_OVER});
    }
    if (experiment_is_over(experiment))
        return true;
    comparison->folder = text_copy(arrays->folder);
    comparison->machine = machine_describe(self->probe.device, arrays->device);
    self->machine = &comparison->machine;
    return true;
}

static double take_exchanges(void *owner, int64_t count, enum step_parts parts,
                             struct phase_clock *clock)
{
    (void)parts;
    struct exchange_subject *self = owner;
    self->probe.clock = clock;
    self->probe.bytes_sent = 0.0;
    for (int64_t k = 0; k < count; k++)
        must(halocline_halo_exchange(self->halo, self->fields.arrays, self->fields.stream));
    self->probe.clock = NULL;
    probe_wait(self->halo, self->fields.stream);
    self->probe.device->ops->synchronize(self->probe.device);
    return self->probe.bytes_sent;
}

static bool open_arrays(struct subject *subject, const struct comparison *comparison,
                        struct experiment *experiment, struct error *error)
{
    (void)comparison;
    struct exchange_subject *self = exchange_of(subject);
    for (struct trial *t = experiment->trials; t < experiment->trials + experiment->count; t++)
        if (t->progress == TRIAL_RUNNING && !can_run(self, t->how.mode, error))
            turns_withdraw(t, error->message);
    const struct trial *first = turns_first_running(experiment);
    if (first)
        self->fields = test_fields_create(self->probe.device, self->request->exchange, self->tile,
                                          first->how.memory);
    subject->device = self->probe.device;
    subject->work = (struct timed_work){self->request->context, take_exchanges, self, NULL};
    return true;
}

static void close_arrays(struct subject *subject)
{
    struct exchange_subject *self = exchange_of(subject);
    must(halocline_halo_destroy(self->halo));
    self->halo = NULL;
    test_fields_destroy(&self->fields);
}

static void take_mode(struct subject *subject, const struct trial *trial)
{
    struct exchange_subject *self = exchange_of(subject);
    const struct exchange_request *arrays = self->request->exchange;
    halocline_halo_shape shape = {.corners = 1,
                                  .levels = (int)arrays->levels,
                                  .fields = (int)arrays->fields,
                                  .element_bytes = arrays->element,
                                  .trust_cuda_aware = arrays->trust_cuda_aware};
    for (int axis = 0; axis < AXES; axis++) {
        shape.cells[axis] = arrays->tile[axis];
        shape.place[axis] = (int)self->tile.place[axis];
        shape.layout[axis] = (int)self->tile.layout[axis];
        shape.periodic[axis] = 1;
        shape.width[axis] = (int)arrays->width;
    }
    must(halocline_halo_destroy(self->halo));
    must(halocline_halo_create(self->library, &shape, trial->how.mode->name, &self->halo));
}

static void choose_mode(struct subject *subject, struct trial *trial)
{
    take_mode(subject, trial);
    const char *chosen = halocline_halo_mode(exchange_of(subject)->halo);
    trial->how.mode = halo_modes[text_find(chosen, halo_mode_names())];
}

static void check_ghosts(struct subject *subject, struct trial *trial, int64_t steps)
{
    (void)steps;
    struct exchange_subject *self = exchange_of(subject);
    const struct context *context = self->request->context;
    uint64_t checksum = 0;
    struct error wrong;
    bool right = true;
    for (int pattern = 0; right && pattern < CHECKED_EXCHANGES; pattern++) {
        test_fields_fill(&self->fields, pattern);
        (void)take_exchanges(self, 1, STEP_WHOLE, NULL);
        right = error_agree(context, test_fields_check(&self->fields, pattern, &checksum, &wrong),
                            &wrong);
    }
    if (right) {
        trial->checksum = label_format("%016" PRIx64, ranks_wrapping_sum(context, checksum));
        return;
    }
    error_write_prefix(&wrong, "%s gives wrong values: ", trial->name);
    machine_warn(self->machine, wrong.message);
}

bool compare_exchange(const struct compare_request *request, struct error *error)
{
    static const struct subject_ops ops = {list_trials, open_arrays, close_arrays,
                                           choose_mode, take_mode,   check_ghosts};
    struct exchange_subject self = {.subject.ops = &ops,
                                    .request = request,
                                    .probe.link = request->link,
                                    .tile = place_tile(request->context, request->exchange->tile)};
    int status = halocline_context_create(request->context->comm,
                                          device_names[request->exchange->device], &self.library);
    if (status == HALOCLINE_OK)
        status = probe_attach(&self.probe, self.library);
    if (status != HALOCLINE_REFUSED)
        must(status);
    const bool ok = status == HALOCLINE_OK ? comparison_run(&self.subject, request, error)
                                           : error_set(error, "--device: %s", halocline_error());
    must(halocline_context_destroy(self.library));
    return ok;
}
