/* The numbers of a CF time coordinate, as years. */
#ifndef HALOCLINE_INPUT_DATES_H
#define HALOCLINE_INPUT_DATES_H

#include "core/calendar.h"
#include "core/error.h"

struct date_units {
    enum calendar calendar;
    double unit;       /* in days, or with `in_years` in years */
    bool in_years;     /* for months and years, which are equal parts of a year */
    int64_t year, day; /* of the reference date; the day is a calendar_day */
    double fraction;   /* of that day, in UTC */
    /* The year 0 of a climatology, which the standard calendar lacks, is a mean year. */
    bool has_mean_years;
};

/* Reads "UNIT since DATE [TIME] [ZONE]" and a calendar's name, which may be "". */
bool date_units_read(struct date_units *units, const char *text, const char *calendar,
                     struct error *error);

/* From the start of the year `since`. The value must be finite. */
double date_units_years(const struct date_units *units, double value, int64_t since);

#endif
