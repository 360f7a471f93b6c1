#include "model/insolation.h"

#include <math.h>

#define RADIANS (M_PI / 180.0)
#define EQUINOX (79.0 * 86400.0) /* seconds after 1 January */

struct latitude latitude_of(double degrees)
{
    return (struct latitude){sin(RADIANS * degrees), cos(RADIANS * degrees)};
}

/* Solves E - e sin E = mean, from -pi to pi. The left side is convex from 0 to pi, so from a start
 * beyond the root Newton's method falls towards it until rounding stops it. */
static double eccentric_anomaly(double mean, double e)
{
    double anomaly = fmin(fabs(mean) + e, M_PI);
    for (int k = 0; k < 100; k++) {
        const double next =
            anomaly - (anomaly - e * sin(anomaly) - fabs(mean)) / (1.0 - e * cos(anomaly));
        if (!(next < anomaly))
            break;
        anomaly = next;
    }
    return copysign(anomaly, mean);
}

double solar_longitude(const struct orbit *orbit, double seconds)
{
    const double e = orbit->eccentricity;
    const double minor = sqrt(1.0 - e * e);
    const double perihelion = RADIANS * orbit->perihelion;
    const double at_equinox = atan2(-minor * sin(perihelion), e + cos(perihelion));
    const double years = (fmod(seconds, YEAR_SECONDS) - EQUINOX) / YEAR_SECONDS;
    const double mean = at_equinox - e * sin(at_equinox) + 2.0 * M_PI * years;
    const double anomaly = eccentric_anomaly(remainder(mean, 2.0 * M_PI), e);
    return perihelion + atan2(minor * sin(anomaly), cos(anomaly) - e);
}

static struct latitude with_sine(double sine)
{
    return (struct latitude){sine, sqrt((1.0 - sine) * (1.0 + sine))};
}

struct sun_position sun_at(const struct orbit *orbit, double longitude)
{
    const double e = orbit->eccentricity;
    const double nearness =
        (1.0 + e * cos(longitude - RADIANS * orbit->perihelion)) / (1.0 - e * e);
    return (struct sun_position){with_sine(sin(RADIANS * orbit->obliquity) * sin(longitude)),
                                 orbit->solar_constant * nearness * nearness};
}

/* The day's mean of the sine of the sun's height, where that is positive. The sine is
 * level + swing x cos(hour angle); unlike tangents, these two are finite at the poles. */
static double daylight(struct latitude declination, struct latitude latitude)
{
    const double level = latitude.sine * declination.sine;
    const double swing = latitude.cosine * declination.cosine;
    if (fabs(level) >= swing)
        return level > 0.0 ? level : 0.0; /* polar day or night */
    const double mean =
        (acos(-level / swing) * level + sqrt((swing - level) * (swing + level))) / M_PI;
    return mean > 0.0 ? mean : 0.0;
}

double insolation_daily(struct sun_position sun, struct latitude latitude)
{
    return sun.irradiance * daylight(sun.declination, latitude);
}

/* The planet lingers where the sun is weak by just as much as it is weak, so the mean over time is
 * one over the solar longitude. Each longitude from 0 to 90 degrees stands for four. Up to `polar`,
 * where polar day and night begin with a kink, the tanh-sinh rule integrates; the rest is exact. */
double insolation_annual(const struct orbit *orbit, struct latitude latitude)
{
    const double spacing = 1.0 / 16.0;
    const int last = 52; /* the weights beyond are below rounding */
    const double tilt = sin(RADIANS * orbit->obliquity);
    const double polar = latitude.cosine < tilt ? asin(latitude.cosine / tilt) : M_PI_2;
    double integral = fabs(latitude.sine) * tilt * cos(polar);
    for (int k = -last; k <= last; k++) {
        const double stretched = M_PI_2 * sinh(k * spacing);
        const double weight = spacing * M_PI_4 * cosh(k * spacing) / pow(cosh(stretched), 2.0);
        const double sine = tilt * sin(0.5 * polar * (1.0 + tanh(stretched)));
        integral += polar * weight *
                    (daylight(with_sine(sine), latitude) + daylight(with_sine(-sine), latitude));
    }
    const double e = orbit->eccentricity;
    return orbit->solar_constant / sqrt(1.0 - e * e) * integral / M_PI;
}
