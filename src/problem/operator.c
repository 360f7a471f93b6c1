#include "problem/operator.h"

#include <stdlib.h>

const char *const stencil_form_names[] = {"uniform", "rows", "cells"};

#define ARRAYS (TERMS + 1 + SIDES)

/* As strchr does, hands back a pointer that is only as writable as its argument was. */
static struct array *array_number(const struct tile_operator *op, int k)
{
    return (struct array *)(k < TERMS    ? &op->term[k]
                            : k == TERMS ? &op->faces
                                         : &op->wall[k - TERMS - 1]);
}

struct operator_kind operator_kind_of(const struct operator_traits *traits)
{
    const enum variation k = traits->uneven ? VARIES_BY_CELL : traits->field[FIELD_DIFFUSIVITY];
    const enum variation c = traits->field[FIELD_CAPACITY];
    const enum variation q = traits->field[FIELD_SOURCE];
    const enum variation b = traits->field[FIELD_DAMPING];
    struct operator_kind kind = {
        .form = STENCIL_ROWS, .forced = q != ABSENT || b != ABSENT, .masked = traits->masked};
    if (k == VARIES_BY_CELL || c == VARIES_BY_CELL)
        kind.form = STENCIL_CELLS;
    else if (traits->on_plane && !kind.masked && k == CONSTANT && c == CONSTANT)
        kind.form = STENCIL_UNIFORM;
    kind.can_fold = kind.form == STENCIL_UNIFORM && q <= CONSTANT && b <= CONSTANT;

    kind.by_cell[TERM_WEST] = kind.by_cell[TERM_SOUTH] =
        kind.form == STENCIL_CELLS && (k == VARIES_BY_CELL || kind.masked);
    kind.by_cell[TERM_GAIN] = c == VARIES_BY_CELL || traits->uneven;
    kind.by_cell[TERM_SOURCE] =
        q != ABSENT && (q == VARIES_BY_CELL || kind.by_cell[TERM_GAIN] || kind.masked);
    kind.by_cell[TERM_DAMPING] = b != ABSENT && (b == VARIES_BY_CELL || kind.by_cell[TERM_GAIN]);

    for (int side = 0; side < SIDES; side++) {
        const bool zero_conductance_will_do =
            kind.form == STENCIL_ROWS ||
            (kind.form == STENCIL_CELLS && (side > EAST || kind.by_cell[TERM_WEST]));
        kind.wall_rule[side] = traits->wall_has_value[side] || !zero_conductance_will_do;
    }
    return kind;
}

struct operator_kind operator_kind_folded(struct operator_kind kind)
{
    kind.forced = kind.forced && !kind.can_fold;
    return kind;
}

static bool needs_term(struct operator_kind kind, enum term term)
{
    if (term == TERM_WEST || term == TERM_SOUTH)
        return kind.form != STENCIL_UNIFORM;
    return term == TERM_GAIN || kind.forced; /* the gain also weights the total heat */
}

struct tile_operator operator_plan(struct operator_kind kind, const struct tile *tile,
                                   int64_t depth)
{
    const struct box all = box_grow(tile_extent(tile, 0), depth);
    struct tile_operator op = {.kind = kind, .extent = all};
    for (int term = 0; term < TERMS; term++)
        if (needs_term(kind, term))
            op.term[term] = kind.by_cell[term] ? array_plan(all, sizeof(double))
                                               : array_plan_rows(all.y0, all.y1);
    if (kind.form == STENCIL_ROWS)
        op.faces = array_plan(kind.masked ? all : (struct box){all.x0, all.x1, 0, 1}, 1);
    for (int side = 0; side < SIDES; side++) {
        struct box along =
            side <= EAST ? (struct box){all.y0, all.y1, 0, 1} : (struct box){all.x0, all.x1, 0, 1};
        if (kind.wall_rule[side] && !tile->joined[side])
            op.wall[side] = array_plan(along, sizeof(struct wall_rule));
    }
    op.stencil = (struct stencil){.form = kind.form,
                                  .forced = kind.forced,
                                  .symmetric = tile->fold.kind != FOLD_NONE,
                                  .nx = box_width(tile->cells),
                                  .ny = box_height(tile->cells),
                                  .pitch = array_plan(all, sizeof(double)).pitch};
    return op;
}

double operator_bytes(const struct tile_operator *op)
{
    double bytes = 0.0;
    for (int k = 0; k < ARRAYS; k++)
        bytes += array_number(op, k)->bytes;
    return bytes;
}

static struct coefficient coefficient_of(const struct tile_operator *op, enum term term)
{
    return (struct coefficient){array_at(&op->term[term], 0, 0), op->term[term].pitch,
                                op->kind.by_cell[term]};
}

void operator_allocate(struct tile_operator *op, struct device *device, struct stream *stream,
                       enum memory_kind memory)
{
    for (int k = 0; k < ARRAYS; k++)
        array_allocate(array_number(op, k), device, stream, memory);

    struct stencil *s = &op->stencil;
    s->west = coefficient_of(op, TERM_WEST);
    s->south = coefficient_of(op, TERM_SOUTH);
    s->gain = coefficient_of(op, TERM_GAIN);
    s->source = coefficient_of(op, TERM_SOURCE);
    s->damping = coefficient_of(op, TERM_DAMPING);
    s->faces = array_at(&op->faces, 0, 0);
    s->faces_pitch = op->kind.masked ? op->faces.pitch : 0;
    for (int side = 0; side < SIDES; side++)
        s->wall[side] = array_at(&op->wall[side], 0, 0);
    if (op->kind.masked)
        op->in_use = allocate((size_t)(s->nx * s->ny), 1);
}

void operator_prefetch(const struct tile_operator *op, struct device *device, struct stream *stream)
{
    for (int k = 0; k < ARRAYS; k++)
        array_prefetch(array_number(op, k), device, stream, false);
}

void operator_release(struct tile_operator *op, struct device *device)
{
    for (int k = 0; k < ARRAYS; k++)
        array_release(array_number(op, k), device);
    free(op->in_use);
    op->in_use = NULL;
}
