#include "compare/case.h"

#include "case/identity.h"
#include "case/resources.h"
#include "compare/case_trials.h"
#include "compare/record_files.h"
#include "compare/subject.h"
#include "compare/turns.h"
#include "run/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The trials of a turn share one set of arrays, so a comparison needs no more of a card than a run.
 */
struct case_subject {
    struct subject subject;
    const struct compare_request *request;
    struct plan plan;
    const struct experiment *planned; /* whose grid the plan is for; NULL if it could not be made */
    char *listed_with[MOST_LISTED];   /* the settings of each experiment that can run */
    struct state state;
    double *initial;
};

static struct case_subject *case_of(struct subject *subject)
{
    return (struct case_subject *)subject;
}

/* `ours` ends in NULL, and wins over the user's overrides. */
static bool read_with(struct plan *plan, const struct compare_request *request,
                      const char *const *ours, struct error *error)
{
    int given = 0;
    int added = 0;
    while (request->overrides[given])
        given++;
    while (ours[added])
        added++;
    const char **overrides = allocate((size_t)given + (size_t)added + 1, sizeof(char *));
    for (int k = 0; k < given + added; k++)
        overrides[k] = k < given ? request->overrides[k] : ours[k - given];
    const struct case_request changed = {
        .context = request->context, .path = request->case_path, .overrides = overrides};
    const bool ok = plan_read_case(plan, &changed, error);
    free((void *)overrides);
    return ok;
}

/* With tiles of that side, unless it is 0, and without what a comparison ignores. */
static bool read_case(struct plan *plan, const struct compare_request *request, int64_t side,
                      struct error *error)
{
    plan_free(plan);
    const struct label tile = label_format("grid.tile=%" PRId64 "x%" PRId64, side, side);
    const char *const ours[] = {"time.end=1 steps",
                                "output.average=off",
                                "output.every=never",
                                "checkpoint.every=never",
                                "parallel.halo=auto",
                                side ? tile.chars : NULL,
                                NULL};
    bool ok = read_with(plan, request, ours, error);
    const struct settings *settings = &plan->settings;
    /* time.end is kept where the automatic step is derived from it. */
    if (ok && settings->kind == MODEL_DIFFUSION && !settings->scheme->has_stability_limit &&
        settings->step == 0.0) {
        plan_free(plan);
        ok = read_with(plan, request, ours + 1, error);
    }
    plan->settings.halo = -1;
    plan->settings.steady_within = 0.0;
    plan->spare_host_tiles = 1;
    plan->caller_warns = true;
    if (!ok || !plan->settings.scheme->is_steady)
        return ok;
    error_write(error, "steady has no steps to time; compare with implicit");
    return settings_blame(&plan->settings, "time.scheme", error);
}

static bool make_plan(struct case_subject *self, const struct experiment *experiment,
                      struct error *error)
{
    if (plan_make(&self->plan, 0, error) && plan_time(&self->plan, 0.0, 0.0, error))
        self->planned = experiment;
    return self->planned != NULL;
}

/* A grid that cannot be planned is unavailable in every mode, and the other sizes go on. */
static bool list_trials(struct subject *subject, struct comparison *comparison, struct error *error)
{
    struct case_subject *self = case_of(subject);
    const struct compare_request *request = self->request;
    const int index = comparison->count - 1;
    struct experiment *experiment = &comparison->experiments[index];
    struct plan *plan = &self->plan;
    self->planned = NULL;
    if (!read_case(plan, request, request->sizes.each[index], error) ||
        !record_files_check(plan->context, plan->settings.directory, "compare", request->overwrite,
                            error))
        return false;
    struct error why;
    if (make_plan(self, experiment, &why))
        case_trials_list(experiment, plan, request);
    else
        turns_list_unplanned(experiment, request, plan->device_kind, request->sizes.each[index],
                             why.message);
    if (experiment_is_over(experiment))
        return true;
    if (!comparison->folder) {
        comparison->folder = text_copy(plan->settings.directory);
        comparison->machine =
            machine_describe(plan->device, (enum device_kind)plan->settings.device);
    }
    const struct integrator_setup setup = plan_integrator(plan);
    if (ranks_max(plan->context, plan->settings.scheme->ops->footprint(&setup).edges) == 0.0)
        machine_warn(&comparison->machine,
                     "this case has no halos: use several ranks, or periodic boundaries");
    self->listed_with[index] = settings_lines(&plan->settings);
    settings_list_free(comparison->settings);
    comparison->settings = settings_list(&plan->settings);
    return true;
}

/* Only one plan is kept, since each holds its grid's data. */
static bool return_to(struct case_subject *self, const struct experiment *experiment, int index,
                      struct error *error)
{
    if (self->planned == experiment)
        return true;
    struct context *context = self->request->context;
    const struct log log = context->log;
    context->log = (struct log){0};
    self->planned = NULL;
    const bool ok =
        read_case(&self->plan, self->request, self->request->sizes.each[index], error) &&
        make_plan(self, experiment, error);
    context->log = log;
    if (!ok)
        return false;
    char *settings = settings_lines(&self->plan.settings);
    if (ranks_any(context, strcmp(settings, self->listed_with[index]) != 0))
        self->planned = NULL;
    free(settings);
    return self->planned || error_set(error, "the case was changed during the comparison");
}

static bool open_arrays(struct subject *subject, const struct comparison *comparison,
                        struct experiment *experiment, struct error *error)
{
    struct case_subject *self = case_of(subject);
    struct plan *plan = &self->plan;
    if (!return_to(self, experiment, (int)(experiment - comparison->experiments), error))
        return false;
    if (!case_trials_prepare(experiment, plan, self->request))
        return true;
    plan->stepping = turns_first_running(experiment)->how;
    plan->stepping.mode = halo_default_mode(plan->device_kind);
    plan->stepping.depth = 1;
    state_create(&self->state, plan);
    if (!state_start(&self->state, NULL, error)) {
        state_destroy(&self->state);
        return false;
    }
    const size_t cells = (size_t)box_cells(plan->tile.cells);
    self->initial =
        memcpy(allocate(cells, sizeof(double)), self->state.host, cells * sizeof(double));
    self->state.integrator->holds_fields = true;
    subject->device = plan->device;
    subject->work = integrator_work(self->state.integrator);
    subject->has_parts = plan->settings.scheme->ops->has_parts;
    return true;
}

static void close_arrays(struct subject *subject)
{
    state_destroy(&case_of(subject)->state);
    free(case_of(subject)->initial);
}

static void choose_mode(struct subject *subject, struct trial *trial)
{
    struct case_subject *self = case_of(subject);
    const struct halo_site site = resources_site(&self->plan);
    trial->how = tune(self->state.integrator, &site, self->plan.stepping,
                      case_trials_auto_depths(trial, &self->plan, self->request));
}

static void take_mode(struct subject *subject, const struct trial *trial)
{
    struct case_subject *self = case_of(subject);
    integrator_change(self->state.integrator, trial->how);
    state_upload(&self->state, self->initial);
}

#define LONG_CHECK 10 /* times what is timed */

static void find_checksum(struct subject *subject, struct trial *trial, int64_t steps)
{
    struct state *state = &case_of(subject)->state;
    struct error error;
    if (state->plan->sweeps > LONG_CHECK * steps)
        report(state->plan->context,
               "a step here is one sweep, but the check takes a whole time.step of %" PRId64,
               state->plan->sweeps);
    if (state->plan->sweeps) /* which are what is timed */
        steps = ceil_div(steps, state->plan->sweeps);
    if (!state_advance(state, steps, &error))
        fail("%s", error.message);
    state->step = 0;
    state_copy_to_host(state);
    state_reduce(state, state->plan->context->threads);
    struct error not_finite;
    if (state_conclude(state, steps, &not_finite))
        trial->checksum = state->statistics.checksum;
}

bool compare_case(const struct compare_request *request, struct error *error)
{
    static const struct subject_ops ops = {list_trials, open_arrays, close_arrays,
                                           choose_mode, take_mode,   find_checksum};
    struct case_subject self = {.subject.ops = &ops, .request = request};
    const bool ok = comparison_run(&self.subject, request, error);
    plan_free(&self.plan);
    for (int k = 0; k < MOST_LISTED; k++)
        free(self.listed_with[k]);
    return ok;
}
