#include "compare/comparison.h"

#include "base/world.h"
#include "compare/entries.h"
#include "compare/record.h"
#include "compare/record_files.h"
#include "compare/table.h"
#include "compare/trials.h"
#include "compare/verdict.h"

#include <inttypes.h>
#include <stdlib.h>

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
    const bool ok = plan_read_case(plan, request->case_path, overrides, error);
    free((void *)overrides);
    return ok;
}

/* Reads the case without what a comparison ignores, and with its tile's side unless that is 0. */
static bool read_case(struct plan *plan, const struct compare_request *request, int64_t side,
                      struct error *error)
{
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
    /* There the end is what gives the step. */
    if (ok && settings->kind == MODEL_DIFFUSION && settings->scheme == SCHEME_IMPLICIT &&
        settings->step == 0.0) {
        plan_free(plan);
        ok = read_with(plan, request, ours + 1, error);
    }
    plan->settings.halo = -1;
    plan->settings.steady_within = 0.0;
    plan->spare_host_tiles = 1;
    if (!ok || plan->settings.scheme != SCHEME_STEADY)
        return ok;
    error_write(error, "steady has no steps to time; compare with implicit");
    return settings_blame(&plan->settings, "time.scheme", error);
}

static bool any_ran(const struct contest *contest)
{
    return verdict_fastest(contest, NULL) != NULL;
}

static void warn(struct comparison *comparison, const struct plan *plan)
{
    const struct compare_request *request = comparison->request;
    struct machine *machine = &comparison->machine;
    if (link_delays(request->link))
        machine_warn(machine, "a link's delay is injected, so these are not a network's timings");
    if (request->repeat < 3)
        machine_warn(machine, "so few repeats say little about the noise, or about ties");
    if (world_max(exchange_buffer_bytes(
            settings_in_bands(&plan->settings) ? &plan->band.tile : &plan->tile, 1)) == 0.0)
        machine_warn(machine, "this case has no halos: use several ranks, or periodic boundaries");
}

/* Done when the first contest is about to run: until then, a refusal must leave nothing behind. */
static bool begin(struct comparison *comparison, const struct plan *plan, struct error *error)
{
    if (!record_files_make_folder(plan->settings.directory, error))
        return false;
    comparison->folder = text_copy(plan->settings.directory);
    comparison->machine = machine_describe(plan->device);
    warn(comparison, plan);
    table_print_machine(&comparison->machine);
    for (int c = 0; c + 1 < comparison->count; c++)
        table_print_contest(&comparison->contests[c]);
    return true;
}

/* A grid that cannot be planned is unavailable in every mode, and the other sizes go on. */
static bool hold_contest(struct comparison *comparison, int64_t side, struct error *error)
{
    const struct compare_request *request = comparison->request;
    struct contest *contest = &comparison->contests[comparison->count++];
    struct plan plan;
    bool ok = read_case(&plan, request, side, error) &&
              record_files_check(plan.settings.directory, "compare", request->overwrite, error);
    struct error why;
    if (ok && plan_make(&plan, 0, &why) && plan_time(&plan, 0.0, 0.0, &why))
        entries_list(contest, &plan, request);
    else if (ok)
        entries_list_unplanned(contest, request, plan.device_kind, side, why.message);
    if (ok && any_ran(contest)) {
        ok = (comparison->folder || begin(comparison, &plan, error)) &&
             trials_run(contest, &plan, request, error);
        settings_list_free(comparison->settings);
        comparison->settings = settings_list(&plan.settings);
    }
    if (ok && comparison->folder)
        table_print_contest(contest);
    plan_free(&plan);
    return ok;
}

static bool refuse_all(const struct contest *contest, struct error *error)
{
    if (!contest->cells[AXIS_X])
        return error_set(error, "%s", contest->trials[0].reason);
    struct text reasons = {0};
    for (int k = 0; k < contest->count; k++)
        if (k == 0 || contest->trials[k].name != contest->trials[k - 1].name)
            text_add(&reasons, "%s%s: %s", k ? "; " : "", contest->trials[k].name,
                     contest->trials[k].reason);
    error_write(error, "no mode that was asked for is usable. %s", reasons.chars);
    free(reasons.chars);
    return false;
}

static void conclude(struct comparison *comparison)
{
    for (int c = 0; c < comparison->count; c++)
        for (int k = 0; k < comparison->contests[c].count; k++) {
            const struct trial *trial = &comparison->contests[c].trials[k];
            if (trial_ran(trial) && trial->how.mode->opens_peers && world_nodes() > 1)
                machine_warn(&comparison->machine, HALO_BETWEEN_NODES);
        }
    if (world_rank() == 0) {
        char *verdict = verdict_words(comparison);
        record_write(comparison, verdict);
        table_print_end(&comparison->machine, comparison->folder, "compare", verdict);
        free(verdict);
    }
    world_barrier();
    for (int c = 0; c < comparison->count; c++)
        if (!verdict_checksums_agree(&comparison->contests[c]))
            fail("the checksums differ, so a mode gives wrong results here, or a state is no "
                 "longer finite; see compare.json");
}

bool compare_case(const struct compare_request *request, struct error *error)
{
    struct comparison comparison = {.request = request};
    bool ok = true;
    for (int k = 0; ok && k < max64(1, request->sizes.count); k++)
        ok = hold_contest(&comparison, request->sizes.each[k], error);
    ok = ok && (comparison.folder || refuse_all(&comparison.contests[0], error));
    if (ok)
        conclude(&comparison);
    for (int c = 0; c < comparison.count; c++)
        entries_free(&comparison.contests[c]);
    settings_list_free(comparison.settings);
    machine_free(&comparison.machine);
    free(comparison.folder);
    return ok;
}
