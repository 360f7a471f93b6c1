#include "run/run.h"
#include "cli/options.h"

static enum exit_code perform_run(const struct options *options, struct error *error)
{
    const struct run_request request = {
        .case_path = options->case_path,
        .overrides = (const char *const *)options->overrides,
        .start = {.restart = options->value[OPTION_RESTART] != NULL,
                  .overwrite = options->value[OPTION_OVERWRITE] != NULL,
                  .branch_from = options->value[OPTION_BRANCH_FROM]},
        .quiet = options->value[OPTION_QUIET] != NULL,
    };
    if (request.start.restart && request.start.overwrite)
        return refused_unless(error_set(
            error, "--restart keeps the results and --overwrite replaces them; give only one"));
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
