/* A tile's discrete equation: the stencil that kernels take, and the arrays behind it. */
#ifndef HALOCLINE_PROBLEM_OPERATOR_H
#define HALOCLINE_PROBLEM_OPERATOR_H

#include "mesh/array.h"
#include "mesh/tile.h"
#include "problem/problem.h"

enum term { TERM_WEST, TERM_SOUTH, TERM_GAIN, TERM_SOURCE, TERM_DAMPING, TERMS };

enum variation { ABSENT, CONSTANT, VARIES_BY_ROW, VARIES_BY_CELL, VARIATIONS };

/* What decides an operator's kind. */
struct operator_traits {
    enum variation field[DIFFUSION_FIELDS];
    bool on_plane, masked, wall_has_value[SIDES];
    bool uneven; /* the cells of a row differ in size */
};

/* Decided from the whole grid, so that every tile does the same arithmetic. */
struct operator_kind {
    enum stencil_form form;
    bool forced, masked;
    bool can_fold;       /* it is uniform, and so are its source and damping */
    bool by_cell[TERMS]; /* else one value to a row */
    bool wall_rule[SIDES];
};

/* Owns its arrays and `in_use`. */
struct tile_operator {
    struct operator_kind kind;
    struct box extent; /* the tile with its ghost cells on all sides, in its own indices */
    struct stencil stencil;
    struct array term[TERMS], faces, wall[SIDES];
    uint8_t *in_use; /* on the host, for the tile's own cells; NULL unless masked */
};

extern const char *const stencil_form_names[];

struct operator_kind operator_kind_of(const struct operator_traits *traits);
/* The kind for plain steps, whose weights take in what they can. A recurrence adds its forcing
 * apart. */
struct operator_kind operator_kind_folded(struct operator_kind kind);

/* Lays out the arrays, but allocates nothing. */
struct tile_operator operator_plan(struct operator_kind kind, const struct tile *tile,
                                   int64_t depth);
double operator_bytes(const struct tile_operator *op);

/* Allocates zeroed arrays, and points the stencil at them. */
void operator_allocate(struct tile_operator *op, struct device *device, struct stream *stream,
                       enum memory_kind memory);
/* Brings managed arrays back to the device after they were filled. */
void operator_prefetch(const struct tile_operator *op, struct device *device,
                       struct stream *stream);
void operator_release(struct tile_operator *op, struct device *device);

#endif
