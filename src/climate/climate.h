/* What drives the energy balance from outside: sunlight and CO2. Times are in seconds from
 * 1 January of the start year, and a year has YEAR_SECONDS. A mean is over the `span` that
 * begins at `seconds`; with a span of 0 it is the value at that instant. */
#ifndef HALOCLINE_CLIMATE_CLIMATE_H
#define HALOCLINE_CLIMATE_CLIMATE_H

#include "climate/insolation.h"
#include "parse/year_table.h"

#define MOST_PPM 1e6

struct co2_setting {
    double ppm;         /* without a table */
    char *path;         /* of a table, usable from the working directory; else NULL */
    int64_t columns[2]; /* as in struct table_setting */
};

static inline struct table_setting co2_table_setting(const struct co2_setting *co2)
{
    return (struct table_setting){co2->path, {co2->columns[0], co2->columns[1]}, "ppm", MOST_PPM};
}

enum sun { SUN_SEASONAL, SUN_ANNUAL, SUN_FIELD };

struct climate_setup {
    int sun; /* enum sun */
    struct orbit orbit;
    struct co2_setting co2;
    double co2_reference; /* ppm */
};

/* Collective; NULL on all ranks if the table of CO2 is refused. Borrows the setup and the grid. */
struct climate *climate_open(const struct context *context, const struct climate_setup *setup,
                             const struct grid *grid, int64_t start_year, struct error *error);
void climate_close(struct climate *climate); /* may be NULL */

/* The mean W/m2 at the centres of those rows of the grid; all 1 if the sun is a field. It keeps
 * what it has worked out for each row, so only one thread may call it. */
void climate_insolation(const struct climate *climate, double seconds, double span,
                        int64_t first_row, int64_t rows, double *watts);
bool climate_sun_is_field(const struct climate *climate);

double climate_mean_co2(const struct climate *climate, double seconds, double span); /* ppm */
/* W/m2 by which A falls. */
double climate_mean_forcing(const struct climate *climate, double seconds, double span);

static inline double climate_co2(const struct climate *climate, double seconds)
{
    return climate_mean_co2(climate, seconds, 0.0);
}

static inline double climate_forcing(const struct climate *climate, double seconds)
{
    return climate_mean_forcing(climate, seconds, 0.0);
}

/* Whether CO2 changes between those times. The sun repeats each year, so it does not count. */
bool climate_changes(const struct climate *climate, double from_seconds, double to_seconds);

/* Refuses a table of CO2 that does not span those times. True without one. */
bool climate_covers(const struct climate *climate, double from_seconds, double to_seconds,
                    struct error *error);

/* NULL and 0 without a table. The setup owns the path. The fingerprint is that of the years and
 * ppm, whatever the file's name and form. */
const char *climate_co2_path(const struct climate *climate);
uint64_t climate_fingerprint(const struct climate *climate);

#endif
