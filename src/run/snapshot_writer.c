#include "run/snapshot_writer.h"

#include "core/collectives.h"
#include "folder/folder.h"
#include "folder/retention.h"
#include "output/snapshot_check.h"
#include "system/files.h"
#include "system/system.h"

#include <stdlib.h>
#include <string.h>

#define WAY_VARIABLE "HALOCLINE_SNAPSHOTS"
#define MOST_NOTICES 10 /* of files that are replaced */

static const char *way_asked_for(void)
{
    const char *way = getenv(WAY_VARIABLE);
    return way ? way : "";
}

bool snapshot_writer_check_environment(const struct context *context, struct error *error)
{
    const char *way = way_asked_for();
    return error_agree(
        context,
        !*way || strcmp(way, "foreground") == 0 || strcmp(way, "parallel") == 0 ||
            error_set(error,
                      WAY_VARIABLE " must be 'foreground', 'parallel' or unset, not '%.200s'", way),
        error);
}

static bool may_write_in_background(const struct plan *plan)
{
    const struct context *context = plan->context;
    if (ranks_any(context, strcmp(way_asked_for(), "foreground") == 0))
        return false;
    if (ranks_any(context, !*way_asked_for()) &&
        !snapshot_may_fill_at_once(context, plan->settings.directory)) {
        notice(context,
               "stepping will pause for each snapshot, and the ranks will write in turn: %s is not "
               "on a file system that several nodes are known to write safely at once (NFS is "
               "not); if it is safe, set " WAY_VARIABLE "=parallel",
               plan->settings.directory);
        return false;
    }
    const int every = plan->settings.output_every.kind;
    if (plan->device_kind == DEVICE_CUDA && (every == SPAN_STEPS || every == SPAN_TIME) &&
        ranks_any(context, !worker_has_a_core()))
        notice(context,
               "a rank is bound to one core, so writing snapshots will slow its stepping; give it "
               "two, as with mpirun --map-by slot:PE=2 or srun --cpus-per-task=2");
    return true;
}

void snapshot_writer_open(struct snapshot_writer *w, struct state *state, struct error *failure)
{
    const struct context *context = state->plan->context;
    const struct settings *settings = &state->plan->settings;
    *w = (struct snapshot_writer){.state = state,
                                  .failure = failure,
                                  .in_background = settings->output_every.kind != SPAN_NEVER &&
                                                   may_write_in_background(state->plan)};
    if (context->rank == 0)
        diagnostics_open(context, &w->diagnostics, settings->directory,
                         output_fields_titles(state->plan));
}

static bool fill(void *writer, struct error *error)
{
    struct snapshot_writer *w = writer;
    const bool finite = w->state->reductions.first_not_finite == INT64_MAX;
    return !w->is_new || !finite || snapshot_fill(&w->part, error);
}

static bool reduce_and_fill(void *writer, struct error *error)
{
    struct snapshot_writer *w = writer;
    state_reduce(w->state, 1);
    return fill(w, error);
}

static bool publish(void *writer, struct error *error)
{
    struct snapshot_writer *w = writer;
    return (!w->is_new || file_publish(w->path, error)) &&
           diagnostics_save(&w->diagnostics, false, error);
}

static void give_up(struct snapshot_writer *w, const struct error *cause, const char *remark)
{
    if (w->stage != SNAPSHOT_IDLE && w->state->plan->context->rank == 0)
        file_abandon(w->path);
    w->stage = SNAPSHOT_IDLE;
    w->gave_up = true;
    if (!*w->failure->message)
        error_write(w->failure, "%s%s", cause->message, remark);
}

/* Each rank opens the file after the one before has closed it, which is what NFS keeps in order. */
static void fill_in_turn(struct snapshot_writer *w)
{
    const struct context *context = w->state->plan->context;
    const double began = clock_seconds();
    struct error error;
    if (context->rank > 0)
        MPI_CHECK(
            MPI_Recv(NULL, 0, MPI_BYTE, context->rank - 1, 0, context->comm, MPI_STATUS_IGNORE));
    const bool ok = fill(w, &error);
    if (context->rank + 1 < context->size)
        MPI_CHECK(MPI_Send(NULL, 0, MPI_BYTE, context->rank + 1, 0, context->comm));
    if (!error_agree(context, ok, &error))
        give_up(w, &error, "");
    w->waited += clock_seconds() - began;
}

static void next_stage(struct snapshot_writer *w)
{
    const struct context *context = w->state->plan->context;
    struct error error;
    if (!error_agree(context, worker_collect(&w->worker, &error), &error)) {
        give_up(w, &error, "");
        return;
    }
    if (w->stage == SNAPSHOT_PUBLISHING) {
        if (context->rank == 0)
            retention_prune_snapshots(&w->state->plan->settings, w->step);
        w->stage = SNAPSHOT_IDLE;
        return;
    }
    if (!state_conclude(w->state, w->step, &error)) {
        give_up(w, &error, "; earlier results are intact");
        return;
    }
    w->stage = SNAPSHOT_PUBLISHING;
    if (context->rank == 0) {
        if (!w->at_checkpoint || !diagnostics_has_row(&w->diagnostics, w->step))
            diagnostics_add(context, &w->diagnostics, w->step, (double)w->step * w->state->plan->dt,
                            &w->state->statistics, w->columns);
        worker_start(&w->worker, publish, w);
    }
}

static void tell_of_replacing(struct snapshot_writer *w, enum snapshot_match match,
                              const struct error *damage)
{
    const struct context *context = w->state->plan->context;
    if (++w->replaced == MOST_NOTICES + 1)
        notice(context, "replacing more snapshots, which are not named here");
    if (w->replaced > MOST_NOTICES)
        return;
    if (match == SNAPSHOT_DAMAGED)
        notice(context, "replacing %s, which is damaged: %s", w->path, damage->message);
    else if (match == SNAPSHOT_OTHER_VALUES)
        notice(context,
               "replacing %s, which has other values: it is damaged, or was computed otherwise",
               w->path);
    else
        notice(context,
               "replacing %s, which is from after the checkpoint and has other output settings",
               w->path);
}

/* The host's copy must have been reduced, which completes it. */
static bool may_keep(struct snapshot_writer *w, struct snapshot snapshot)
{
    /* An instant's other fields are not in the checkpoint, and another device may round them
     * otherwise. */
    if (w->at_checkpoint && snapshot.averaged_seconds == 0.0)
        snapshot.field_count = 0;
    struct error damage = {""};
    const enum snapshot_match match =
        snapshot_compare(w->state->plan->context, w->path, &snapshot, w->state->plan->tile.cells,
                         w->state->host, &damage);
    if (match == SNAPSHOT_SAME || (match == SNAPSHOT_OTHER_OUTPUT && w->at_checkpoint))
        return true;
    tell_of_replacing(w, match, &damage);
    return false;
}

void snapshot_writer_begin(struct snapshot_writer *w, struct output_fields *output,
                           struct snapshot *snapshot, bool at_checkpoint)
{
    const struct context *context = w->state->plan->context;
    const struct plan *plan = w->state->plan;
    snapshot_writer_wait(w);
    if (*w->failure->message)
        return;
    free(w->columns);
    w->columns = output_fields_take(output, snapshot);

    free(w->path);
    w->step = snapshot->step;
    w->path = folder_series_path(plan->settings.directory, SERIES_SNAPSHOT, w->step);
    w->at_checkpoint = at_checkpoint;
    const bool exists = ranks_any(context, context->rank == 0 && file_exists(w->path));
    if (exists || !w->in_background)
        state_reduce(w->state, context->threads);
    w->is_new = !exists || !may_keep(w, *snapshot);
    free(w->chunks.offsets);
    w->chunks.offsets = NULL;
    if (w->is_new)
        w->chunks = snapshot_create(context, w->path, snapshot, plan->tile.layout);
    w->part = (struct snapshot_part){w->path,          &w->chunks,       snapshot->grid,
                                     plan->tile.cells, {w->state->host}, snapshot_storage(snapshot),
                                     w->state->areas};
    for (int k = 0; k < snapshot->field_count; k++)
        w->part.fields[1 + k] = snapshot->fields[k].values;
    w->stage = SNAPSHOT_FILLING;
    if (w->in_background) {
        worker_start(&w->worker, exists ? fill : reduce_and_fill, w);
    } else {
        fill_in_turn(w);
        snapshot_writer_wait(w);
    }
}

void snapshot_writer_progress(struct snapshot_writer *w)
{
    if (w->stage != SNAPSHOT_IDLE &&
        !ranks_any(w->state->plan->context, worker_is_busy(&w->worker)))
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

void snapshot_writer_flush(struct snapshot_writer *w)
{
    snapshot_writer_wait(w);
    struct error error;
    const struct context *context = w->state->plan->context;
    if (!w->gave_up &&
        !error_agree(context, context->rank != 0 || diagnostics_save(&w->diagnostics, true, &error),
                     &error))
        give_up(w, &error, "");
}

void snapshot_writer_close(struct snapshot_writer *w)
{
    free(w->path);
    free(w->columns);
    free(w->chunks.offsets);
    diagnostics_close(&w->diagnostics);
}
