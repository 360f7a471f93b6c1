#include "smooth/smooth.h"
#include "cli/options.h"
#include "config/values.h"

#include <stdlib.h>

/* Metres. The longest is 25 times round the Earth. */
#define SHORTEST 1e-3
#define LONGEST 1e9

static bool read_length(const struct options *options, enum option option, double *metres,
                        struct error *error)
{
    const char *text = options->value[option];
    if (value_number(text, metres, error))
        return error_set(error, "%s needs a unit, km or m, as in %skm", option_name(option), text);
    if (!value_length(text, metres, error))
        return error_prefix(error, "%s: ", option_name(option));
    return (*metres >= SHORTEST && *metres <= LONGEST) ||
           error_set(error, "%s must be from %g m to %.0f km, not '%s'", option_name(option),
                     SHORTEST, LONGEST / 1e3, text);
}

static bool read_halo(const char *name, const struct halo_mode **mode, struct error *error)
{
    int index = 0;
    if (!name)
        return true;
    if (!value_choice(name, halo_mode_names(), &index, error))
        return error_prefix(error, "--halo: ");
    *mode = halo_modes[index];
    return *mode != &halo_auto ||
           error_set(error, "--halo: auto times explicit steps, and smooth takes none; name a "
                            "mode, or leave the option out");
}

static enum exit_code perform_smooth(const struct options *options, struct error *error)
{
    const char *const *value = options->value;
    if (!value[OPTION_VARIABLE])
        return refused_unless(
            error_set(error, "smooth needs --variable NAME; see `halocline smooth --help`"));
    if (!value[OPTION_SCALE] && !value[OPTION_SIGMA])
        return refused_unless(
            error_set(error, "smooth needs --scale or --sigma, as in --scale 500km"));
    if (value[OPTION_SCALE] && value[OPTION_SIGMA])
        return refused_unless(
            error_set(error, "--scale and --sigma both set the width; give only one"));

    const enum option width = value[OPTION_SCALE] ? OPTION_SCALE : OPTION_SIGMA;
    struct smooth_request request = {.in_path = options->in_path,
                                     .out_path = options->out_path,
                                     .variable = value[OPTION_VARIABLE],
                                     .overwrite = value[OPTION_OVERWRITE] != NULL,
                                     .quiet = value[OPTION_QUIET] != NULL};
    double metres = 0.0;
    if (!read_length(options, width, &metres, error) ||
        !read_halo(value[OPTION_HALO], &request.mode, error))
        return EXIT_REFUSED;
    request.sigma = width == OPTION_SCALE ? metres / SCALE_PER_SIGMA : metres;

    char *command = text_format("halocline smooth %s %s --variable %s %s %skm", request.in_path,
                                request.out_path, request.variable, option_name(width),
                                number_text(metres / 1e3).chars);
    request.command = command;
    request.device = options_open_device(options, "auto", error);
    const bool ok = error_agree(request.device != NULL, error) && smooth_file(&request, error);
    device_close(request.device);
    free(command);
    return refused_unless(ok);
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
