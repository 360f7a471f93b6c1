#include "input/dates.h"

#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_YEAR 1000000000
#define MOST_DAYS 1e12

static bool read_calendar(struct date_units *units, const char *name, struct error *error)
{
    static const struct {
        const char *names[4];
        enum calendar calendar;
    } known[] = {{{"", "standard", "gregorian"}, CALENDAR_STANDARD},
                 {{"proleptic_gregorian", "utc", "tai"}, CALENDAR_GREGORIAN},
                 {{"julian"}, CALENDAR_JULIAN},
                 {{"noleap", "no_leap", "365_day"}, CALENDAR_365_DAYS},
                 {{"all_leap", "366_day"}, CALENDAR_366_DAYS},
                 {{"360_day", "360"}, CALENDAR_360_DAYS}};
    for (int k = 0; k < COUNT_OF(known); k++)
        if (text_find(name, known[k].names) >= 0) {
            units->calendar = known[k].calendar;
            return true;
        }
    return error_set(error,
                     "has the calendar '%.60s'; expected standard, proleptic_gregorian, julian, "
                     "noleap, all_leap or 360_day",
                     name);
}

static bool read_unit(struct date_units *units, const char *word)
{
    static const struct {
        const char *names[6];
        double days, years;
    } known[] = {{{"nanoseconds", "nanosecond", "ns"}, .days = 1e-9 / DAY_SECONDS},
                 {{"microseconds", "microsecond", "us"}, .days = 1e-6 / DAY_SECONDS},
                 {{"milliseconds", "millisecond", "msec", "ms"}, .days = 1e-3 / DAY_SECONDS},
                 {{"seconds", "second", "secs", "sec", "s"}, .days = 1.0 / DAY_SECONDS},
                 {{"minutes", "minute", "mins", "min"}, .days = 1.0 / 1440.0},
                 {{"hours", "hour", "hrs", "hr", "h"}, .days = 1.0 / 24.0},
                 {{"days", "day", "d"}, .days = 1.0},
                 {{"weeks", "week"}, .days = 7.0},
                 {{"common_years", "common_year"}, .days = 365.0},
                 {{"months", "month", "mon"}, .years = 1.0 / 12.0},
                 {{"years", "year", "yrs", "yr"}, .years = 1.0}};
    for (int k = 0; k < COUNT_OF(known); k++)
        if (text_find(word, known[k].names) >= 0) {
            units->in_years = known[k].years > 0.0;
            units->unit = known[k].days + known[k].years;
            return true;
        }
    return false;
}

/* The number after that separator, if both are there. */
static long take_part(const char **at, char separator, long otherwise)
{
    if (**at != separator || !isdigit((unsigned char)(*at)[1]))
        return otherwise;
    char *end = NULL;
    const long value = strtol(*at + 1, &end, 10);
    *at = end;
    return value;
}

/* "hh[:mm[:ss[.fff]]]", in seconds. */
static double take_clock(const char **at)
{
    char *end = NULL;
    const double hours = (double)strtol(*at, &end, 10);
    *at = end;
    const double minutes = (double)take_part(at, ':', 0);
    double seconds = (double)take_part(at, ':', 0);
    const char *point = *at;
    const double digits = (double)take_part(at, '.', 0);
    if (*at > point)
        seconds += digits / pow(10.0, (double)(*at - point - 1));
    return 3600.0 * hours + 60.0 * minutes + seconds;
}

/* "Z", "UTC", "+2", "-06:00" or "+0530", in seconds ahead of UTC. */
static bool read_zone(const char *at, double *seconds)
{
    static const char *const zero[] = {"", "z", "utc", "gmt", NULL};
    *seconds = 0.0;
    if (text_find(at, zero) >= 0)
        return true;
    const double sign = *at == '-' ? -1.0 : 1.0;
    at += *at == '-' || *at == '+';
    const size_t digits = strspn(at, "0123456789");
    const double clock = take_clock(&at);
    const double packed = clock / 3600.0;
    *seconds =
        sign * (digits > 2 ? 3600.0 * floor(packed / 100.0) + 60.0 * fmod(packed, 100.0) : clock);
    return digits > 0 && digits <= 4 && !*at;
}

static bool read_reference(struct date_units *units, const char *at)
{
    char *end = NULL;
    units->year = strtoll(at, &end, 10);
    if (end == at || units->year > MOST_YEAR || units->year < -MOST_YEAR)
        return false;
    at = end;
    const long month = take_part(&at, '-', 1);
    const long day = take_part(&at, '-', 1);
    at += strspn(at, " t_");
    const double clock = isdigit((unsigned char)*at) ? take_clock(&at) : 0.0;
    double zone = 0.0;
    if (month < 1 || month > 12 || day < 1 || day > 31 || clock > DAY_SECONDS + 1.0 ||
        !read_zone(at + strspn(at, " "), &zone))
        return false;
    units->day = calendar_day(units->calendar, units->year, (int)month, (int)day);
    units->fraction = (clock - zone) / DAY_SECONDS;
    return units->day < calendar_day(units->calendar, units->year, (int)month + 1, 1);
}

bool date_units_read(struct date_units *units, const char *text, const char *calendar,
                     struct error *error)
{
    *units = (struct date_units){0};
    if (!read_calendar(units, calendar, error))
        return false;
    char *copy = text_lower(text_copy(text));
    char *since = strstr(copy, " since ");
    if (since)
        *since = '\0';
    const bool ok = since && read_unit(units, text_trim(copy)) &&
                    read_reference(units, text_trim(since + strlen(" since ")));
    free(copy);
    units->has_mean_years = units->calendar == CALENDAR_STANDARD && units->year == 0;
    return ok || error_set(error,
                           "has the units '%.80s'; expected some such as 'days since 1850-01-01', "
                           "with a date of its calendar",
                           text);
}

double date_units_years(const struct date_units *units, double value, int64_t since)
{
    const double days =
        units->fraction +
        (units->in_years ? 0.0 : fmax(-MOST_DAYS, fmin(value * units->unit, MOST_DAYS)));
    const double years = units->in_years ? value * units->unit : 0.0;
    const double mean_years =
        ((double)(units->day - calendar_day(units->calendar, 0, 1, 1)) + days) * DAY_SECONDS /
        YEAR_SECONDS;
    if (units->has_mean_years && mean_years < 2.0)
        return (mean_years + years) - (double)since;
    return calendar_years(units->calendar, units->day, days, since) + years;
}
