#include "run/run.h"
#include "api/case.h"
#include "system/system.h"

#include <stdlib.h>

_Static_assert((int)HALOCLINE_FAILED == EXIT_FAILED && (int)HALOCLINE_REFUSED == EXIT_REFUSED &&
                   (int)HALOCLINE_STOPPED == EXIT_STOPPED,
               "an exit code is returned as a status");

struct caller {
    halocline_run_options options;
    bool wants_stop;
};

static void show(void *user, struct run_progress now)
{
    struct caller *caller = user;
    if (caller->options.progress && now.stage != RUN_ENDS)
        caller->wants_stop |=
            caller->options.progress(caller->options.user, now.step, now.last_step) != 0;
}

static enum stop_cause wants_stop(void *user)
{
    return ((const struct caller *)user)->wants_stop ? STOP_CALLER : STOP_NONE;
}

static void take(void *user, const struct snapshot *snapshot, struct box tile, const double *state,
                 bool last)
{
    struct caller *caller = user;
    const char *names[1 + MOST_SNAPSHOT_FIELDS] = {snapshot->variable};
    const double *values[1 + MOST_SNAPSHOT_FIELDS] = {state};
    for (int k = 0; k < snapshot->field_count; k++) {
        names[1 + k] = snapshot->fields[k].name;
        values[1 + k] = snapshot->fields[k].values;
    }
    char *description = last ? snapshot_describe(snapshot) : NULL;
    const double span = snapshot->averaged_seconds;
    const halocline_snapshot given = {
        .step = snapshot->step,
        .time = snapshot_time(snapshot, 0.5 * span),
        .time_bounds = {snapshot_time(snapshot, span), snapshot_time(snapshot, 0.0)},
        .is_mean = span > 0.0,
        .field_count = 1 + snapshot->field_count,
        .grid = public_box(grid_box(snapshot->grid)),
        .tile = public_box(tile),
        .names = names,
        .values = values,
        .description = description};
    caller->wants_stop |= caller->options.snapshot(caller->options.user, &given) != 0;
    free(description);
}

static void take_row(void *user, int64_t step, const char *const *titles, const double *values,
                     int count)
{
    struct caller *caller = user;
    const halocline_row row = {step, count, titles, values};
    caller->wants_stop |= caller->options.row(caller->options.user, &row) != 0;
}

static bool check_options(struct call *call, const halocline_run_options *options)
{
    const struct label flags =
        label_format("%d %d %d", !options->restart, !options->overwrite, !options->snapshot);
    if (!call_all_say(call, "options for the run", flags.chars) ||
        !call_all_say(call, "runs to branch from", options->branch_from))
        return false;
    if (options->branch_from && !*options->branch_from)
        return error_set(&call->error, "the run to branch from has no name");
    return !options->snapshot || !(options->restart || options->overwrite) ||
           error_set(&call->error, "a run without a folder has nothing to restart or overwrite");
}

int halocline_run(const halocline_case *spec, const halocline_run_options *options)
{
    struct call call;
    CALL_BEGIN(&call, spec ? spec->owner : NULL);
    struct caller caller = {.options = options ? *options : (halocline_run_options){0}};
    if (!check_options(&call, &caller.options))
        return call_end(&call, HALOCLINE_REFUSED);
    const struct run_request request = {
        .of_case = case_request_of(spec),
        .start = {caller.options.restart, caller.options.overwrite, caller.options.branch_from},
        .observer = {show,
                     wants_stop,
                     &caller,
                     {caller.options.snapshot ? take : NULL, &caller},
                     {caller.options.row ? take_row : NULL, &caller}},
        .launched = clock_seconds()};
    return call_end(&call, (int)run_case(&request, &call.error));
}
