/* A table of CO2, with its two columns and with columns picked from more. */
#include "climate/climate.h"
#include "tests/unit/alone.h"

#include "fuzz.h"

static void check_table(const struct year_table *table)
{
    require(table->count >= 2);
    for (int64_t k = 1; k < table->count; k++) {
        const struct year_row *row = &table->rows[k];
        require(row[-1].year < row->year && year_table_at(table, row->year) == row->value);
        const double between = year_table_at(table, 0.5 * row[-1].year + 0.5 * row->year);
        require(between > 0.0 && between <= MOST_PPM);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const int64_t columns[][2] = {{0, 0}, {3, 4}, {2, 1}};
    struct label path = file_of(bytes, size);
    for (int k = 0; k < COUNT_OF(columns); k++) {
        const struct table_setting setting = {
            path.chars, {columns[k][0], columns[k][1]}, "ppm", MOST_PPM};
        struct year_table table;
        struct error error = {0};
        if (accepted(year_table_load(alone(), &table, &setting, &error), &error))
            check_table(&table);
        year_table_free(&table);
    }
    return 0;
}
