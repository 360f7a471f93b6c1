/* A text table of calendar years and CO2, as observatories publish and spreadsheets save it. */
#ifndef HALOCLINE_MODEL_CO2_TABLE_H
#define HALOCLINE_MODEL_CO2_TABLE_H

#include "config/settings.h"

#define LONGEST_TABLE ((size_t)16 << 20) /* bytes */

/* Owns its rows. Once loaded, there are at least two, and their years rise. */
struct co2_table {
    struct co2_row {
        double year, ppm;
    } * rows;
    int64_t count;
};

/* Collective: rank 0 reads the file, and all ranks reach the same verdict. The message names the
 * file and line. Call co2_table_free whether or not it succeeds. */
bool co2_table_load(struct co2_table *table, const struct co2_setting *setting,
                    struct error *error);
void co2_table_free(struct co2_table *table);

/* Interpolated linearly; beyond an end, the value there. */
double co2_table_at(const struct co2_table *table, double year);
uint64_t co2_table_fingerprint(const struct co2_table *table);

#endif
