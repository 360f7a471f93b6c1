#include "api/case.h"
#include "smooth/selection.h"

#include <stdlib.h>
#include <string.h>

struct progress_callback {
    halocline_progress *function;
    void *user;
};

static bool show(void *user, int64_t done, int64_t maps)
{
    const struct progress_callback *progress = user;
    return progress->function && progress->function(progress->user, done, maps) != 0;
}

/* Whether all ranks give those options the same values. */
static bool all_give(struct call *call, const char *what, const char *const *options,
                     const char *const *names)
{
    struct text values = {0};
    for (; *options; options += 2)
        if (text_find(options[0], names) >= 0)
            text_add(&values, "%s%s", values.length ? " " : "", options[1]);
    const bool same = call_all_say(call, what, values.chars);
    free(values.chars);
    return same;
}

static bool read_options(struct call *call, struct smooth_request *request)
{
    return call_agree(call, smooth_read_options(request, &call->error)) &&
           all_give(call, "variables", request->options,
                    (const char *const[]){"variable", "vector", NULL}) &&
           call_all_say(
               call, "scales",
               request->fills ? NULL : number_text(smooth_sigma(request, request->length)).chars) &&
           call_all_say(call, "maps of lengths", request->maps[MAP_OF_LENGTHS]) &&
           call_all_say(call, "masks", request->maps[MAP_AS_MASK]) &&
           call_all_say(call, "shapes",
                        request->fills ? NULL : shape_names[request->shape - shapes]) &&
           call_all_say(call, "halo modes", request->mode ? request->mode->name : NULL);
}

static int perform(halocline_context *context, const halocline_image *file,
                   struct smooth_request *request)
{
    static const char *const none[] = {NULL};
    struct call call;
    CALL_BEGIN(&call, context);
    request->wanted = context->wanted;
    request->show = show;
    request->options = request->options ? request->options : none;
    if (!read_options(&call, request) || !image_read(&call, file, &request->in) ||
        !call_device(&call))
        return call_end(&call, HALOCLINE_REFUSED);
    request->device = context->device;
    return call_end(&call, (int)smooth_perform(request, &call.error));
}

int halocline_smooth(halocline_context *context, const halocline_image *file,
                     const char *const *options, double *values, size_t count,
                     halocline_progress *progress, void *user)
{
    struct smooth_request request = {.options = options,
                                     .value_count = count,
                                     .user = &(struct progress_callback){progress, user}};
    request.values = values;
    return perform(context, file, &request);
}

int halocline_fill(halocline_context *context, const halocline_image *file,
                   const char *const *options, double *values, size_t count,
                   halocline_progress *progress, void *user)
{
    struct smooth_request request = {.fills = true,
                                     .options = options,
                                     .value_count = count,
                                     .user = &(struct progress_callback){progress, user}};
    request.values = values;
    return perform(context, file, &request);
}

static bool find_axes(struct input_source source, const char *name, int axes[2],
                      struct error *error)
{
    struct input_file file;
    struct input_variable variable;
    struct coordinates coordinates;
    if (!input_open(source, &file, error))
        return false;
    const bool found = input_find(file.id, name, &variable, error);
    axes[0] = axes[1] = -1;
    if (found && selection_is_map(&variable, &coordinates, error)) {
        memcpy(axes, coordinates.position, sizeof coordinates.position);
        coordinates_free(&coordinates);
    }
    input_close(&file);
    return found;
}

int halocline_map_axes(halocline_context *context, const halocline_image *file,
                       const char *variable, int axes[2])
{
    struct call call;
    CALL_BEGIN(&call, context);
    struct input_source source;
    const bool ok =
        call_agree(&call,
                   (variable && axes) ||
                       error_set(&call.error, "the variable and the axes must not be NULL")) &&
        variable && axes && image_read(&call, file, &source) &&
        call_agree(&call, find_axes(source, variable, axes, &call.error) ||
                              error_prefix(&call.error, "%s: ", source.path));
    return call_end(&call, refused_unless_ok(ok));
}
