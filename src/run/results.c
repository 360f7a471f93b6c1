#include "run/results.h"

#include "base/world.h"
#include "io/checkpoint.h"
#include "io/files.h"
#include "io/snapshot.h"
#include "run/identity.h"
#include "run/report.h"

#include <stdlib.h>

void results_open(struct results *results, struct state *state, const struct origin *origin)
{
    const struct settings *settings = &state->plan->settings;
    *results = (struct results){.state = state,
                                .origin = origin,
                                .settings = settings_lines(settings),
                                .checkpoint_step = origin->resumed ? origin->step : -1};
    view_open(&results->view, state, origin);
    equilibrium_open(&results->equilibrium, state, origin);
    snapshot_writer_open(&results->snapshots, state);
}

static bool has_snapshot(const struct state *state)
{
    char *path = folder_series_path(state->plan->settings.directory, SERIES_SNAPSHOT, state->step);
    const bool found = world_any(world_rank() == 0 && file_exists(path));
    free(path);
    return found;
}

void results_snapshot(struct results *results, bool scheduled)
{
    const struct state *state = results->state;
    const struct plan *plan = state->plan;
    /* One from before the checkpoint may hold a mean that cannot be made again. */
    const bool is_kept = state->solver && state->step == results->origin->step &&
                         results->origin->resumed && has_snapshot(state);
    struct snapshot snapshot = {.grid = plan->model.grid,
                                .variable = plan->settings.variable,
                                .units = plan->model.units,
                                .parent = results->origin->parent,
                                .settings = results->settings,
                                .step = state->step,
                                .start_year = plan->settings.start_year,
                                .seconds = (double)state->step * plan->dt,
                                .start_seconds = results->origin->start_seconds};
    if (!is_kept)
        snapshot_writer_begin(&results->snapshots, &results->view, &snapshot);
    if (scheduled)
        view_begin_average(&results->view);
}

static void write_checkpoint(struct results *results)
{
    struct state *state = results->state;
    const struct plan *plan = state->plan;
    const struct origin *origin = results->origin;
    snapshot_writer_wait(&results->snapshots);
    state_fetch(state);
    struct carried carried = {.state = state};
    view_carry(&results->view, &carried);
    equilibrium_carry(&results->equilibrium, &carried);
    char *numbers = carried_numbers(&carried);
    struct label fields = checksum_text(plan->survey.checksum);
    const struct checkpoint_header header = {
        .integer = {[CHECKPOINT_NX] = plan->model.grid->cells[AXIS_X],
                    [CHECKPOINT_NY] = plan->model.grid->cells[AXIS_Y],
                    [CHECKPOINT_STEP] = state->step,
                    [CHECKPOINT_START_YEAR] = plan->settings.start_year},
        .number = {[CHECKPOINT_DT] = plan->dt, [CHECKPOINT_START_SECONDS] = origin->start_seconds},
        .text = {[CHECKPOINT_VERSION] = PACKAGE_VERSION,
                 [CHECKPOINT_VARIABLE] = plan->settings.variable,
                 [CHECKPOINT_SETTINGS] = results->settings,
                 [CHECKPOINT_IDENTITY] = origin->identity,
                 [CHECKPOINT_PARENT] = origin->parent ? origin->parent : "",
                 [CHECKPOINT_FIELDS_CHECKSUM] = fields.chars,
                 [CHECKPOINT_STATE_CHECKSUM] = state->statistics.checksum.chars,
                 [CHECKPOINT_NUMBERS_CARRIED] = numbers},
    };
    char *path = folder_series_path(plan->settings.directory, SERIES_CHECKPOINT, state->step);
    checkpoint_write(path, header, plan->tile.cells, state->host, carried_arrays(&carried));
    free(numbers);
    free(path);
    results->checkpoint_step = state->step;
}

void results_checkpoint(struct results *results)
{
    const struct state *state = results->state;
    if (results->checkpoint_step != state->step)
        write_checkpoint(results);
    /* Also if it was there: its run may have been killed before it removed the oldest. */
    if (world_rank() == 0)
        folder_prune(state->plan->settings.directory, state->step, state->plan->settings.keep);
}

static void add_solver(struct json *json, const struct results *results)
{
    const struct state *state = results->state;
    const struct settings *settings = &state->plan->settings;
    if (settings->scheme != SCHEME_EXPLICIT) {
        const struct iterations iterations = implicit_iterations(state->solver);
        json_open(json, "iterations", '{');
        json_number(json, "mean", (double)iterations.total / (double)max64(1, iterations.solves));
        json_integer(json, "max", iterations.most);
        json_close(json, '}');
    }
    if (settings->steady_within > 0.0) {
        json_boolean(json, "steady", results->equilibrium.drift <= settings->steady_within);
        json_number(json, "drift", results->equilibrium.drift);
    }
}

static void write_summary(const struct results *results, struct timings slowest, double rate,
                          const char *stopped_by)
{
    const struct plan *plan = results->state->plan;
    const struct statistics *statistics = &results->state->statistics;
    struct json json = report_start_json(plan);
    json_string(&json, "status", stopped_by ? "stopped" : "finished");
    json_string(&json, "stopped_by", stopped_by);
    json_string(&json, "parent", results->origin->parent);
    json_number(&json, "min", statistics->min);
    json_number(&json, "max", statistics->max);
    json_number(&json, "mean", statistics->mean);
    json_number(&json, "total", statistics->total);
    json_string(&json, "checksum", statistics->checksum.chars);
    json_number(&json, "cell_updates_per_second", rate);
    add_solver(&json, results);
    json_string(&json, "snapshots",
                plan->settings.output_every.kind == SPAN_NEVER ? NULL
                : results->snapshots.in_background             ? "background"
                                                               : "foreground");
    json_open(&json, "seconds", '{');
    json_number(&json, "total", slowest.total);
    json_number(&json, "setup", slowest.setup);
    json_number(&json, "stepping", slowest.stepping);
    json_number(&json, "output", slowest.output);
    json_number(&json, "copy_to_host", slowest.copy_to_host);
    json_number(&json, "waiting_for_disk", slowest.waiting_for_disk);
    json_number(&json, "after_last_step", slowest.after_last_step);
    json_close(&json, '}');

    char *text = report_finish_json(&json, plan);
    char *path = folder_path(plan->settings.directory, SUMMARY_NAME);
    file_write(path, text);
    free(path);
    free(text);
}

double results_finish(struct results *results, struct timings own, const char *stopped_by)
{
    const struct state *state = results->state;
    const struct settings *settings = &state->plan->settings;
    const struct timings slowest = {world_max(own.total),          world_max(own.setup),
                                    world_max(own.stepping),       world_max(own.output),
                                    world_max(own.copy_to_host),   world_max(own.waiting_for_disk),
                                    world_max(own.after_last_step)};
    const double updates = (double)box_cells(grid_box(&settings->grid)) *
                           (double)(state->step - results->origin->step);
    const double rate = updates > 0.0 ? updates / slowest.stepping : 0.0;
    if (world_rank() != 0)
        return rate;
    for (int series = 0; !stopped_by && series < SERIES_COUNT; series++) {
        char *path = folder_series_path(settings->directory, series, state->step);
        if (file_exists(path))
            folder_link_final(settings->directory, series, state->step);
        free(path);
    }
    write_summary(results, slowest, rate, stopped_by);
    return rate;
}

void results_close(struct results *results)
{
    free(results->settings);
    snapshot_writer_close(&results->snapshots);
    equilibrium_close(&results->equilibrium);
    view_close(&results->view);
    results->state->sums = NULL;
}
