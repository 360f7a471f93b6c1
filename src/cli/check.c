#include "case/advice.h"
#include "case/identity.h"
#include "case/report.h"
#include "case/schedule.h"
#include "cli/options.h"
#include "core/context.h"
#include "run/state.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FILE_OVERHEAD 16384.0

struct disk_use {
    int64_t snapshots, checkpoints;
    double bytes;
};

/* The disk space at its peak: a new checkpoint is written before the oldest goes. */
static struct disk_use disk_use_of(const struct plan *plan)
{
    const struct span every = plan->settings.checkpoint_every;
    const struct box grid = grid_box(plan->model.grid);
    const double array = (double)box_cells(grid) * sizeof(double);
    const double axes = 3.0 * (double)(box_width(grid) + box_height(grid)) * sizeof(double);
    struct disk_use use = {
        .snapshots = schedule_snapshots(plan->settings.output_every, plan->dt, plan->steps)};
    if (every.kind != SPAN_NEVER)
        use.checkpoints =
            1 + (every.kind == SPAN_WALL
                     ? plan->settings.keep
                     : min64(plan->settings.keep,
                             max64(0, schedule_snapshots(every, plan->dt, plan->steps) - 2)));
    const struct output_arrays more = plan_output_arrays(plan);
    use.bytes = (double)use.snapshots * ((2 + more.fields) * array + axes + FILE_OVERHEAD) +
                (double)use.checkpoints * ((1 + more.sums + more.history) * array + FILE_OVERHEAD);
    return use;
}

static void print_words(const struct plan *plan)
{
    char *settings = settings_lines(&plan->settings);
    printf("%s\n", settings);
    free(settings);
    report_plan(plan);

    const int64_t *cell = plan->validation.limiting_cell;
    if (isinf(plan->validation.stability_limit) || !plan->settings.scheme->has_stability_limit)
        printf("step     has no stability limit\n");
    else
        printf("step     stability limit %.6g s, set by cell (%" PRId64 ", %" PRId64 ") at %s\n",
               plan->validation.stability_limit, cell[AXIS_X], cell[AXIS_Y],
               plan_limiting_place(plan).chars);
    printf("memory   per rank: %s on the host", bytes_text(plan->memory.host_bytes).chars);
    if (plan->device_kind != DEVICE_CPU)
        printf(" and %s on the GPU", bytes_text(plan->memory.device_bytes).chars);
    const struct disk_use use = disk_use_of(plan);
    printf("\ndisk     about %s, for %" PRId64 " snapshots and up to %" PRId64
           " checkpoints at once\n",
           bytes_text(use.bytes).chars, use.snapshots, use.checkpoints);
}

static void print_json(const struct plan *plan)
{
    const struct disk_use use = disk_use_of(plan);
    struct json json = report_start_json(plan);
    json_integer(&json, "snapshots", use.snapshots);
    json_number(&json, "disk_bytes", use.bytes);
    char *text = report_finish_json(&json, plan);
    printf("%s", text);
    free(text);
}

/* Whether a steady state is unique shows only once the equation is built. */
static bool can_start(struct plan *plan, struct error *error)
{
    if (!plan->settings.scheme->is_steady || plan->elsewhere)
        return true;
    struct state state;
    state_create(&state, plan);
    const bool ok = state_start(&state, NULL, error);
    state_destroy(&state);
    return ok;
}

static enum exit_code perform_check(const struct options *options, struct error *error)
{
    int64_t ranks = 0;
    if (!options_count(options, OPTION_RANKS, &ranks, error))
        return EXIT_REFUSED;
    struct plan plan;
    const struct case_request request = options_case(options);
    const bool ok = plan_read_case(&plan, &request, error) && plan_make(&plan, ranks, error) &&
                    plan_time(&plan, 0.0, 0.0, error) && can_start(&plan, error);
    if (ok)
        advice_of_faster_scheme(&plan);
    if (ok && options->context->rank == 0)
        (options->value[OPTION_JSON] ? print_json : print_words)(&plan);
    plan_free(&plan);
    return refused_unless(ok);
}

const struct command command_check = {
    .name = "check",
    .summary = "Validates a case, and shows its settings, step, memory and disk space.",
    .example = "halocline check inputs/ocean.ini --ranks 8 --device cuda",
    .case_use = CASE_NEEDED,
    .accepts = CASE_OPTIONS | ACCEPTS(OPTION_RANKS) | ACCEPTS(OPTION_JSON) | ACCEPTS(OPTION_QUIET),
    .perform = perform_check,
};
