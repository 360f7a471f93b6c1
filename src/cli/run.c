#include "run/run.h"
#include "cli/launch.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/signals.h"

struct console {
    const struct options *options;
    struct progress progress;
};

static void show(void *user, struct run_progress now)
{
    struct console *console = user;
    const struct options *options = console->options;
    console->progress.last = now.last_step;
    if (now.stage == RUN_BEGINS) {
        signals_catch_all();
        console->progress = progress_start(options->context, options->value[OPTION_QUIET] != NULL,
                                           now.step, now.last_step, now.dt);
    } else if (now.stage == RUN_GOES_ON) {
        progress_show(&console->progress, now.step, now.part);
    } else {
        progress_end(&console->progress, now.step);
    }
}

static enum stop_cause wants_stop(void *user)
{
    (void)user;
    return signals_received();
}

static enum exit_code perform_run(const struct options *options, struct error *error)
{
    struct console console = {.options = options};
    const struct run_request request = {
        .of_case = options_case(options),
        .start = {.restart = options->value[OPTION_RESTART] != NULL,
                  .overwrite = options->value[OPTION_OVERWRITE] != NULL,
                  .branch_from = options->value[OPTION_BRANCH_FROM]},
        .observer = {.show = show, .wants_stop = wants_stop, .user = &console},
        .launched = options->launched,
    };
    if (options->value[OPTION_QUIET])
        options->context->log = launch_quiet_log;
    return run_case(&request, error);
}

const struct command command_run = {
    .name = "run",
    .summary = "Runs a case, and writes its snapshots, checkpoints and diagnostics.",
    .example = "mpirun -n 2 halocline run inputs/ocean.ini --out ocean --set 'time.end=6 mo'",
    .case_use = CASE_NEEDED,
    .accepts = CASE_OPTIONS | ACCEPTS(OPTION_RESTART) | ACCEPTS(OPTION_BRANCH_FROM) |
               ACCEPTS(OPTION_OVERWRITE) | ACCEPTS(OPTION_QUIET),
    .perform = perform_run,
};
