#include "parse/year_table.h"

#include "core/hash.h"
#include "parse/lines.h"
#include "parse/table_row.h"
#include "parse/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define MOST_YEAR 1e10

enum { YEAR, VALUE };

struct reader {
    struct year_table *table;
    const struct table_setting *setting;
    int64_t capacity;
    int64_t columns[2];
    bool chosen;
    int64_t width;  /* of the first row */
    char separator; /* of the first row */
};

/* A first row with one bad cell is no header: it must not be passed over in silence. */
static bool is_header(const struct table_row *cells)
{
    double number = 0.0;
    const size_t length = value_scan_number(cells->picked[VALUE], &number);
    return !value_scan_number(*cells->picked[YEAR] ? cells->picked[YEAR] : cells->first, &number) &&
           !(length && cells->picked[VALUE][length] == '\0');
}

static bool check_width(struct reader *reader, const struct table_row *cells, struct error *error)
{
    if (!reader->chosen && cells->count > 2)
        return error_set(
            error, "there are %" PRId64 " columns; pick the year's and the %s's, as in FILE:%s%s",
            cells->count, reader->setting->quantity, cells->count > 3 ? "3,4" : "1,3",
            cells->separator == ',' ? ", and mind that the decimal mark is a point" : "");
    if (!*cells->picked[YEAR] || !*cells->picked[VALUE])
        return error_set(error, "there is no %s in column %" PRId64,
                         *cells->picked[YEAR] ? reader->setting->quantity : "year",
                         reader->columns[*cells->picked[YEAR] ? 1 : 0]);
    if (!reader->width) {
        reader->width = cells->count;
        reader->separator = cells->separator;
    }
    /* Else the year 2001,5 without its ppm would be 5 ppm in 2001. */
    if (cells->separator == ',' && reader->separator != ',')
        return error_set(error,
                         "commas part this row, but not the first; the decimal mark is a point");
    /* Between blanks an empty cell leaves no trace, and would shift those after it. */
    if (cells->separator == ' ' && cells->count != reader->width)
        return error_set(error, "there are %" PRId64 " columns, and the first row has %" PRId64,
                         cells->count, reader->width);
    return true;
}

static bool add_row(struct reader *reader, const struct table_row *cells, struct error *error)
{
    struct year_table *table = reader->table;
    const struct table_setting *setting = reader->setting;
    struct year_row row = {0};
    if (!check_width(reader, cells, error))
        return false;
    if (!value_number(cells->picked[YEAR], &row.year, error))
        return error_prefix(error, "year: ");
    if (!value_number(cells->picked[VALUE], &row.value, error))
        return error_prefix(error, "%s: ", setting->quantity);
    if (fabs(row.year) > MOST_YEAR)
        return error_set(error, "the year must be from %g to %g, not %.80s", -MOST_YEAR, MOST_YEAR,
                         cells->picked[YEAR]);
    if (setting->most > 0.0 && (row.value <= 0.0 || row.value > setting->most))
        return error_set(error, "%s must be more than 0 and at most %g, not %.80s%s",
                         setting->quantity, setting->most, cells->picked[VALUE],
                         row.value <= 0.0 ? "; if that marks a gap, delete the row" : "");
    if (table->count > 0 && row.year <= table->rows[table->count - 1].year)
        return error_set(error, "the years must rise, and %.80s follows %s", cells->picked[YEAR],
                         number_text(table->rows[table->count - 1].year).chars);
    if (table->count == reader->capacity) {
        reader->capacity = 2 * reader->capacity + 64;
        table->rows = reallocate(table->rows, (size_t)reader->capacity, sizeof *table->rows);
    }
    table->rows[table->count++] = row;
    return true;
}

static bool read_line(struct reader *reader, char *line, struct error *error)
{
    if (*line == '%' || *line == '!')
        return true;
    /* A semicolon starts a comment, as in a case file, unless the first cell may be empty. */
    const bool semicolon = *line == ';';
    if (semicolon && min64(reader->columns[0], reader->columns[1]) == 1)
        return true;
    if (table_row_ends_a_quote(line))
        return error_set(error, "a cell in quotes holds a line break, or a quote is not closed");
    const struct table_row cells = table_row_split(line, reader->columns, reader->separator);
    return cells.count == 0 || ((semicolon || reader->table->count == 0) && is_header(&cells)) ||
           add_row(reader, &cells, error);
}

bool year_table_load(const struct context *context, struct year_table *table,
                     const struct table_setting *setting, struct error *error)
{
    *table = (struct year_table){0};
    char *text = lines_load_any(context, setting->path, "table", LONGEST_TABLE, error);
    if (!text)
        return false;
    const bool chosen = setting->columns[0] > 0;
    struct reader reader = {
        .table = table,
        .setting = setting,
        .columns = {chosen ? setting->columns[0] : 1, chosen ? setting->columns[1] : 2},
        .chosen = chosen};
    struct lines lines = {.rest = text};
    bool ok = true;
    while (ok && *lines.rest) {
        char *line = lines_take(&lines, error);
        ok = line && read_line(&reader, line, error);
    }
    free(text);
    if (!ok)
        return error_prefix(error, "%s:%d: ", setting->path, lines.number);
    return table->count >= 2 ||
           error_set(error,
                     "%s: a table needs at least two rows of year and %s, and this has %" PRId64,
                     setting->path, setting->quantity, table->count);
}

void year_table_free(struct year_table *table)
{
    free(table->rows);
    *table = (struct year_table){0};
}

/* The first row after that year; the count if there is none. */
int64_t year_table_row_after(const struct year_table *table, double year)
{
    int64_t before = -1;
    int64_t after = table->count;
    while (after - before > 1) {
        const int64_t middle = before + (after - before) / 2;
        if (table->rows[middle].year <= year)
            before = middle;
        else
            after = middle;
    }
    return after;
}

double year_table_at(const struct year_table *table, double year)
{
    const int64_t next = year_table_row_after(table, year);
    if (next == 0 || next == table->count)
        return table->rows[next ? next - 1 : 0].value;
    const struct year_row *after = table->rows + next;
    const struct year_row *before = after - 1;
    return before->value +
           (after->value - before->value) * ((year - before->year) / (after->year - before->year));
}

uint64_t year_table_fingerprint(const struct year_table *table)
{
    uint64_t sum = 0;
    for (int64_t k = 0; k < table->count; k++)
        sum = hash_cell(hash_cell(sum, table->rows[k].year), table->rows[k].value);
    return sum;
}

double year_table_spacing(const struct year_table *table, double from, double to)
{
    const struct year_row *rows = table->rows;
    double least = INFINITY;
    for (int64_t k = 1; k < table->count; k++)
        if (rows[k].year > from && rows[k - 1].year < to && rows[k].value != rows[k - 1].value)
            least = fmin(least, rows[k].year - rows[k - 1].year);
    return least;
}

bool year_table_covers(const struct year_table *table, double from, double to, struct error *error)
{
    const double first = table->rows[0].year;
    const double last = table->rows[table->count - 1].year;
    return (from >= first - TABLE_YEAR_ROUNDING && to <= last + TABLE_YEAR_ROUNDING) ||
           years_refuse(first, last, from, to, "extend the table", error);
}

bool years_refuse(double first, double last, double from, double to, const char *remedy,
                  struct error *error)
{
    return error_set(
        error, "covers the years %.9g to %.9g, and the run needs %.9g to %.9g; change %s, or %s",
        first, last, from, to,
        from >= first - TABLE_YEAR_ROUNDING && from < last ? "time.end or time.start_year"
                                                           : "time.start_year",
        remedy);
}
