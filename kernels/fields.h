/* The arguments of the kernels that evaluate changing fields, and build the equation from them.
 * Indices and pointers are as in calls.h. A coefficient without an origin is 0. */
#ifndef HALOCLINE_KERNELS_FIELDS_H
#define HALOCLINE_KERNELS_FIELDS_H

#include "core/operations.h"
#include "kernels/calls.h"

/* As a coefficient, but written. */
struct target {
    double *origin;
    int64_t pitch, step;
};

struct cell_metric {
    double area;
    double ratio[SIDES], length[SIDES]; /* of the faces, in the problem's unit of length */
};

enum wall_kind { WALL_NONE, WALL_FIXED, WALL_FLUX };

/* A flux wall brings in `value` less `loss` times the state of the cell beside it. */
struct live_wall {
    enum wall_kind kind;
    struct coefficient value, loss;
};

/* A term that follows the state. Once it is linearised, `more` is added to the damping; for the
 * damping itself, to the source. Else `more` is what would have been added to the damping. */
struct live_term {
    struct coefficient value, more;
};

/* The fields of a tile, and of its ghost cells that lie in the grid. */
struct equation {
    int64_t nx, ny, pitch; /* the pitch is that of `in_use`, `start`, `trend` and `deep` */
    struct box inside;
    const uint8_t *in_use;            /* NULL if all are */
    const struct cell_metric *metric; /* by row; or if it has a pitch, by cell */
    int64_t metric_pitch;
    double length_unit;
    bool arithmetic_mean, linearised;
    bool symmetric; /* a face's mean must not depend on the order of its cells */

    struct coefficient diffusivity[2], capacity, albedo, sun, deep_capacity, exchange;
    struct live_term source, damping, emission;
    struct live_wall wall[SIDES];

    /* Fields are held for `span` seconds, at the state start + ahead x trend. */
    double *start, *trend, *deep; /* each may be NULL */
    double span, ahead;
};

/* A map, or a place between two. */
struct program_input {
    struct coefficient first;
    const double *second; /* laid out alike; NULL for a map that does not change */
    double share;
};

/* How a field enters the equation, which decides how it is linearised. */
enum field_role { ROLE_PLAIN, ROLE_SOURCE, ROLE_DAMPING, ROLE_EMISSION, ROLE_WALL };

struct evaluation {
    const struct instruction *program;
    int length;
    bool follows_state;
    enum field_role role;
    enum side side;  /* of a wall */
    bool keeps_loss; /* of a wall, as it was */
    /* Nothing is stored. It finds by about how much the targets' line has moved `state` amiss in
     * the span, and the state's size. */
    bool finds_miss;
    double least, most; /* values beyond are stored as these */
    double flawed;      /* is stored for one that is missing or not finite */
    struct program_input inputs[MOST_INPUTS];
    double numbers[MOST_NUMBERS];
};

static inline bool wants_slope(const struct evaluation *e)
{
    return e->follows_state && e->role != ROLE_PLAIN && !e->finds_miss;
}

/* The findings of FIELDS_EVALUATE. A smaller one is by how much a value is out of its range. */
#define FOUND_MISSING 0x1p1003
#define FOUND_NOT_FINITE 0x1p1002
#define FOUND_NO_FACE_VALUE 0x1p1001
#define FOUND_FAR_OUT 0x1p1000

/* A cell is dry if its K is at most this share of its neighbours'. */
#define DRY_SHARE 1e-6

/* The largest of two things over the tile's own cells in use in a row, or -INFINITY. */
struct finding {
    double worst, size;
    int64_t column; /* the first with the worst */
};

/* The targets in their order, each of which may be left out; and in brackets the findings. */
enum field_job {
    FIELDS_EVALUATE,     /* the value, and `more` or a wall's loss [its flaw, |the value|] */
    FIELDS_CONDUCTANCES, /* `factor` times those of the west and south faces */
    FIELDS_TILE_FORCING, /* a stencil's source and damping, for a step of `factor` */
    FIELDS_WALL_RULES,   /* the slope and offset of a stencil's wall, times `factor` */
    /* A band's sink, source, albedo, sun, radiative sink and radiative source [the sink's change,
     * as 1]
     */
    FIELDS_BAND_FORCING,
    /* As FIELDS_CONDUCTANCES, without the factor [1 / the longest stable explicit step; if it
     * `finds_fronts`, the rate at which a dry cell fills] */
    FIELDS_RATE,
    FIELDS_END_SPAN, /* the state, which it couples to the deep layer; the trend is `factor` times
                        its change */
    FIELDS_EXTREMES, /* [`state`, its negative] */
    /* These give `factor` times their value, and add that if it `accumulates`. */
    FIELDS_DEEP, /* after `elapsed` seconds of the span */
    FIELDS_FLUX_X,
    FIELDS_FLUX_Y,
    FIELD_JOBS
};

#define FIELD_TARGETS 6

struct field_call {
    enum field_job job;
    struct box box; /* within the equation's `inside` */
    bool by_row;    /* the box has one column, which stands for all */
    struct equation equation;
    struct coefficient state; /* if given, it is taken in place of the one that is held */
    struct target target[FIELD_TARGETS];
    struct finding *findings; /* by the tile's own rows; may be NULL */

    double factor, elapsed;
    bool accumulates, finds_fronts;
    enum side side;   /* FIELDS_WALL_RULES */
    bool for_uniform; /* likewise: the rule gives the outside neighbour's value */
    struct evaluation evaluation;
};

#endif
