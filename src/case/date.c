#include "case/date.h"

#include <math.h>
#include <stdlib.h>

static double seconds_between_years(int64_t from, int64_t to)
{
    return DAY_SECONDS * (double)(calendar_day(CALENDAR_GREGORIAN, to, 1, 1) -
                                  calendar_day(CALENDAR_GREGORIAN, from, 1, 1));
}

double date_model_seconds(struct date date, int64_t start_year)
{
    return date.seconds + (seconds_between_years(date.epoch, start_year) -
                           (double)(start_year - date.epoch) * YEAR_SECONDS);
}

struct date date_of_new_run(const struct settings *settings)
{
    return (struct date){settings->start_year, 0.0};
}

struct date date_of_restart(const struct checkpoint_header *own)
{
    char *epoch = lines_value(own->text[CHECKPOINT_RESTART_NUMBERS], "date.epoch");
    const struct date date = {epoch ? strtoll(epoch, NULL, 10)
                                    : own->integer[CHECKPOINT_START_YEAR],
                              own->number[CHECKPOINT_START_SECONDS]};
    free(epoch);
    return date;
}

/* Seconds since New Year. A run that ends a moment before it, by rounding or after 365 days, has
 * completed its year: its branch should not begin on the last day of the year that was asked for.
 */
static double season_of(double seconds, double dt)
{
    const double season = seconds - floor(seconds / YEAR_SECONDS) * YEAR_SECONDS;
    const double moment = fmax(1.0, fmin(0.5 * dt, 2.0 * DAY_SECONDS));
    return season > 0.0 && season < YEAR_SECONDS - moment ? season : 0.0;
}

struct date date_of_branch(const struct checkpoint_header *parent, const struct settings *settings)
{
    const int64_t parents_year = parent->integer[CHECKPOINT_START_YEAR];
    const double dt = parent->number[CHECKPOINT_DT];
    struct date date = date_of_restart(parent);
    date.seconds += (double)parent->integer[CHECKPOINT_STEP] * dt;
    if (settings_given(settings, "time.start_year") && settings->start_year != date.epoch)
        return (struct date){settings->start_year,
                             season_of(date_model_seconds(date, parents_year), dt)};
    date.seconds += seconds_between_years(settings->start_year, parents_year);
    return date;
}
