#include "model/co2_table.h"

#include "base/hash.h"
#include "config/lines.h"
#include "config/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define BLANKS " \t"

/* One line, cut up in place. */
struct cells {
    char separator;                 /* a space for any run of blanks */
    int64_t count;                  /* up to the last that is not empty */
    const char *first, *year, *ppm; /* "" if there is none */
};

struct reader {
    struct co2_table *table;
    int64_t capacity;
    int64_t columns[2];
    bool chosen;
    int64_t width; /* of the first row */
};

/* In "1958,2 315,7" a blank parts two numbers, so the commas are decimal marks. */
static bool has_decimal_commas(const char *line)
{
    if (line[strspn(line, "0123456789+-.," BLANKS)] != '\0')
        return false;
    for (const char *at = line; *at; at++)
        if (isdigit((unsigned char)at[0]) && isblank((unsigned char)at[1]) &&
            isdigit((unsigned char)at[1 + strspn(at + 1, BLANKS)]))
            return true;
    return false;
}

/* The first of these characters that is not in double quotes, or the end. */
static char *find_unquoted(char *text, const char *characters)
{
    for (bool quoted = false; *text && (quoted || !strchr(characters, *text)); text++)
        quoted ^= *text == '"';
    return text;
}

static struct cells split(char *line, const int64_t columns[2])
{
    *find_unquoted(line, "#") = '\0';
    const char *separators = *find_unquoted(line, ";")                                ? ";"
                             : *find_unquoted(line, ",") && !has_decimal_commas(line) ? ","
                                                                                      : BLANKS;
    struct cells cells = {.separator = separators[0], .first = "", .year = "", .ppm = ""};
    for (int64_t column = 1; *line; column++) {
        char *cell = line + strspn(line, BLANKS);
        line = find_unquoted(cell, separators);
        if (*line)
            *line++ = '\0';
        cell = text_trim(text_unquote(text_trim(cell)));
        if (*cell)
            cells.count = column;
        if (column == 1)
            cells.first = cell;
        if (column == columns[0])
            cells.year = cell;
        if (column == columns[1])
            cells.ppm = cell;
    }
    return cells;
}

/* A first row with one bad cell is no header: it must not be passed over in silence. */
static bool is_header(const struct cells *cells)
{
    double number = 0.0;
    const size_t ppm = value_scan_number(cells->ppm, &number);
    return !value_scan_number(*cells->year ? cells->year : cells->first, &number) &&
           !(ppm && cells->ppm[ppm] == '\0');
}

static bool check_width(struct reader *reader, const struct cells *cells, struct error *error)
{
    if (!reader->chosen && cells->count > 2)
        return error_set(
            error, "there are %" PRId64 " columns; pick the year's and the ppm's, as in FILE:3,4%s",
            cells->count,
            cells->separator == ',' ? ", and mind that the decimal mark is a point" : "");
    if (!*cells->year || !*cells->ppm)
        return error_set(error, "there is no %s in column %" PRId64, *cells->year ? "ppm" : "year",
                         reader->columns[*cells->year ? 1 : 0]);
    if (!reader->width)
        reader->width = cells->count;
    /* Between blanks an empty cell leaves no trace, and would shift those after it. */
    if (cells->separator == ' ' && cells->count != reader->width)
        return error_set(error, "there are %" PRId64 " columns, and the first row has %" PRId64,
                         cells->count, reader->width);
    return true;
}

static bool add_row(struct reader *reader, const struct cells *cells, struct error *error)
{
    struct co2_table *table = reader->table;
    struct co2_row row = {0};
    if (!check_width(reader, cells, error))
        return false;
    if (!value_number(cells->year, &row.year, error))
        return error_prefix(error, "year: ");
    if (!value_number(cells->ppm, &row.ppm, error))
        return error_prefix(error, "ppm: ");
    if (row.ppm <= 0.0 || row.ppm > MOST_PPM)
        return error_set(error, "ppm must be more than 0 and at most %g, not %.80s%s", MOST_PPM,
                         cells->ppm, row.ppm <= 0.0 ? "; if that marks a gap, delete the row" : "");
    if (table->count > 0 && row.year <= table->rows[table->count - 1].year)
        return error_set(error, "the years must rise, and %.80s follows %s", cells->year,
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
    const struct cells cells = split(line, reader->columns);
    return cells.count == 0 || ((semicolon || reader->table->count == 0) && is_header(&cells)) ||
           add_row(reader, &cells, error);
}

bool co2_table_load(struct co2_table *table, const struct co2_setting *setting, struct error *error)
{
    *table = (struct co2_table){0};
    char *text = lines_load_any(setting->path, "table", LONGEST_TABLE, error);
    if (!text)
        return false;
    const bool chosen = setting->columns[0] > 0;
    struct reader reader = {
        .table = table,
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
                     "%s: a table needs at least two rows of year and ppm, and this has %" PRId64,
                     setting->path, table->count);
}

void co2_table_free(struct co2_table *table)
{
    free(table->rows);
    *table = (struct co2_table){0};
}

double co2_table_at(const struct co2_table *table, double year)
{
    const struct co2_row *before = table->rows;
    const struct co2_row *after = table->rows + table->count - 1;
    if (year <= before->year)
        return before->ppm;
    if (year >= after->year)
        return after->ppm;
    while (after - before > 1) {
        const struct co2_row *middle = before + (after - before) / 2;
        if (middle->year <= year)
            before = middle;
        else
            after = middle;
    }
    return before->ppm +
           (after->ppm - before->ppm) * ((year - before->year) / (after->year - before->year));
}

uint64_t co2_table_fingerprint(const struct co2_table *table)
{
    uint64_t sum = 0;
    for (int64_t k = 0; k < table->count; k++)
        sum = hash_cell(hash_cell(sum, table->rows[k].year), table->rows[k].ppm);
    return sum;
}
