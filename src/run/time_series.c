#include "run/time_series.h"

#include "case/schedule.h"
#include "core/hash.h"
#include "folder/folder.h"

#include <stdlib.h>

enum { COLUMN_TIME, COLUMN_YEAR, COLUMN_MEAN, COLUMN_TOTAL, FIRST_POINT };

void time_series_list_variables(struct time_series *series, struct restart_variables *variables)
{
    if (series->count > FIRST_POINT)
        restart_variables_add(variables, "series", "places", &series->places, NULL);
}

/* Sets its places. True if the checkpoint that the run goes on from had others. */
static bool find_places(struct time_series *series, struct state *state,
                        const struct restart_source *start)
{
    const struct settings *settings = &state->plan->settings;
    uint64_t sum = 0;
    for (int k = 0; k < AXES * settings->point_count; k++)
        sum = hash_join(sum, (uint64_t)settings->points[k / AXES].cell[k % AXES]);
    const double places = series->places = (double)(sum >> 12);
    struct restart_variables variables = {.state = state};
    time_series_list_variables(series, &variables);
    const bool moved = restart_variables_restore(&variables, start) && series->places != places;
    series->places = places;
    return moved;
}

void time_series_open(struct time_series *series, struct state *state,
                      const struct restart_source *start, bool has_folder, struct row_taker taker)
{
    static const char *const titles[FIRST_POINT] = {"time", "year", "mean", "total"};
    const struct plan *plan = state->plan;
    const struct settings *settings = &plan->settings;
    *series = (struct time_series){.state = state, .taker = taker};
    if (!settings_have_series(settings))
        return;
    series->count = FIRST_POINT + settings->point_count;
    series->titles = allocate((size_t)series->count, sizeof *series->titles);
    series->values = allocate((size_t)series->count, sizeof *series->values);
    struct text header = {0};
    text_add(&header, "step");
    for (int k = 0; k < series->count; k++) {
        series->titles[k] = k < FIRST_POINT ? titles[k] : settings->points[k - FIRST_POINT].name;
        text_add(&header, ",%s", series->titles[k]);
    }
    const bool moved = find_places(series, state, start);
    if (has_folder && plan->context->rank == 0)
        time_series_file_open(plan->context, &series->file, settings->directory, header.chars,
                              moved, state->step);
    free(header.chars);
}

bool time_series_is_due(const struct time_series *series)
{
    const struct state *state = series->state;
    return series->count && (state->step == 0 || schedule_is_due(state->plan->settings.series_every,
                                                                 state->plan->dt, state->step));
}

void time_series_add(struct time_series *series)
{
    const struct state *state = series->state;
    const struct plan *plan = state->plan;
    const struct box tile = plan->tile.cells;
    double *values = series->values;
    values[COLUMN_TIME] = (double)state->step * plan->dt;
    values[COLUMN_YEAR] = plan_year(plan, state->step);
    values[COLUMN_MEAN] = state->statistics.mean;
    values[COLUMN_TOTAL] = state->statistics.total;
    for (int k = 0; k < plan->settings.point_count; k++) {
        const int64_t i = plan->settings.points[k].cell[AXIS_X];
        const int64_t j = plan->settings.points[k].cell[AXIS_Y];
        const bool is_own = !box_is_empty(box_overlap(tile, (struct box){i, i + 1, j, j + 1}));
        values[FIRST_POINT + k] = is_own ? state->host[box_index(tile, i, j)] : 0.0;
    }
    if (plan->settings.point_count)
        ranks_reduce(plan->context, values + FIRST_POINT, plan->settings.point_count, MPI_DOUBLE,
                     MPI_SUM);
    if (series->file.path)
        time_series_file_add(&series->file, state->step, values, series->count);
    if (series->taker.take)
        series->taker.take(series->taker.user, state->step, series->titles, values, series->count);
}

bool time_series_save(struct time_series *series, bool urgent, struct error *error)
{
    return !series->count ||
           error_agree(series->state->plan->context,
                       time_series_file_save(&series->file, urgent, error), error);
}

void time_series_close(struct time_series *series)
{
    time_series_file_close(&series->file);
    free((void *)series->titles);
    free(series->values);
}
