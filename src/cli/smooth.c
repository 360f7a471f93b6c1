#include "smooth/smooth.h"
#include "cli/launch.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "core/collectives.h"

#include <stdlib.h>

static bool show(void *user, int64_t done, int64_t maps)
{
    struct progress *progress = user;
    progress->last = maps;
    if (done < maps)
        progress_show(progress, done, 0.0);
    return false;
}

static enum exit_code perform_smooth(const struct options *options, struct error *error)
{
    const char *const *value = options->value;
    struct progress progress =
        progress_start(options->context, value[OPTION_QUIET] != NULL, 0, 0, NAN);
    progress.bar = false; /* warnings may come between maps */
    struct smooth_request request = {.in.path = options->in_path,
                                     .out_path = options->out_path,
                                     .overwrite = value[OPTION_OVERWRITE] != NULL,
                                     .show = show,
                                     .user = &progress};
    if (!smooth_read_options(&request,
                             (struct smooth_options){value[OPTION_VARIABLE], value[OPTION_SCALE],
                                                     value[OPTION_SIGMA], value[OPTION_HALO]},
                             error))
        return EXIT_REFUSED;
    if (value[OPTION_QUIET])
        options->context->log = launch_quiet_log;

    char *command = text_format("halocline smooth %s %s --variable %s %s %skm", options->in_path,
                                request.out_path, request.variable,
                                option_name(value[OPTION_SCALE] ? OPTION_SCALE : OPTION_SIGMA),
                                number_text(request.length / 1e3).chars);
    request.command = command;
    request.wanted =
        value[OPTION_DEVICE] ? text_find(value[OPTION_DEVICE], device_names) : DEVICE_AUTO;
    request.device = options_open_device(options, DEVICE_AUTO, error);
    const bool ok = error_agree(options->context, request.device != NULL, error) &&
                    device_agree(request.device, error);
    const enum exit_code code = ok ? smooth_variable(&request, error) : EXIT_REFUSED;
    device_close(request.device);
    free(command);
    return code;
}

const struct command command_smooth = {
    .name = "smooth",
    .summary = "Smooths a variable of a netCDF file with a Gaussian filter that respects coasts.",
    .example = "mpirun -n 2 halocline smooth sst.nc smooth.nc --variable sst --scale 500km",
    .in_and_out = true,
    .accepts = ACCEPTS(OPTION_VARIABLE) | ACCEPTS(OPTION_SCALE) | ACCEPTS(OPTION_SIGMA) |
               ACCEPTS(OPTION_DEVICE) | ACCEPTS(OPTION_HALO) | ACCEPTS(OPTION_OVERWRITE) |
               ACCEPTS(OPTION_QUIET),
    .perform = perform_smooth,
};
