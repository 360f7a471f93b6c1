/* Smooths variables of a file, or fills their gaps, map by map, into a new file or an array. */
#ifndef HALOCLINE_SMOOTH_SMOOTH_H
#define HALOCLINE_SMOOTH_SMOOTH_H

#include "halo/mode.h"
#include "input/input_file.h"
#include "smooth/shapes.h"

/* In metres. The longest is 25 times round the Earth. */
#define SHORTEST_LENGTH 1e-3
#define LONGEST_LENGTH 1e9

/* The maps that may go with the variables. */
enum map_use { MAP_OF_LENGTHS, MAP_AS_MASK, MAP_USES };

/* Owns nothing. */
struct smooth_request {
    struct input_source in;
    struct device *device;
    enum device_kind wanted; /* what it was opened as */
    bool fills;              /* gaps, and does not smooth */

    /* Each option's name, without dashes, and its value as typed; and then NULL. */
    const char *const *options;
    /* From smooth_read_options. */
    const struct shape *shape;
    const char *width_option;     /* "scale" or "sigma" */
    double length;                /* that option's, in metres; 0 if it names a map */
    const char *maps[MAP_USES];   /* each as FILE:VARIABLE, or NULL */
    const struct halo_mode *mode; /* NULL for the device's default */

    const char *out_path; /* or NULL, and then every rank gets the whole variables in `values` */
    bool overwrite;
    double *values;
    size_t value_count;

    /* Called on every rank, at the start and after each map. True asks for a stop. */
    bool (*show)(void *user, int64_t done, int64_t maps);
    void *user;
};

static inline const char *smooth_verb(const struct smooth_request *request)
{
    return request->fills ? "fill" : "smooth";
}

static inline const char *smooth_map_option(const struct smooth_request *request, enum map_use use)
{
    return use == MAP_AS_MASK ? "mask" : request->width_option;
}

bool smooth_read_options(struct smooth_request *request, struct error *error);
/* From a length of the request's kind. */
double smooth_sigma(const struct smooth_request *request, double length);
/* The command that would do the same. The caller frees it. */
char *smooth_command(const struct smooth_request *request);

/* Collective. Unless it finishes, the error has the cause, and no file was written. */
enum exit_code smooth_perform(const struct smooth_request *request, struct error *error);

#endif
