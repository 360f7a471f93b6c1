#include "core/calendar.h"

#include <math.h>
#include <stdbool.h>

/* Of the years from 0 up to that one, which may be negative. */
static int64_t multiples_before(int64_t year, int64_t of)
{
    return year > 0 ? (year + of - 1) / of : year / of;
}

static int64_t days_before_year(enum calendar calendar, int64_t year)
{
    switch (calendar) {
    case CALENDAR_360_DAYS:
        return 360 * year;
    case CALENDAR_365_DAYS:
        return 365 * year;
    case CALENDAR_366_DAYS:
        return 366 * year;
    case CALENDAR_JULIAN: /* its 5 October 1582 is the Gregorian 15th */
        return 365 * year + multiples_before(year, 4) - 2;
    default:
        return 365 * year + multiples_before(year, 4) - multiples_before(year, 100) +
               multiples_before(year, 400);
    }
}

int64_t calendar_day(enum calendar calendar, int64_t year, int month, int day)
{
    static const int before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (calendar == CALENDAR_STANDARD) {
        const bool reformed = year != 1582 ? year > 1582 : month != 10 ? month > 10 : day >= 15;
        calendar = reformed ? CALENDAR_GREGORIAN : CALENDAR_JULIAN;
    }
    const int64_t first = days_before_year(calendar, year);
    const int64_t length = days_before_year(calendar, year + 1) - first;
    return first + day - 1 +
           (length == 360 ? 30 * (month - 1)
                          : before_month[month - 1] + (length == 366 && month > 2));
}

double calendar_years(enum calendar calendar, int64_t day, double days_after, int64_t since)
{
    const double mean_length =
        (double)(days_before_year(calendar, 400) - days_before_year(calendar, 0)) / 400.0;
    const double guess = floor(((double)day + days_after) / mean_length);
    int64_t year = (int64_t)(guess - 1e-4 * fabs(guess)) - 2;
    while ((double)(calendar_day(calendar, year + 1, 1, 1) - day) <= days_after)
        year++;
    const int64_t first = calendar_day(calendar, year, 1, 1);
    return (double)(year - since) + ((double)(day - first) + days_after) /
                                        (double)(calendar_day(calendar, year + 1, 1, 1) - first);
}
