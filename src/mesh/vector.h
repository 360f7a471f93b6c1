/* Points and directions in space, in which neither a pole nor the date line is special. */
#ifndef HALOCLINE_MESH_VECTOR_H
#define HALOCLINE_MESH_VECTOR_H

#include <math.h>
#include <stdbool.h>

#define EARTH_RADIUS 6371e3 /* m */

#define DEGREE (M_PI / 180.0)

struct vector {
    double x, y, z;
};

#define NO_VECTOR ((struct vector){NAN, NAN, NAN})

static inline bool vector_exists(struct vector a)
{
    return !isnan(a.x);
}

/* On the unit sphere from degrees, or else on the plane z = 0. */
static inline struct vector vector_at(bool on_sphere, double x, double y)
{
    if (!on_sphere)
        return (struct vector){x, y, 0.0};
    const double circle = cos(DEGREE * y);
    return (struct vector){circle * cos(DEGREE * x), circle * sin(DEGREE * x), sin(DEGREE * y)};
}

static inline struct vector vector_sum(struct vector a, struct vector b)
{
    return (struct vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct vector vector_less(struct vector a, struct vector b)
{
    return (struct vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct vector vector_times(double factor, struct vector a)
{
    return (struct vector){factor * a.x, factor * a.y, factor * a.z};
}

static inline double vector_dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vector vector_cross(struct vector a, struct vector b)
{
    return (struct vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vector_length(struct vector a)
{
    return sqrt(vector_dot(a, a));
}

/* In a straight line. */
static inline double vector_distance(struct vector a, struct vector b)
{
    return vector_length(vector_less(a, b));
}

/* One step further on the line from `before` to `last`. */
static inline struct vector vector_beyond(struct vector before, struct vector last)
{
    return vector_less(vector_times(2.0, last), before);
}

#endif
