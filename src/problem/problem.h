/* The equation, apart from how it was described and how it will be solved:
 *
 *     C du/dt = div(K grad u) + Q - B u   [ + (1 - albedo) sun + heat - A ]   [ - exchange (u -
 * deep) ]
 *
 * on the cells of a grid that the mask leaves in use, between walls. */
#ifndef HALOCLINE_PROBLEM_PROBLEM_H
#define HALOCLINE_PROBLEM_PROBLEM_H

#include "device/device.h"
#include "problem/changing.h"

#include <float.h>

enum field {
    FIELD_INITIAL, /* a cell where it is missing is left out */
    FIELD_DIFFUSIVITY,
    FIELD_CAPACITY,
    FIELD_SOURCE,
    FIELD_DAMPING,
    FIELD_MASK,
    DIFFUSION_FIELDS,
    FIELD_EMISSION = DIFFUSION_FIELDS, /* A; this and the rest only with radiation */
    FIELD_ALBEDO,
    FIELD_SUN,           /* may be left out */
    FIELD_DIFFUSIVITY_X, /* each of these two may be given, in place of FIELD_DIFFUSIVITY */
    FIELD_DIFFUSIVITY_Y,
    FIELD_DEEP_CAPACITY, /* these three only with a deep layer */
    FIELD_DEEP_EXCHANGE,
    FIELD_DEEP_INITIAL, /* may be left out, for the state */
    FIELDS
};

/* The fields, then the value on each wall. */
#define SOURCES (FIELDS + SIDES)

/* BOUNDARY_DEFAULT stands for one that is yet to be chosen. */
enum boundary_kind {
    BOUNDARY_DEFAULT,
    BOUNDARY_PERIODIC,
    BOUNDARY_INSULATED,
    BOUNDARY_FIXED,
    BOUNDARY_FLUX,
    BOUNDARY_FOLD
};

/* How K at a face follows from its two cells. */
enum face_mean { FACE_HARMONIC, FACE_ARITHMETIC };

/* The part of the forcing that changes in time. */
struct radiation {
    /* Gives `sun` for those rows, and returns `heat`: means in W/m2 over the span that begins at
     * `seconds`, which may be 0. With FIELD_SUN, `sun` is a factor for that field. */
    double (*mean)(const void *closure, double seconds, double span, struct box rows, double *sun);
    const void *closure;
    struct albedo_switch below;
};

/* Owns its sources, and borrows the rest. */
struct problem {
    const struct context *context;
    const struct grid *grid;
    double length_unit; /* in metres, of the lengths in K and in a wall's flux */

    struct source *source[SOURCES]; /* NULL for a field that it lacks, and for a bare wall */
    enum boundary_kind wall[SIDES];
    enum face_mean face_mean;
    double first_year;          /* the model's, at step 0, with its fraction; for messages */
    struct radiation radiation; /* `mean` is NULL without it */
};

static inline bool problem_radiates(const struct problem *problem)
{
    return problem->radiation.mean != NULL;
}

static inline bool problem_has_deep_layer(const struct problem *problem)
{
    return problem->source[FIELD_DEEP_CAPACITY] != NULL;
}

/* The field that is K across the faces on that side. */
static inline enum field problem_diffusivity(const struct problem *problem, enum side side)
{
    const enum field own = side <= EAST ? FIELD_DIFFUSIVITY_X : FIELD_DIFFUSIVITY_Y;
    return problem->source[own] ? own : FIELD_DIFFUSIVITY;
}

/* These take any index of a source, also one that the problem lacks. */
static inline bool problem_source_changes(const struct problem *problem, int index)
{
    return problem->source[index] && problem->source[index]->changing;
}

static inline bool problem_source_follows_state(const struct problem *problem, int index)
{
    return problem_source_changes(problem, index) &&
           problem->source[index]->changing->follows_state;
}

static inline bool problem_source_follows_time(const struct problem *problem, int index)
{
    return problem_source_changes(problem, index) && problem->source[index]->changing->follows_time;
}

static inline bool problem_diffusivity_changes(const struct problem *problem)
{
    return problem_source_changes(problem, problem_diffusivity(problem, WEST)) ||
           problem_source_changes(problem, problem_diffusivity(problem, SOUTH));
}

static inline bool problem_follows_state(const struct problem *problem)
{
    bool follows = false;
    for (int s = 0; s < SOURCES; s++)
        follows |= problem_source_follows_state(problem, s);
    return follows;
}

/* Whether the equation has to be updated as the run goes on. */
static inline bool problem_changes(const struct problem *problem)
{
    bool changes = problem_has_deep_layer(problem);
    for (int s = 0; s < SOURCES; s++)
        changes |= problem_source_changes(problem, s);
    return changes;
}

/* Valid values. An end that is infinite is not among them. */
struct valid_range {
    double least, most;
    const char *otherwise; /* what any other value is */
};

static inline struct valid_range source_range(int index)
{
    switch (index) {
    case FIELD_CAPACITY:
    case FIELD_DEEP_CAPACITY:
        return (struct valid_range){DBL_TRUE_MIN, INFINITY, "zero or negative"};
    case FIELD_ALBEDO:
        return (struct valid_range){0.0, 1.0, "outside 0 to 1"};
    case FIELD_DIFFUSIVITY:
    case FIELD_DIFFUSIVITY_X:
    case FIELD_DIFFUSIVITY_Y:
    case FIELD_DAMPING:
    case FIELD_SUN:
    case FIELD_DEEP_EXCHANGE:
        return (struct valid_range){0.0, INFINITY, "negative"};
    default:
        return (struct valid_range){-INFINITY, INFINITY, ""};
    }
}

static inline void problem_free(struct problem *problem)
{
    for (int s = 0; s < SOURCES; s++) {
        source_free(problem->source[s]);
        problem->source[s] = NULL;
    }
}

#endif
