/* The model's year, and dates in the calendars of the CF conventions. */
#ifndef HALOCLINE_CORE_CALENDAR_H
#define HALOCLINE_CORE_CALENDAR_H

#include <stdint.h>

#define DAY_SECONDS 86400.0
#define YEAR_SECONDS 31556952.0 /* 365.2425 d */

/* The standard one is Julian up to 4 October 1582, and Gregorian from the next day, the 15th. */
enum calendar {
    CALENDAR_STANDARD,
    CALENDAR_GREGORIAN,
    CALENDAR_JULIAN,
    CALENDAR_365_DAYS,
    CALENDAR_366_DAYS,
    CALENDAR_360_DAYS
};

/* Days from a moment that depends on the calendar. Year 0 comes before year 1, and months and days
 * count from 1. A thirteenth month is the next year's first. */
int64_t calendar_day(enum calendar calendar, int64_t year, int month, int day);

/* The years from the start of `since` to that day, where each year counts as 1 however long it is.
 */
double calendar_years(enum calendar calendar, int64_t day, double days_after, int64_t since);

#endif
