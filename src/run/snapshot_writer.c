#include "run/snapshot_writer.h"

#include "base/system.h"
#include "base/world.h"
#include "io/files.h"
#include "run/folder.h"

#include <stdlib.h>
#include <string.h>

#define WAY_VARIABLE "HALOCLINE_SNAPSHOTS"

static const char *way_asked_for(void)
{
    const char *way = getenv(WAY_VARIABLE);
    return way ? way : "";
}

bool snapshot_writer_check_environment(struct error *error)
{
    const char *way = way_asked_for();
    return error_agree(
        !*way || strcmp(way, "foreground") == 0 ||
            error_set(error, WAY_VARIABLE " must be 'foreground' or unset, not '%.200s'", way),
        error);
}

static bool may_write_in_background(const struct plan *plan)
{
    if (world_any(*way_asked_for()))
        return false;
    if (!snapshot_may_fill_at_once(plan->settings.directory)) {
        notice("stepping will pause for each snapshot, and the ranks will write in turn: %s is not "
               "on a file system that several nodes are known to write safely at once (NFS is not)",
               plan->settings.directory);
        return false;
    }
    const int every = plan->settings.output_every.kind;
    if (plan->device_kind == DEVICE_CUDA && (every == SPAN_STEPS || every == SPAN_TIME) &&
        world_any(!worker_has_a_core()))
        notice("a rank is bound to one core, so writing snapshots will slow its stepping; give it "
               "two, as with mpirun --map-by slot:PE=2 or srun --cpus-per-task=2");
    return true;
}

void snapshot_writer_open(struct snapshot_writer *w, struct state *state)
{
    const struct settings *settings = &state->plan->settings;
    *w = (struct snapshot_writer){.state = state,
                                  .in_background = settings->output_every.kind != SPAN_NEVER &&
                                                   may_write_in_background(state->plan)};
    if (world_rank() == 0)
        diagnostics_open(&w->diagnostics, settings->directory, view_titles(state->plan));
}

static bool fill(struct snapshot_writer *w, struct error *error)
{
    const bool finite = w->state->tally.first_not_finite == INT64_MAX;
    return !w->is_new || !finite || snapshot_fill(&w->part, error);
}

static bool tally_and_fill(void *writer, struct error *error)
{
    struct snapshot_writer *w = writer;
    state_tally(w->state, 1);
    return fill(w, error);
}

static bool publish(void *writer, struct error *error)
{
    struct snapshot_writer *w = writer;
    return (!w->is_new || file_publish(w->path, error)) && diagnostics_save(&w->diagnostics, error);
}

static _Noreturn void give_up(const struct snapshot_writer *w, const struct error *error)
{
    file_abandon(w->path);
    fail("%s", error->message);
}

/* Each rank opens the file after the one before has closed it, which is what NFS keeps in order. */
static void fill_in_turn(struct snapshot_writer *w)
{
    state_tally(w->state, world_threads());
    const double began = clock_seconds();
    struct error error;
    for (int turn = 0; turn < world_size(); turn++)
        if (!error_agree(turn != world_rank() || fill(w, &error), &error))
            give_up(w, &error);
    w->waited += clock_seconds() - began;
}

static void next_stage(struct snapshot_writer *w)
{
    struct error error;
    if (!error_agree(worker_collect(&w->worker, &error), &error))
        give_up(w, &error);
    if (w->stage == SNAPSHOT_PUBLISHING) {
        w->stage = SNAPSHOT_IDLE;
        return;
    }
    if (!state_conclude(w->state, w->step, &error))
        give_up(w, &error);
    w->stage = SNAPSHOT_PUBLISHING;
    if (world_rank() == 0) {
        diagnostics_add(&w->diagnostics, w->step, (double)w->step * w->state->plan->dt,
                        &w->state->statistics, w->columns);
        worker_start(&w->worker, publish, w);
    }
}

static bool may_keep(const char *path, const struct snapshot *snapshot)
{
    if (!file_exists(path))
        return false;
    if (snapshot_shows(path, snapshot))
        return true;
    notice("replacing %s, which is from after the checkpoint and has other output settings", path);
    return false;
}

void snapshot_writer_begin(struct snapshot_writer *w, struct view *view, struct snapshot *snapshot)
{
    const struct plan *plan = w->state->plan;
    snapshot_writer_wait(w);
    free(w->columns);
    w->columns = view_take(view, snapshot);

    free(w->path);
    w->step = snapshot->step;
    w->path = folder_series_path(plan->settings.directory, SERIES_SNAPSHOT, w->step);
    w->is_new = !world_any(world_rank() == 0 && may_keep(w->path, snapshot));
    if (w->is_new)
        w->part = (struct snapshot_part){.path = w->path,
                                         .offsets = snapshot_create(w->path, snapshot),
                                         .grid = snapshot->grid,
                                         .tile = plan->tile.cells,
                                         .values = w->state->host};
    for (int k = 0; k < snapshot->field_count; k++)
        w->part.fields[k] = snapshot->fields[k].values;
    w->stage = SNAPSHOT_FILLING;
    if (w->in_background) {
        worker_start(&w->worker, tally_and_fill, w);
    } else {
        fill_in_turn(w);
        snapshot_writer_wait(w);
    }
}

void snapshot_writer_progress(struct snapshot_writer *w)
{
    if (w->stage != SNAPSHOT_IDLE && !world_any(worker_is_busy(&w->worker)))
        next_stage(w);
}

void snapshot_writer_wait(struct snapshot_writer *w)
{
    while (w->stage != SNAPSHOT_IDLE) {
        const double began = clock_seconds();
        next_stage(w);
        w->waited += clock_seconds() - began;
    }
}

void snapshot_writer_close(struct snapshot_writer *w)
{
    free(w->path);
    free(w->columns);
    diagnostics_close(&w->diagnostics);
}
