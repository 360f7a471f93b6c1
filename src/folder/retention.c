#include "folder/retention.h"

#include "core/collectives.h"
#include "system/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define KEEP_KEY "checkpoint.keep"

/* A run that was killed, and so has no summary, may not have removed its oldest yet. */
static int64_t kept_before(const struct retention *retention, const struct restart_source *start)
{
    char *recorded = lines_value(start->header.text[CHECKPOINT_SETTINGS], KEEP_KEY);
    const int64_t keep = recorded ? strtoll(recorded, NULL, 10) : 0;
    free(recorded);
    const bool ended = ranks_any(start->context, listing_has(&start->found, SUMMARY_NAME));
    return max64(keep, retention->count - !ended);
}

void retention_open(struct retention *retention, struct settings *settings,
                    const struct restart_source *start)
{
    const struct candidates *found = &start->candidates;
    *retention = (struct retention){.steps = allocate((size_t)found->count, sizeof(int64_t))};
    for (int k = 0; k < found->count; k++)
        if (candidate_is_in_series(found, k))
            retention->steps[retention->count++] = found->each[k].held_step;

    const int64_t before = start->resumed ? kept_before(retention, start) : 0;
    if (before <= settings->keep)
        return;
    if (!settings_given(settings, KEEP_KEY)) {
        settings->keep = before;
        settings_resolve(settings, KEEP_KEY, label_format("%" PRId64, before).chars);
        notice(start->context,
               "keeping %" PRId64 " checkpoints, as the folder did; " KEEP_KEY " would change that",
               before);
    } else if (retention->count > settings->keep) {
        notice(start->context,
               KEEP_KEY " is %" PRId64 ", so the checkpoints up to step %" PRId64
                        " will be removed",
               settings->keep, retention->steps[settings->keep]);
    }
}

void retention_prune(struct retention *retention, const struct settings *settings, int64_t step)
{
    if (retention->count == 0 || retention->steps[0] != step) {
        int64_t *steps = reallocate(retention->steps, (size_t)retention->count + 1, sizeof *steps);
        memmove(steps + 1, steps, (size_t)retention->count * sizeof *steps);
        steps[0] = step;
        *retention = (struct retention){retention->count + 1, steps};
    }
    if (retention->count <= settings->keep)
        return;
    /* One that has been moved away meanwhile does not count among those that are kept. */
    int64_t kept = 0;
    for (int64_t k = 0; k < retention->count; k++) {
        char *path =
            folder_series_path(settings->directory, SERIES_CHECKPOINT, retention->steps[k]);
        if (kept == settings->keep)
            file_remove(path);
        else if (file_exists(path))
            retention->steps[kept++] = retention->steps[k];
        free(path);
    }
    retention->count = kept;
}

void retention_close(struct retention *retention)
{
    free(retention->steps);
}

void retention_prune_snapshots(const struct settings *settings, int64_t step)
{
    if (settings->keep_snapshots == 0)
        return;
    struct listing listing;
    struct error error;
    if (!folder_list(settings->directory, &listing, &error))
        fail("%s", error.message);
    int64_t newer = 0;
    for (int k = listing.count - 1; k >= 0; k--) {
        const int64_t own = step_in_name(listing.names[k], SERIES_SNAPSHOT);
        if (own < 0 || own > step || newer++ < settings->keep_snapshots)
            continue;
        char *path = folder_path(settings->directory, listing.names[k]);
        file_remove(path);
        free(path);
    }
    listing_free(&listing);
}
