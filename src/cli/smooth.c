/* The commands smooth and fill. */
#include "smooth/smooth.h"
#include "cli/launch.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "core/collectives.h"

#include <stdlib.h>
#include <string.h>

#define COMMON_OPTIONS                                                                             \
    (ACCEPTS(OPTION_VARIABLE) | ACCEPTS(OPTION_MASK) | ACCEPTS(OPTION_DEVICE) |                    \
     ACCEPTS(OPTION_HALO) | ACCEPTS(OPTION_OVERWRITE) | ACCEPTS(OPTION_QUIET))

static bool show(void *user, int64_t done, int64_t maps)
{
    struct progress *progress = user;
    progress->last = maps;
    if (done < maps)
        progress_show(progress, done, 0.0);
    return false;
}

/* As a request takes them. The caller frees the list. */
static const char **list_options(const struct options *options)
{
    const char **list = allocate(2 * (size_t)options->given_count + 1, sizeof *list), **next = list;
    for (const struct given_option *each = options->given;
         each < options->given + options->given_count; each++)
        if (each->option != OPTION_DEVICE && *each->value) {
            *next++ = option_name(each->option) + strlen("--");
            *next++ = each->value;
        }
    return list;
}

static enum exit_code perform(const struct options *options, bool fills, struct error *error)
{
    const char *const *value = options->value;
    struct progress progress =
        progress_start(options->context, value[OPTION_QUIET] != NULL, 0, 0, NAN);
    progress.bar = false; /* warnings may come between maps */
    struct smooth_request request = {.in.path = options->in_path,
                                     .wanted = value[OPTION_DEVICE]
                                                   ? text_find(value[OPTION_DEVICE], device_names)
                                                   : DEVICE_AUTO,
                                     .fills = fills,
                                     .options = list_options(options),
                                     .out_path = options->out_path,
                                     .overwrite = value[OPTION_OVERWRITE] != NULL,
                                     .show = show,
                                     .user = &progress};
    if (value[OPTION_QUIET])
        options->context->log = launch_quiet_log;
    request.device = smooth_read_options(&request, error)
                         ? options_open_device(options, DEVICE_AUTO, error)
                         : NULL;
    const bool ok = error_agree(options->context, request.device != NULL, error) &&
                    device_agree(request.device, error);
    const enum exit_code code = ok ? smooth_perform(&request, error) : EXIT_REFUSED;
    device_close(request.device);
    free((void *)request.options);
    return code;
}

static enum exit_code perform_smooth(const struct options *options, struct error *error)
{
    return perform(options, false, error);
}

static enum exit_code perform_fill(const struct options *options, struct error *error)
{
    return perform(options, true, error);
}

const struct command command_smooth = {
    .name = "smooth",
    .summary = "Smooths the maps of a netCDF file, on their own grid and within their coasts.",
    .example = "mpirun -n 2 halocline smooth sst.nc smooth.nc --variable sst --scale 500km",
    .in_and_out = true,
    .accepts = COMMON_OPTIONS | ACCEPTS(OPTION_VECTOR) | ACCEPTS(OPTION_SCALE) |
               ACCEPTS(OPTION_SIGMA) | ACCEPTS(OPTION_SHAPE),
    .perform = perform_smooth,
};

const struct command command_fill = {
    .name = "fill",
    .summary = "Fills the missing cells of a netCDF file's maps, by Laplace's equation.",
    .example = "halocline fill sst.nc filled.nc --variable sst --mask grid.nc:ocean",
    .in_and_out = true,
    .accepts = COMMON_OPTIONS,
    .perform = perform_fill,
};
