/* What drives the energy balance from outside: sunlight and CO2. Times are in seconds from
 * 1 January of time.start_year, and a year has YEAR_SECONDS. */
#ifndef HALOCLINE_MODEL_CLIMATE_H
#define HALOCLINE_MODEL_CLIMATE_H

#include "model/model.h"

/* Collective; NULL on all ranks if the table of CO2 is refused. Borrows the settings, whose grid
 * is complete. */
struct climate *climate_open(const struct settings *settings, struct error *error);
void climate_close(struct climate *climate); /* may be NULL */

/* W/m2 at the centres of those rows of the grid; all 1 if the sun is a field. It keeps what it has
 * worked out for each row, so only one thread may call it. */
void climate_insolation(const struct climate *climate, double seconds, int64_t first_row,
                        int64_t rows, double *watts);
bool climate_sun_is_field(const struct climate *climate);

double climate_co2(const struct climate *climate, double seconds);     /* ppm */
double climate_forcing(const struct climate *climate, double seconds); /* W/m2 by which A falls */

/* Refuses a table of CO2 that does not span those times. True for a model without one. */
bool climate_covers(const struct model *model, double from_seconds, double to_seconds,
                    struct error *error);

/* NULL and 0 without a table. The settings own the path. The fingerprint is that of the years and
 * ppm, whatever the file's name and form. */
const char *climate_co2_path(const struct climate *climate);
uint64_t climate_fingerprint(const struct climate *climate);

#endif
