#include "model/climate.h"

#include "model/co2_table.h"
#include "model/insolation.h"

#include <math.h>
#include <stdlib.h>

#define FORCING_PER_E_FOLD 5.35 /* W/m2 */
/* Years. Tables give them to four decimals. */
#define YEAR_ROUNDING 1e-4

/* The rows that have been asked for, and those between them: on each rank, its own band. */
struct known_rows {
    int64_t first, end;
    struct known_row {
        struct latitude latitude;
        double annual; /* only with SUN_ANNUAL */
    } * each;
};

struct climate {
    const struct settings *settings;
    struct co2_table table; /* empty if CO2 is constant */
    struct known_rows *known;
};

struct climate *climate_open(const struct settings *settings, struct error *error)
{
    struct climate *climate = allocate(1, sizeof *climate);
    climate->settings = settings;
    climate->known = allocate(1, sizeof *climate->known);
    if (!settings->co2.path || co2_table_load(&climate->table, &settings->co2, error))
        return climate;
    settings_blame(settings, "radiation.co2", error);
    climate_close(climate);
    return NULL;
}

void climate_close(struct climate *climate)
{
    if (!climate)
        return;
    co2_table_free(&climate->table);
    free(climate->known->each);
    free(climate->known);
    free(climate);
}

static struct known_row work_out_row(const struct settings *settings, int64_t row)
{
    const struct latitude latitude = latitude_of(grid_centre(&settings->grid, AXIS_Y, row));
    return (struct known_row){latitude, settings->sun == SUN_ANNUAL
                                            ? insolation_annual(&settings->orbit, latitude)
                                            : 0.0};
}

/* Valid until the next call. */
static const struct known_row *know_rows(const struct climate *climate, int64_t first, int64_t end)
{
    struct known_rows *known = climate->known;
    const struct known_rows old = *known;
    if (!old.each || first < old.first || end > old.end) {
        known->first = old.each ? min64(first, old.first) : first;
        known->end = old.each ? max64(end, old.end) : end;
        known->each = allocate((size_t)(known->end - known->first), sizeof *known->each);
        for (int64_t j = known->first; j < known->end; j++)
            known->each[j - known->first] = old.each && j >= old.first && j < old.end
                                                ? old.each[j - old.first]
                                                : work_out_row(climate->settings, j);
        free(old.each);
    }
    return known->each + (first - known->first);
}

void climate_insolation(const struct climate *climate, double seconds, int64_t first_row,
                        int64_t rows, double *watts)
{
    const struct settings *settings = climate->settings;
    if (settings->sun == SUN_FIELD) {
        for (int64_t k = 0; k < rows; k++)
            watts[k] = 1.0;
        return;
    }
    const struct known_row *known = know_rows(climate, first_row, first_row + rows);
    if (settings->sun == SUN_ANNUAL) {
        for (int64_t k = 0; k < rows; k++)
            watts[k] = known[k].annual;
        return;
    }
    const struct sun_position sun =
        sun_at(&settings->orbit, solar_longitude(&settings->orbit, seconds));
    for (int64_t k = 0; k < rows; k++)
        watts[k] = insolation_daily(sun, known[k].latitude);
}

bool climate_sun_is_field(const struct climate *climate)
{
    return climate->settings->sun == SUN_FIELD;
}

static double year_at(const struct climate *climate, double seconds)
{
    return (double)climate->settings->start_year + seconds / YEAR_SECONDS;
}

double climate_co2(const struct climate *climate, double seconds)
{
    return climate->table.count ? co2_table_at(&climate->table, year_at(climate, seconds))
                                : climate->settings->co2.ppm;
}

double climate_forcing(const struct climate *climate, double seconds)
{
    /* The quotient of two far-apart values could overflow. */
    return FORCING_PER_E_FOLD *
           (log(climate_co2(climate, seconds)) - log(climate->settings->co2_reference));
}

bool climate_covers(const struct model *model, double from_seconds, double to_seconds,
                    struct error *error)
{
    const struct climate *climate = model->climate;
    if (!climate || !climate->table.count)
        return true;
    const double first = climate->table.rows[0].year;
    const double last = climate->table.rows[climate->table.count - 1].year;
    const double from = year_at(climate, from_seconds);
    const double to = year_at(climate, to_seconds);
    const bool starts = from >= first - YEAR_ROUNDING;
    if (starts && to <= last + YEAR_ROUNDING)
        return true;
    error_write(error,
                "%s covers the years %.9g to %.9g, and the run needs %.9g to %.9g; change %s, or "
                "extend the table",
                climate_co2_path(climate), first, last, from, to,
                starts && from < last ? "time.end or time.start_year" : "time.start_year");
    return settings_blame(model->settings, "radiation.co2", error);
}

const char *climate_co2_path(const struct climate *climate)
{
    return climate->settings->co2.path;
}

uint64_t climate_fingerprint(const struct climate *climate)
{
    return co2_table_fingerprint(&climate->table);
}
