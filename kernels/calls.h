/* The arguments of the kernels, the same on every device.
 *
 * Indices are local to a rank's tile: (0, 0) is its south-west cell, and ghost cells have indices
 * below 0 or from nx and ny on. Every pointer addresses cell (0, 0) in the device's memory, and is
 * only borrowed for the call. */
#ifndef HALOCLINE_KERNELS_CALLS_H
#define HALOCLINE_KERNELS_CALLS_H

#include "core/box.h"

/* Kernels load whole strips, and ignore what lies beyond the cells that they need. So every array
 * has this many spare rows beyond its ghost rows, and this many spare elements at either end. */
#define SPARE_ROWS 1
#define SPARE_ELEMENTS 160

/* Rows, and cell (0, 0), start at multiples of this many elements. */
#define ROW_ALIGNMENT 16

enum stencil_form {
    STENCIL_UNIFORM, /* five constant weights */
    STENCIL_ROWS,    /* fluxes, with one set of coefficients to a row, and faces that can be shut */
    STENCIL_CELLS,   /* fluxes, with coefficients for each cell */
};

/* The value at (i, j) is origin[j * pitch + i * step]. One that is constant along rows has step 0
 * and pitch 2: it is stored twice, so that it too can be loaded in pieces of 16 bytes. */
struct coefficient {
    const double *origin;
    int64_t pitch, step;
};

enum { WEST_FACE_OPEN = 1, SOUTH_FACE_OPEN = 2 };

/* slope * u + offset, where u is the cell beside the wall, gives the value of its outside neighbour
 * (STENCIL_UNIFORM) or the flux into it (the other forms). */
struct wall_rule {
    double slope, offset;
};

struct stencil {
    enum stencil_form form;
    bool forced;           /* has the arrays of a source and damping */
    int64_t nx, ny, pitch; /* of the tile and its two states */

    /* STENCIL_UNIFORM. Unless it is `forced`, a constant damping is part of weight_centre, and
     * `offset` is a constant source. */
    double weight_centre, weight_x, weight_y, offset;
    bool square; /* and unforced, with weight_x equal to weight_y: see square_finish */

    bool symmetric; /* STENCIL_CELLS, on a grid with a fold: see symmetric_finish */

    struct coefficient west, south; /* conductances of a cell's west and south faces */
    struct coefficient gain;        /* dt / (C area) */
    struct coefficient source;      /* dt Q / C */
    struct coefficient damping;     /* dt B / C */

    const uint8_t *faces; /* STENCIL_ROWS: which of a cell's faces are open */
    int64_t faces_pitch;  /* 0 if all rows are alike */

    /* Indexed along the wall. NULL where there is none, or a zero conductance does its job. */
    const struct wall_rule *wall[SIDES];
};

#define SWEEP_MAX_BOXES 4
#define RECURRENCE_MAX_STEPS 16

/* The shares of the stencil's result and of the base in a new value. The rest is that of the value
 * before the last. */
struct blend {
    double stepped, base;
};

/* Makes each step a term of a three-term recurrence. */
struct recurrence {
    const double *base; /* only read; NULL for plain steps */
    const double *from; /* the values one step before the sweep's `from` */
    double *to;         /* and before its `to` */
    struct blend blends[RECURRENCE_MAX_STEPS];
};

/* Advances the cells in `boxes` by `steps`. They need valid cells `steps` deep around them. */
struct sweep {
    struct stencil stencil;
    const double *from;
    double *to;
    int steps;      /* at most sweep_shape.steps; 1 for the reference kernel */
    bool reference; /* use the plain one-step kernel */
    /* Across these axes the tile is its own neighbour, and cells are read from its opposite edge in
     * place of ghost cells. Only if sweep_shape.can_wrap. */
    bool wraps_x, wraps_y;
    int box_count;
    struct box boxes[SWEEP_MAX_BOXES];
    struct recurrence recurrence;
};

/* What a tuned kernel is compiled for. */
struct sweep_kind {
    enum stencil_form form;
    bool forced, recurs;
};

/* What the calling thread does while it is held up: in a sweep, about every 100 microseconds. */
struct poll {
    void (*function)(void *user);
    void *user;
};

/* What suits a device's tuned kernel, on a tile of some size. */
struct sweep_shape {
    int steps;       /* the most in one pass */
    int strip_width; /* a narrower box costs as much as one this wide */
    bool can_wrap;
};

/* Copies nx x ny cells, but writes `elsewhere` for those that are not in use. */
struct masked_copy {
    double *to;
    const double *from;
    const uint8_t *in_use; /* row by row */
    int64_t nx, ny, to_pitch, from_pitch;
    double elsewhere;
};

#define PACK_MAX_BOXES 8
#define PACK_MAX_FIELDS 8

/* Copies boxes of fields into buffers, or back. A layer is one level of one field. Each box has a
 * buffer, which holds it layer by layer and row by row. Without buffers, it fills the boxes from
 * the opposite edges of the nx x ny tile. */
struct pack {
    void *buffers[PACK_MAX_BOXES];
    int64_t pitch, level_stride, levels, nx, ny;
    int64_t layers, first_layer; /* that the buffers hold, and which is the first of these fields */
    int element;                 /* bytes, 4 or 8 */
    int field_count, box_count;
    bool unpack;
    /* Unpacks each box turned by half a turn, in cells of so many elements; 0 for as it is. */
    int turned_cell;
    struct box boxes[PACK_MAX_BOXES];
    int64_t offsets[PACK_MAX_BOXES + 1]; /* cells of one layer before each box; then the total */
    void *fields[PACK_MAX_FIELDS];
};

/* The members of a pack for one layer of doubles. */
#define PACK_DOUBLES(field)                                                                        \
    .fields = {field}, .field_count = 1, .levels = 1, .layers = 1, .element = sizeof(double)

#endif
