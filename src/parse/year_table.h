/* A text table of calendar years and a number, as observatories publish and spreadsheets save it.
 */
#ifndef HALOCLINE_PARSE_YEAR_TABLE_H
#define HALOCLINE_PARSE_YEAR_TABLE_H

#include "core/context.h"

#include <stdint.h>

struct table_setting {
    const char *path;     /* usable from the working directory */
    int64_t columns[2];   /* of the year and the number, from 1; 0 if not chosen */
    const char *quantity; /* what messages call the number */
    double most;          /* unless it is 0, the numbers must be positive and at most this */
};

/* Tables give years to four decimals. */
#define TABLE_YEAR_ROUNDING 1e-4
#define LONGEST_TABLE ((size_t)16 << 20) /* bytes */

/* Owns its rows. Once loaded, there are at least two, and their years rise. */
struct year_table {
    struct year_row {
        double year, value;
    } * rows;
    int64_t count;
};

/* Collective: rank 0 reads the file, and all ranks reach the same verdict. The message names the
 * file and line. Call year_table_free whether or not it succeeds. */
bool year_table_load(const struct context *context, struct year_table *table,
                     const struct table_setting *setting, struct error *error);
void year_table_free(struct year_table *table);

/* Interpolated linearly; beyond an end, the value there. */
double year_table_at(const struct year_table *table, double year);

/* The first row after that year; the count if there is none. */
int64_t year_table_row_after(const struct year_table *table, double year);

/* The least years between two rows that differ, of those that count between these years; INFINITY
 * where it is level. The table may be empty. */
double year_table_spacing(const struct year_table *table, double from, double to);

/* The message goes on from the file's name. */
bool year_table_covers(const struct year_table *table, double from, double to, struct error *error);
/* Writes that message, for any data from `first` to `last`, and is false. */
bool years_refuse(double first, double last, double from, double to, const char *remedy,
                  struct error *error);

uint64_t year_table_fingerprint(const struct year_table *table);

#endif
