#include "smooth/smooth.h"

#include "base/system.h"
#include "base/world.h"
#include "smooth/filter.h"
#include "smooth/needs.h"
#include "smooth/output.h"

#include <inttypes.h>
#include <stdio.h>

/* Below this many cells to the scale, the result is hardly a Gaussian's. */
#define FEWEST_CELLS 2.0

struct pace {
    bool silent;
    double maps, done;
    double started, shown; /* on clock_seconds */
};

static struct pace announce(const struct smooth_request *request, const struct source *source,
                            const struct halo_mode *mode)
{
    const struct mesh *mesh = &source->mesh;
    const double scale = SCALE_PER_SIGMA * request->sigma;
    const double now = clock_seconds();
    const struct pace pace = {request->quiet || world_rank() != 0, slice_count(&source->slice), 0.0,
                              now, now};
    if (scale < FEWEST_CELLS * mesh->spacing)
        notice("warning: the scale of %.4g km is finer than this grid resolves, with cells of %.4g "
               "km, so little will change",
               scale / 1e3, mesh->spacing / 1e3);
    if (pace.silent)
        return pace;
    printf("%s: %.0f map%s of %" PRId64 " x %" PRId64 " cells, scale %.6g km (sigma %.6g km)\n"
           "%d rank%s on %s (%s), halo %s\n",
           request->variable, pace.maps, pace.maps == 1.0 ? "" : "s", mesh->cells[AXIS_X],
           mesh->cells[AXIS_Y], scale / 1e3, request->sigma / 1e3, world_size(),
           world_size() == 1 ? "" : "s", device_names[request->device->kind], request->device->name,
           mode->name);
    fflush(stdout);
    return pace;
}

/* A line every few seconds at first, and every ten minutes in a long run. */
static void count_map(struct pace *pace)
{
    const double now = clock_seconds();
    const double spent = now - pace->started;
    pace->done += 1.0;
    if (pace->silent || pace->done == pace->maps ||
        now - pace->shown < fmin(fmax(0.1 * spent, 5.0), 600.0))
        return;
    pace->shown = now;
    printf("%3d%%  map %.0f, %s left\n", (int)(100.0 * pace->done / pace->maps), pace->done,
           duration_text(ceil(spent * (pace->maps - pace->done) / pace->done)).chars);
    fflush(stdout);
}

static bool smooth_maps(const struct smooth_request *request, const struct halo_mode *mode,
                        struct source *source, struct error *error)
{
    struct output output;
    if (!output_start(&output, request, source, error))
        return false;
    struct pace pace = announce(request, source, mode);
    source_allocate(source);
    struct filter *filter = filter_create(&source->mesh, request->sigma, request->device, mode);
    bool read = true;
    do {
        read = error_agree(source_read(source, error), error);
        if (!read)
            break;
        if (!filter_apply(filter, source->seen, source->cells, error)) {
            output_finish(&output, false);
            fail("cannot smooth '%s': %s", request->variable, error->message);
        }
        output_write(&output, source, source_restore(source));
        count_map(&pace);
    } while (slice_next(&source->slice));
    filter_destroy(filter);
    output_finish(&output, read);
    if (read && !pace.silent)
        printf("wrote %s in %s\n", request->out_path,
               duration_text(clock_seconds() - pace.started).chars);
    return read;
}

bool smooth_file(const struct smooth_request *request, struct error *error)
{
    struct device *device = request->device;
    const struct halo_mode *mode = request->mode ? request->mode : halo_default_mode(device->kind);
    if (!needs_check_device(device, mode, error))
        return false;
    struct source source;
    const bool ok =
        error_agree(source_open(&source, request->in_path, request->variable, error), error) &&
        needs_check_memory(device, filter_device_bytes(&source.mesh),
                           source_bytes(&source) + filter_host_bytes(&source.mesh), error) &&
        smooth_maps(request, mode, &source, error);
    source_close(&source);
    return ok;
}
