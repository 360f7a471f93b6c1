#include "run/results.h"

#include "case/identity.h"
#include "case/report.h"
#include "core/collectives.h"
#include "output/snapshot_check.h"
#include "run/state_checkpoint.h"
#include "system/files.h"

#include <inttypes.h>
#include <stdlib.h>

/* Rank 0 writes the coordinates into each file, but a taker gets them on every rank. */
static void keep_coordinates(struct results *results)
{
    const struct model *model = &results->state->plan->model;
    const struct settings *settings = model->settings;
    struct error error;
    if (settings->like >= 0 &&
        !dataset_keep(model->files[settings->like], model->grid, settings->variable,
                      results->taker.take || model->context->rank == 0, &results->kept, &error))
        fail("%s", error.message);
}

void results_open(struct results *results, struct state *state, const struct restart_source *start,
                  struct snapshot_taker taker, struct row_taker row_taker)
{
    struct settings *settings = &state->plan->settings;
    *results = (struct results){.state = state,
                                .start = start,
                                .taker = taker,
                                .checkpoint_step = start->resumed ? start->step : -1};
    results->settings = settings_lines(settings);
    keep_coordinates(results);
    output_fields_open(&results->output, state, start);
    equilibrium_open(&results->equilibrium, state, start);
    time_series_open(&results->series, state, start, !taker.take, row_taker);
    if (taker.take)
        return;
    retention_open(&results->retention, settings, start);
    snapshot_writer_open(&results->snapshots, state, &results->failure);
}

static void save_series(struct results *results, bool urgent)
{
    struct error error;
    if (!time_series_save(&results->series, urgent, &error) && !results_have_failed(results))
        results->failure = error;
}

/* The host's copy may still be on its way into a snapshot. */
void results_add_to_series(struct results *results)
{
    struct error error;
    if (time_series_is_due(&results->series)) {
        snapshot_writer_wait(&results->snapshots);
        if (results_have_failed(results))
            return;
        if (state_fetch(results->state, &error))
            time_series_add(&results->series);
        else
            results_fail(results, &error);
    }
    save_series(results, false);
}

static void hand_over(struct results *results, struct snapshot *snapshot)
{
    struct state *state = results->state;
    struct error error;
    free(output_fields_take(&results->output, snapshot));
    state_reduce(state, state->plan->context->threads);
    if (state_conclude(state, state->step, &error))
        results->taker.take(results->taker.user, snapshot, state->plan->tile.cells, state->host,
                            state->step == state->plan->steps);
    else
        results_fail(results, &error);
}

static void begin_snapshot(struct results *results, bool at_checkpoint)
{
    const struct state *state = results->state;
    const struct plan *plan = state->plan;
    struct snapshot snapshot = {.grid = plan->model.grid,
                                .kept = &results->kept,
                                .variable = plan->settings.variable,
                                .units = plan->model.units,
                                .parent = results->start->parent,
                                .settings = results->settings,
                                .step = state->step,
                                .start_year = plan->settings.start_year,
                                .seconds = (double)state->step * plan->dt,
                                .start_seconds = results->start->date.seconds,
                                .year = plan_year(plan, state->step)};
    if (results->taker.take)
        hand_over(results, &snapshot);
    else
        snapshot_writer_begin(&results->snapshots, &results->output, &snapshot, at_checkpoint);
}

void results_snapshot(struct results *results)
{
    begin_snapshot(results, false);
}

/* For rank 0. Returns whether the file was damaged. */
static bool set_aside_if_damaged(const struct context *context, const char *path)
{
    struct error damage;
    if (snapshot_is_whole(path, &damage))
        return false;
    notice(context,
           "warning: %s is damaged (%s), and is set aside: the checkpoint of that step does not "
           "hold its mean",
           path, damage.message);
    folder_set_aside(path);
    return true;
}

/* The checkpoint lacks the mean that ends at its step. An instant does not take that mean's place
 * amid the series, but a run that ends here needs one for final.nc. A row that is there stays. */
static void snapshot_without_mean(struct results *results, const char *path, bool has_file,
                                  bool wanted, bool last)
{
    const struct context *context = results->state->plan->context;
    const struct state *state = results->state;
    if (has_file && !ranks_any(context, context->rank == 0 && set_aside_if_damaged(context, path)))
        return;
    const bool has_row =
        ranks_any(context, context->rank == 0 &&
                               diagnostics_has_row(&results->snapshots.diagnostics, state->step));
    const bool mean_is_due = has_file || has_row || state->plan->settings.average;
    if (!wanted || (mean_is_due && !last))
        return;
    if (mean_is_due)
        notice(context,
               "warning: %s is written as an instant, since the checkpoint does not hold the mean "
               "up to it%s",
               path, has_row ? "; its row of " DIAGNOSTICS_NAME " stays as it was" : "");
    begin_snapshot(results, true);
}

void results_snapshot_again(struct results *results, bool wanted, bool last)
{
    const struct context *context = results->state->plan->context;
    const struct state *state = results->state;
    char *path = folder_series_path(state->plan->settings.directory, SERIES_SNAPSHOT, state->step);
    const bool has_file = ranks_any(context, context->rank == 0 && file_exists(path));
    if (results->output.lacks_mean)
        snapshot_without_mean(results, path, has_file, wanted, last);
    else if (wanted || has_file)
        begin_snapshot(results, true);
    free(path);
}

void results_fail(struct results *results, const struct error *cause)
{
    if (!results_have_failed(results))
        error_write(&results->failure, "%s%s", cause->message,
                    results->taker.take ? "" : "; earlier results are intact");
}

bool results_settle(struct results *results)
{
    struct error error;
    if (!results->taker.take)
        snapshot_writer_flush(&results->snapshots);
    save_series(results, true);
    if (!results_have_failed(results) && !state_fetch(results->state, &error))
        results_fail(results, &error);
    return !results_have_failed(results);
}

static bool write_checkpoint(struct results *results)
{
    struct state *state = results->state;
    if (!results_settle(results))
        return false;
    struct restart_variables variables = {.state = state};
    output_fields_list_variables(&results->output, &variables);
    equilibrium_list_variables(&results->equilibrium, &variables);
    time_series_list_variables(&results->series, &variables);
    char *path =
        folder_series_path(state->plan->settings.directory, SERIES_CHECKPOINT, state->step);
    struct error error;
    if (state_checkpoint(variables, results->start, path, &error))
        results->checkpoint_step = state->step;
    else
        results->failure = error;
    free(path);
    return !results_have_failed(results);
}

void results_checkpoint(struct results *results)
{
    const struct state *state = results->state;
    if (results->checkpoint_step != state->step && !write_checkpoint(results))
        return;
    /* Prune even if the checkpoint was there already: its run may have been killed first. */
    if (state->plan->context->rank == 0)
        retention_prune(&results->retention, &state->plan->settings, state->step);
}

static void add_solver(struct json *json, const struct results *results)
{
    const struct state *state = results->state;
    const struct settings *settings = &state->plan->settings;
    if (settings->scheme->solves) {
        const struct iterations iterations = integrator_statistics(state->integrator).iterations;
        json_open(json, "iterations", '{');
        json_number(json, "mean", (double)iterations.total / (double)max64(1, iterations.solves));
        json_integer(json, "max", iterations.most);
        json_string(json, "preconditioner",
                    integrator_statistics(state->integrator).single_cycle ? "float32" : "float64");
        json_close(json, '}');
    }
    if (settings->steady_within > 0.0) {
        json_boolean(json, "steady", equilibrium_is_met(&results->equilibrium));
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
    json_string(&json, "parent", results->start->parent);
    if (plan->model.climate || model_follows_date(&plan->model))
        json_number(&json, "first_year", plan_year(plan, 0));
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

static void link_final_files(const struct state *state)
{
    const char *folder = state->plan->settings.directory;
    for (int series = 0; series < SERIES_COUNT; series++) {
        char *path = folder_series_path(folder, series, state->step);
        struct error damage; /* of which the restart has warned */
        if (series == SERIES_SNAPSHOT ? snapshot_opens(path, &damage) : file_exists(path))
            folder_link_final(folder, series, state->step);
        free(path);
    }
}

static void tell_of_later_output(const struct results *results)
{
    const struct state *state = results->state;
    const int64_t latest = max64(results->snapshots.diagnostics.last_found,
                                 listing_last_step(&results->start->found, SERIES_SNAPSHOT));
    if (results->start->request.restart && latest > state->step)
        notice(results->state->plan->context,
               "warning: the run ends at step %" PRId64 ", but %s keeps later snapshots or rows "
               "of " DIAGNOSTICS_NAME " from an earlier launch, up to step %" PRId64,
               state->step, state->plan->settings.directory, latest);
}

double results_finish(struct results *results, struct timings own, const char *stopped_by)
{
    const struct context *context = results->state->plan->context;
    const struct state *state = results->state;
    const struct settings *settings = &state->plan->settings;
    const struct timings slowest = {
        ranks_max(context, own.total),          ranks_max(context, own.setup),
        ranks_max(context, own.stepping),       ranks_max(context, own.output),
        ranks_max(context, own.copy_to_host),   ranks_max(context, own.waiting_for_disk),
        ranks_max(context, own.after_last_step)};
    const double updates =
        (double)box_cells(grid_box(&settings->grid)) * (double)(state->step - results->start->step);
    const double rate = updates > 0.0 ? updates / slowest.stepping : 0.0;
    if (context->rank != 0 || results->taker.take)
        return rate;
    if (!stopped_by) {
        link_final_files(state);
        tell_of_later_output(results);
    }
    write_summary(results, slowest, rate, stopped_by);
    return rate;
}

void results_close(struct results *results)
{
    free(results->settings);
    kept_coordinates_free(&results->kept);
    retention_close(&results->retention);
    snapshot_writer_close(&results->snapshots);
    time_series_close(&results->series);
    equilibrium_close(&results->equilibrium);
    output_fields_close(&results->output);
    results->state->integrator->sums = NULL;
}
