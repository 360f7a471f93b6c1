#include "case/pace.h"

#include "case/changing_source.h"

#define STEPS_BETWEEN_MAPS 3.0
#define PROBE_TIMES 48
/* Of its range, a formula may bend by this within a step. A sine then takes about 35 steps. */
#define MOST_BEND 0.004
/* A sine bends by this on average if it has under about five steps; a switch, only in few steps. */
#define MISSED_BEND 0.1
#define SWITCHES_ALLOWED 2.0
#define MOST_STEPS 1e6
#define YEARLY_ROUNDING 1e-7 /* of a formula's size; `year` has about 13 digits after the point */
#define MOST_YEARS_PROBED 200

/* Of that name, between those times. */
static double years_apart(const struct model *model, int index, double from, double to)
{
    const struct names *names = &model->names;
    const struct named_data *data = &names->each[index];
    const double years[] = {names_years(names, from), names_years(names, to)};
    if (!data->is_followed)
        return INFINITY;
    if (data->timeline)
        return time_axis_spacing(dataset_time_axis(model->files[index]), years[0], years[1]);
    return year_table_spacing(&data->table,
                              (double)names->start_year + years[0] + TABLE_YEAR_ROUNDING,
                              (double)names->start_year + years[1] - TABLE_YEAR_ROUNDING);
}

double pace_of_data(const struct model *model, double end, const char **name)
{
    double least = INFINITY;
    for (int d = 0; d < model->names.count; d++) {
        const double seconds = YEAR_SECONDS * years_apart(model, d, 0.0, end);
        *name = seconds < least ? model->names.each[d].name : *name;
        least = fmin(least, seconds);
    }
    return least;
}

/* Evenly spread from 0 to 1, and in step with no period. */
static double scattered(int k)
{
    return fmod((k + 1) * 0.6180339887498949, 1.0);
}

struct bend {
    double least, most, largest, sum;
};

static void note_bend(struct bend *bend, double before, double middle, double after)
{
    if (!isfinite(before + middle + after))
        return;
    bend->least = fmin(bend->least, fmin(middle, fmin(before, after)));
    bend->most = fmax(bend->most, fmax(middle, fmax(before, after)));
    const double size = fabs((before - middle) + (after - middle));
    bend->largest = fmax(bend->largest, size);
    bend->sum += size;
}

/* How much a formula bends within a step, as shares of its range. */
struct bending {
    double largest, mean;
};

/* Raises it to what these have, against the largest range in time that any has. */
static void add_bending(struct bending *bending, const struct bend *bends, int count)
{
    double range = 0.0;
    for (int k = 0; k < count; k++)
        range = fmax(range, bends[k].most - bends[k].least);
    for (const struct bend *bend = bends; bend < bends + count; bend++)
        if (bend->largest > 1e-12 * fmax(fabs(bend->least), fabs(bend->most))) {
            bending->largest = fmax(bending->largest, bend->largest / range);
            bending->mean = fmax(bending->mean, bend->sum / PROBE_TIMES / range);
        }
}

static struct bending bending_of(const struct source *source, double step, double end)
{
    struct bend bends[PROBE_CELLS + MOST_NUMBERS];
    for (int k = 0; k < COUNT_OF(bends); k++)
        bends[k] = (struct bend){INFINITY, -INFINITY, 0.0, 0.0};
    struct probe at[3];
    for (int n = 0; n < PROBE_TIMES; n++) {
        const double middle = 0.5 * step + (n ? scattered(n) : 0.0) * (end - step);
        const double apart = step * (0.5 - 0.1 * scattered(7 * n));
        for (int k = 0; k < 3; k++)
            changing_source_probe(source, middle + (k - 1) * apart, &at[k]);
        for (int k = 0; k < PROBE_CELLS; k++)
            note_bend(&bends[k], at[0].cells[k], at[1].cells[k], at[2].cells[k]);
        for (int k = 0; k < at->number_count; k++)
            note_bend(&bends[PROBE_CELLS + k], at[0].numbers[k], at[1].numbers[k],
                      at[2].numbers[k]);
    }
    struct bending bending = {0.0, 0.0};
    add_bending(&bending, bends, PROBE_CELLS);
    for (int k = 0; k < at->number_count; k++)
        add_bending(&bending, &bends[PROBE_CELLS + k], 1);
    return bending;
}

double pace_parts(const struct model *model, double step, double end)
{
    const char *name = NULL;
    double parts = fmax(1.0, ceil(STEPS_BETWEEN_MAPS * step / pace_of_data(model, end, &name)));
    for (int s = 0; s < SOURCES; s++) {
        const struct source *source = model->problem.source[s];
        while (problem_source_follows_time(&model->problem, s) && parts * end < MOST_STEPS * step &&
               bending_of(source, step / parts, end).largest > MOST_BEND)
            parts *= 2.0;
    }
    return parts;
}

const struct source *pace_missed(const struct model *model, double step, double end)
{
    const double most = fmax(MISSED_BEND, SWITCHES_ALLOWED * step / end);
    for (int s = 0; s < SOURCES; s++) {
        const struct source *source = model->problem.source[s];
        if (problem_source_follows_time(&model->problem, s) &&
            bending_of(source, step, end).mean > most)
            return source;
    }
    return NULL;
}

static bool are_alike(const double *one, const double *other, int count)
{
    double size = 0.0;
    double difference = 0.0;
    for (int k = 0; k < count; k++) {
        size = fmax(size, isfinite(one[k]) ? fabs(one[k]) : 0.0);
        difference = fmax(difference, fabs(one[k] - other[k]));
    }
    return difference <= YEARLY_ROUNDING * size;
}

/* The lattice is likely to miss a point(). */
static bool repeats(const struct source *source, double from, double to)
{
    const double years = floor((to - from) / YEAR_SECONDS + 1e-6);
    const int later = (int)fmin(years - 1.0, MOST_YEARS_PROBED);
    struct probe first;
    struct probe other;
    for (int n = 0; n < PROBE_TIMES / 4; n++) {
        const double seconds = from + scattered(n) * YEAR_SECONDS;
        changing_source_probe(source, seconds, &first);
        for (int k = 1; k <= later; k++) {
            changing_source_probe(source, seconds + round(k * (years - 1.0) / later) * YEAR_SECONDS,
                                  &other);
            if (!are_alike(first.cells, other.cells, PROBE_CELLS) ||
                (source->has_points &&
                 !are_alike(first.numbers, other.numbers, first.number_count)))
                return false;
        }
    }
    return true;
}

bool pace_is_yearly(const struct model *model, double from, double to)
{
    for (int d = 0; d < model->settings->data_count; d++)
        if (model->settings->data[d].timing != DATA_CYCLIC &&
            isfinite(years_apart(model, d, from, to)))
            return false;
    for (int s = 0; s < SOURCES; s++)
        if (problem_source_follows_time(&model->problem, s) &&
            !repeats(model->problem.source[s], from, to))
            return false;
    return !model->climate || !climate_changes(model->climate, model->names.start_seconds + from,
                                               model->names.start_seconds + to);
}
