/* Sunlight at the top of the atmosphere, as a mean over the day or the year, in W/m2. */
#ifndef HALOCLINE_MODEL_INSOLATION_H
#define HALOCLINE_MODEL_INSOLATION_H

#include "config/settings.h"

/* The sine and cosine of a latitude. */
struct latitude {
    double sine, cosine;
};

struct sun_position {
    struct latitude declination;
    double irradiance; /* W/m2 at the planet's distance */
};

struct latitude latitude_of(double degrees);

/* In radians from the March equinox, by Kepler's equation. `seconds` count from any 1 January. */
double solar_longitude(const struct orbit *orbit, double seconds);
struct sun_position sun_at(const struct orbit *orbit, double longitude);

double insolation_daily(struct sun_position sun, struct latitude latitude);
/* An integral, accurate to rounding, that costs some hundred daily means. */
double insolation_annual(const struct orbit *orbit, struct latitude latitude);

#endif
