#include "climate/climate.h"

#include <math.h>
#include <stdlib.h>

#define FORCING_PER_E_FOLD 5.35 /* W/m2 */

/* The rows that have been asked for, and those between them: on each rank, its own band. */
struct known_rows {
    int64_t first, end;
    struct known_row {
        struct latitude latitude;
        double annual; /* NaN until it is needed */
    } * each;
};

struct climate {
    const struct climate_setup *setup;
    const struct grid *grid;
    int64_t start_year;
    struct year_table table; /* empty if CO2 is constant */
    struct known_rows *known;
};

struct climate *climate_open(const struct context *context, const struct climate_setup *setup,
                             const struct grid *grid, int64_t start_year, struct error *error)
{
    struct climate *climate = allocate(1, sizeof *climate);
    *climate = (struct climate){.setup = setup, .grid = grid, .start_year = start_year};
    climate->known = allocate(1, sizeof *climate->known);
    const struct table_setting table = co2_table_setting(&setup->co2);
    if (!table.path || year_table_load(context, &climate->table, &table, error))
        return climate;
    climate_close(climate);
    return NULL;
}

void climate_close(struct climate *climate)
{
    if (!climate)
        return;
    year_table_free(&climate->table);
    free(climate->known->each);
    free(climate->known);
    free(climate);
}

static struct known_row work_out_row(const struct grid *grid, int64_t row)
{
    return (struct known_row){latitude_of(grid_centre(grid, AXIS_Y, row)), NAN};
}

/* Valid until the next call. */
static struct known_row *know_rows(const struct climate *climate, int64_t first, int64_t end)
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
                                                : work_out_row(climate->grid, j);
        free(old.each);
    }
    return known->each + (first - known->first);
}

void climate_insolation(const struct climate *climate, double seconds, double span,
                        int64_t first_row, int64_t rows, double *watts)
{
    const struct climate_setup *setup = climate->setup;
    if (setup->sun == SUN_FIELD) {
        for (int64_t k = 0; k < rows; k++)
            watts[k] = 1.0;
        return;
    }
    struct known_row *known = know_rows(climate, first_row, first_row + rows);
    struct sun_path path = {.whole_years = 1.0};
    if (setup->sun == SUN_SEASONAL)
        sun_path_over(&path, &setup->orbit, seconds, span);
    for (int64_t k = 0; k < rows; k++) {
        watts[k] = insolation_along(&path, known[k].latitude);
        if (path.whole_years == 0.0)
            continue;
        if (isnan(known[k].annual))
            known[k].annual = insolation_annual(&setup->orbit, known[k].latitude);
        watts[k] += path.whole_years * known[k].annual;
    }
}

bool climate_sun_is_field(const struct climate *climate)
{
    return climate->setup->sun == SUN_FIELD;
}

static double year_at(const struct climate *climate, double seconds)
{
    return (double)climate->start_year + seconds / YEAR_SECONDS;
}

struct co2_mean {
    double ppm, log_ppm; /* the mean of the logarithm, not the logarithm of the mean */
};

/* The mean for a concentration that goes linearly from one value to the other. */
static double mean_logarithm(double one, double other)
{
    const double high = fmax(one, other);
    const double low = fmin(one, other) / high;
    return log(high) + (low == 1.0 ? 0.0 : low > 0.0 ? low * log(low) / (low - 1.0) - 1.0 : -1.0);
}

/* Of the interpolated curve between two years, which may be equal. */
static struct co2_mean co2_table_mean(const struct year_table *table, double from, double to)
{
    struct year_row last = {from, year_table_at(table, from)};
    if (!(to > from))
        return (struct co2_mean){last.value, log(last.value)};
    struct co2_mean mean = {0.0, 0.0};
    for (int64_t k = year_table_row_after(table, from); last.year < to; k++) {
        const struct year_row next = k < table->count && table->rows[k].year < to
                                         ? table->rows[k]
                                         : (struct year_row){to, year_table_at(table, to)};
        const double share = (next.year - last.year) / (to - from);
        mean.ppm += share * 0.5 * (last.value + next.value);
        mean.log_ppm += share * mean_logarithm(last.value, next.value);
        last = next;
    }
    return mean;
}

static struct co2_mean co2_over(const struct climate *climate, double seconds, double span)
{
    if (!climate->table.count)
        return (struct co2_mean){climate->setup->co2.ppm, log(climate->setup->co2.ppm)};
    return co2_table_mean(&climate->table, year_at(climate, seconds),
                          year_at(climate, seconds + span));
}

double climate_mean_co2(const struct climate *climate, double seconds, double span)
{
    return co2_over(climate, seconds, span).ppm;
}

double climate_mean_forcing(const struct climate *climate, double seconds, double span)
{
    /* The quotient of two far-apart values could overflow. */
    return FORCING_PER_E_FOLD *
           (co2_over(climate, seconds, span).log_ppm - log(climate->setup->co2_reference));
}

bool climate_changes(const struct climate *climate, double from_seconds, double to_seconds)
{
    return isfinite(year_table_spacing(&climate->table,
                                       year_at(climate, from_seconds) + TABLE_YEAR_ROUNDING,
                                       year_at(climate, to_seconds) - TABLE_YEAR_ROUNDING));
}

bool climate_covers(const struct climate *climate, double from_seconds, double to_seconds,
                    struct error *error)
{
    return !climate->table.count ||
           year_table_covers(&climate->table, year_at(climate, from_seconds),
                             year_at(climate, to_seconds), error) ||
           error_prefix(error, "%s ", climate_co2_path(climate));
}

const char *climate_co2_path(const struct climate *climate)
{
    return climate->setup->co2.path;
}

uint64_t climate_fingerprint(const struct climate *climate)
{
    return year_table_fingerprint(&climate->table);
}
