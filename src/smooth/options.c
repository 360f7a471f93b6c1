#include "parse/values.h"
#include "smooth/smooth.h"

#include <string.h>

/* The last that was given, or NULL. */
static const char *value_of(const struct smooth_request *request, const char *name)
{
    const char *value = NULL;
    for (const char *const *option = request->options; *option; option += 2)
        value = strcasecmp(option[0], name) == 0 ? option[1] : value;
    return value;
}

static bool check_names(const struct smooth_request *request, struct error *error)
{
    static const char *const of_fill[] = {"variable", "mask", "halo", NULL};
    static const char *const of_smooth[] = {"variable", "vector", "scale", "sigma",
                                            "shape",    "mask",   "halo",  NULL};
    for (const char *const *option = request->options; *option; option += 2) {
        if (text_find(option[0], request->fills ? of_fill : of_smooth) < 0)
            return error_set(error, "%s has no option '%.80s'", smooth_verb(request), option[0]);
        if (!option[1])
            return error_set(error, "the option '%s' needs a value", option[0]);
    }
    return true;
}

static bool read_length(const char *option, const char *text, double *metres, struct error *error)
{
    if (value_number(text, metres, error))
        return error_set(error, "--%s needs a unit, km or m, as in %skm", option, text);
    if (!value_length(text, metres, error))
        return error_prefix(error, "--%s: ", option);
    return (*metres >= SHORTEST_LENGTH && *metres <= LONGEST_LENGTH) ||
           error_set(error, "--%s must be from %g m to %.0f km, not '%s'", option, SHORTEST_LENGTH,
                     LONGEST_LENGTH / 1e3, text);
}

static bool read_map_name(struct smooth_request *request, enum map_use use, struct error *error)
{
    const char *option = smooth_map_option(request, use);
    const char *text = value_of(request, option);
    const char *colon = text ? strrchr(text, ':') : NULL;
    request->maps[use] = text;
    return !text || (colon && colon > text && colon[1]) ||
           error_set(error, "--%s needs FILE:VARIABLE, not '%s'", option, text);
}

static bool read_filter(struct smooth_request *request, struct error *error)
{
    const char *scale = value_of(request, "scale"), *sigma = value_of(request, "sigma");
    const char *shape = value_of(request, "shape"), *width = scale ? scale : sigma;
    int index = 0;
    if (!width)
        return error_set(error, "smooth needs --scale or --sigma, as in --scale 500km");
    if (scale && sigma)
        return error_set(error, "--scale and --sigma both set the width; give only one");
    if (shape && !value_choice(shape, shape_names, &index, error))
        return error_prefix(error, "--shape: ");
    request->shape = &shapes[index];
    request->width_option = scale ? "scale" : "sigma";
    return strchr(width, ':') ? read_map_name(request, MAP_OF_LENGTHS, error)
                              : read_length(request->width_option, width, &request->length, error);
}

static bool read_halo(struct smooth_request *request, struct error *error)
{
    const char *name = value_of(request, "halo");
    int index = 0;
    if (!name)
        return true;
    if (!value_choice(name, halo_mode_names(), &index, error))
        return error_prefix(error, "--halo: ");
    request->mode = halo_modes[index];
    return request->mode != &halo_auto ||
           error_set(error,
                     "--halo: auto times explicit steps, and %s takes none; name a "
                     "mode, or leave the option out",
                     smooth_verb(request));
}

bool smooth_read_options(struct smooth_request *request, struct error *error)
{
    return check_names(request, error) && (request->fills || read_filter(request, error)) &&
           read_map_name(request, MAP_AS_MASK, error) && read_halo(request, error);
}

double smooth_sigma(const struct smooth_request *request, double length)
{
    return strcmp(request->width_option, "scale") == 0 ? length / SCALE_PER_SIGMA : length;
}

char *smooth_command(const struct smooth_request *request)
{
    struct text text = {0};
    text_add(&text, "halocline %s %s %s", smooth_verb(request), request->in.path,
             request->out_path);
    for (const char *const *option = request->options; *option; option += 2)
        if (text_find(option[0], (const char *const[]){"variable", "vector", "shape", NULL}) >= 0)
            text_add(&text, " --%s %s", option[0], option[1]);
    for (enum map_use use = 0; use < MAP_USES; use++)
        if (request->maps[use])
            text_add(&text, " --%s %s", smooth_map_option(request, use), request->maps[use]);
    if (request->length > 0.0)
        text_add(&text, " --%s %skm", request->width_option,
                 number_text(request->length / 1e3).chars);
    return text_take(&text);
}
