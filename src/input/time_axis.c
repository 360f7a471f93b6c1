#include "input/time_axis.h"

#include "input/dataset_search.h"
#include "input/dates.h"
#include "input/input_values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define YEAR_ROUNDING 1e-9
/* By this share a leap year's days are shorter than those of the model's year. */
#define LEAP_SHARE (366.0 * DAY_SECONDS / YEAR_SECONDS - 1.0)

static bool has_dates(const struct input_variable *variable)
{
    char *units = text_lower(input_text(variable, "units"));
    const bool found = strstr(units, " since ") != NULL;
    free(units);
    return found;
}

static struct label dimension_name(const struct input_variable *variable, int position)
{
    char name[NC_MAX_NAME + 1];
    NETCDF_CHECK(nc_inq_dimname(variable->group, variable->dimension[position], name));
    return label_format("%.90s", name);
}

/* An axis's own coordinate wins over one that only lies along it. */
static bool find_dates(const struct input_variable *variable, int position,
                       struct input_variable *dates)
{
    struct search search;
    search_start(&search, variable);
    int found = -1;
    for (int k = 0; k < search.count; k++)
        if (search_is_vector(&search, k) && search_lies_along(&search, k, position) &&
            has_dates(&search.variables[k]) &&
            (found < 0 ||
             strcmp(search.variables[k].name, dimension_name(variable, position).chars) == 0))
            found = k;
    if (found >= 0)
        *dates = search.variables[found];
    search_end(&search);
    return found >= 0;
}

/* A year of maps needs no dates, if only one axis could be its time. */
static int position_without_dates(const struct input_variable *variable, const int horizontal[AXES])
{
    static const char *const names[] = {"time", "t",         "month", "months",
                                        "mon",  "dayofyear", "day",   NULL};
    int only = -1;
    int count = 0;
    for (int k = 0; k < variable->rank; k++) {
        if (k == horizontal[AXIS_X] || k == horizontal[AXIS_Y] || variable->length[k] < 2)
            continue;
        if (text_find(dimension_name(variable, k).chars, names) >= 0)
            return k;
        only = k;
        count++;
    }
    return count == 1 && variable->length[only] == 12 ? only : -1;
}

/* Such maps are spread evenly from New Year on, so their axis must not say otherwise. */
static bool check_without_dates(const struct input_variable *variable, int position,
                                struct error *error)
{
    static const char *const months[] = {"month", "months", "mon", NULL};
    const struct label name = dimension_name(variable, position);
    const int64_t count = variable->length[position];
    if ((text_find(name.chars, months) >= 0 && count != 12) ||
        (strcmp(name.chars, "dayofyear") == 0 && (count < 360 || count > 366)))
        return error_set(error, "the axis '%s' has %" PRId64 " maps, which are not a whole year",
                         name.chars, count);
    struct input_variable numbers;
    struct encoding encoding;
    struct error unread; /* it may hold names */
    if (!input_find_near(variable, name.chars, &numbers) || numbers.rank != 1 ||
        numbers.length[0] != count || !encoding_read(&numbers, &encoding, &unread))
        return true;
    double *values = allocate((size_t)count, sizeof *values);
    int64_t k = 1;
    if (!input_read(&numbers, &encoding, (size_t[]){0}, (size_t[]){(size_t)count}, values, &unread))
        k = count;
    while (k < count && !(values[k] < values[k - 1]))
        k++;
    free(values);
    return k == count || error_set(error,
                                   "the values of '%s' fall at index %" PRId64
                                   "; without dates, the maps must be in order from January",
                                   name.chars, k);
}

/* The variable has so many for `each` map. NULL if they cannot be read. The caller frees them. */
static double *read_years(const struct input_variable *dates, const struct date_units *units,
                          int64_t maps, int each, int64_t since, struct error *error)
{
    const int64_t count = maps * each;
    const size_t start[INPUT_MAX_RANK] = {0};
    size_t lengths[INPUT_MAX_RANK] = {0};
    for (int k = 0; k < dates->rank; k++)
        lengths[k] = (size_t)dates->length[k];
    struct encoding encoding;
    double *years = allocate((size_t)count, sizeof *years);
    bool ok = encoding_read(dates, &encoding, error) &&
              input_read(dates, &encoding, start, lengths, years, error);
    if (ok)
        input_decode(&encoding, years, count, &(struct range_count){0});
    for (int64_t k = 0; ok && k < count; k++) {
        ok = isfinite(years[k]) ||
             error_set(error, "'%s' lacks a date at index %" PRId64, dates->name, k / each);
        years[k] = ok ? date_units_years(units, years[k], since) : 0.0;
    }
    if (ok)
        return years;
    free(years);
    return NULL;
}

static bool widen_to_bounds(struct time_axis *axis, const struct input_variable *dates,
                            const struct date_units *units, int64_t since, struct error *error)
{
    char *name = input_text(dates, "bounds");
    struct input_variable bounds;
    const bool has_bounds = *name && input_find_near(dates, name, &bounds) && bounds.rank == 2 &&
                            bounds.length[0] == axis->count && bounds.length[1] == 2;
    free(name);
    if (!has_bounds)
        return true;
    double *years = read_years(&bounds, units, axis->count, 2, since, error);
    if (!years)
        return false;
    axis->from = fmin(axis->from, years[0]);
    axis->to = fmax(axis->to, years[2 * axis->count - 1]);
    free(years);
    return true;
}

static bool read_dates(struct time_axis *axis, const struct input_variable *dates, int64_t since,
                       struct error *error)
{
    char *text = input_text(dates, "units");
    char *calendar = input_text(dates, "calendar");
    struct date_units units;
    const bool known = date_units_read(&units, text, calendar, error) ||
                       error_prefix(error, "the time axis '%s' ", dates->name);
    free(text);
    free(calendar);
    axis->years = known ? read_years(dates, &units, axis->count, 1, since, error) : NULL;
    if (!axis->years)
        return false;
    for (int64_t k = 1; k < axis->count; k++)
        if (!(axis->years[k] > axis->years[k - 1]))
            return error_set(error, "the dates of '%s' must rise, and do not at index %" PRId64,
                             dates->name, k);
    axis->from = axis->years[0];
    axis->to = axis->years[axis->count - 1];
    return axis->is_cyclic || widen_to_bounds(axis, dates, &units, since, error);
}

/* A last map that is a year after the first only closes the cycle. */
static bool fit_into_year(struct time_axis *axis, const char *name, struct error *error)
{
    const double length = axis->to - axis->from;
    const double spacing = length / (double)(axis->count - 1);
    if (axis->count > 2 && length > 1.0 - YEAR_ROUNDING &&
        length < 1.0 + fmin(2.0 * LEAP_SHARE, 0.5 * spacing))
        axis->count--;
    else if (length > 1.0 - YEAR_ROUNDING)
        return error_set(error,
                         "the maps of '%s' span %.4g years, and 'cyclic' is for one year that "
                         "repeats; take 'timed', or cut a year out",
                         name, length);
    return true;
}

bool time_axis_read(struct time_axis *axis, const struct input_variable *variable,
                    const int horizontal[AXES], bool is_cyclic, int64_t since, struct error *error)
{
    *axis = (struct time_axis){.position = -1, .is_cyclic = is_cyclic};
    struct input_variable dates = {0};
    for (int k = 0; k < variable->rank && axis->position < 0; k++)
        if (k != horizontal[AXIS_X] && k != horizontal[AXIS_Y] && variable->length[k] > 1 &&
            find_dates(variable, k, &dates))
            axis->position = k;
    const bool is_dated = axis->position >= 0;
    if (!is_dated && is_cyclic)
        axis->position = position_without_dates(variable, horizontal);
    if (axis->position < 0)
        return error_set(error,
                         "'%s' has no time axis with at least two maps and units such as 'days "
                         "since 1850-01-01'%s",
                         variable->name,
                         is_cyclic ? ", nor one of 12 months"
                                   : "; for 12 months that repeat, take 'cyclic'");
    axis->count = variable->length[axis->position];
    if (is_dated)
        return read_dates(axis, &dates, since, error) &&
               (!is_cyclic || fit_into_year(axis, variable->name, error));
    if (!check_without_dates(variable, axis->position, error))
        return false;
    axis->years = allocate((size_t)axis->count, sizeof *axis->years);
    for (int64_t k = 0; k < axis->count; k++)
        axis->years[k] = ((double)k + 0.5) / (double)axis->count;
    return true;
}

void time_axis_free(struct time_axis *axis)
{
    free(axis->years);
}

/* The last map up to that time; the first if there is none. */
static int64_t map_before(const struct time_axis *axis, double years)
{
    int64_t before = 0;
    for (int64_t after = axis->count; after - before > 1;) {
        const int64_t middle = before + (after - before) / 2;
        *(axis->years[middle] <= years ? &before : &after) = middle;
    }
    return before;
}

struct map_pair time_axis_pair(const struct time_axis *axis, double years)
{
    const int64_t count = axis->count;
    if (axis->is_cyclic)
        years -= floor(years - axis->years[0]);
    const int64_t first = min64(map_before(axis, years), count - 1 - !axis->is_cyclic);
    const double end = first + 1 < count ? axis->years[first + 1] : axis->years[0] + 1.0;
    const double share = (years - axis->years[first]) / (end - axis->years[first]);
    const int64_t next = axis->is_cyclic ? (first + 2) % count : first + 2 < count ? first + 2 : -1;
    return (struct map_pair){first, (first + 1) % count, fmax(0.0, fmin(share, 1.0)), next};
}

/* A time that is counted in days from New Year misses the calendar's by up to this. */
static double slack_at(double years, double spacing)
{
    return YEAR_ROUNDING + fmin(LEAP_SHARE * (years - floor(years + YEAR_ROUNDING)), 0.5 * spacing);
}

bool time_axis_covers(const struct time_axis *axis, double from, double to)
{
    const double *last = &axis->years[axis->count - 1];
    return axis->is_cyclic ||
           (from >= axis->from - slack_at(axis->from, axis->years[1] - axis->years[0]) &&
            to <= axis->to + slack_at(axis->to, last[0] - last[-1]));
}

double time_axis_spacing(const struct time_axis *axis, double from, double to)
{
    const int64_t end =
        axis->is_cyclic ? axis->count - 1 : min64(map_before(axis, to) + 1, axis->count - 1);
    double least = INFINITY;
    for (int64_t k = axis->is_cyclic ? 0 : min64(map_before(axis, from), end - 1); k < end; k++)
        least = fmin(least, axis->years[k + 1] - axis->years[k]);
    return least;
}
