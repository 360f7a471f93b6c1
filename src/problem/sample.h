/* A problem's fields over one block of cells. Set-up walks a tile block by block, so that the host
 * never holds a whole tile of each field. Private to this folder. */
#ifndef HALOCLINE_PROBLEM_SAMPLE_H
#define HALOCLINE_PROBLEM_SAMPLE_H

#include "problem/places.h"

#define BLOCK_WIDTH 4096
#define BLOCK_HEIGHT 128
/* Rows are worked on in spans of at most this many cells, which stay in the first cache. */
#define SPAN_CELLS 256

/* Owns its arrays. */
struct sample {
    const struct problem *problem;
    /* The block and a ring of one cell, in global indices. It may reach beyond the grid: cells
     * there wrap around or cross the fold, or lie beyond a wall and are not in use. */
    struct box box;
    bool by_cell[FIELDS];   /* else the field is constant along rows, and has one value to a row */
    double *value[SOURCES]; /* for a wall, one value to each cell along it */
    uint8_t *in_use;
    uint16_t *points; /* bit f marks a point source in field f; NULL if there are none */

    int64_t *index[AXES];
    double *centre[AXES];
    struct row_size *size;
};

typedef void block_visitor(void *closure, const struct sample *sample, struct box block);

/* Collective. Visits each block of `area`; or, if that has more than `most_cells`, an even choice
 * of them. The values are as the sources give them, and not checked. */
bool sample_walk(const struct problem *problem, struct box area, int64_t most_cells,
                 block_visitor *visit, void *closure, struct error *error);

static inline bool sample_in_use(const struct sample *s, int64_t i, int64_t j)
{
    return s->in_use[box_index(s->box, i, j)];
}

static inline double sample_field(const struct sample *s, int field, int64_t i, int64_t j)
{
    return s->value[field][s->by_cell[field] ? box_index(s->box, i, j) : j - s->box.y0];
}

static inline double sample_wall(const struct sample *s, enum side side, int64_t i, int64_t j)
{
    return s->value[FIELDS + side][side <= EAST ? j - s->box.y0 : i - s->box.x0];
}

static inline struct face_size sample_face(const struct sample *s, enum side side, int64_t i,
                                           int64_t j)
{
    return measure_face(s->problem->grid, &s->size[j - s->box.y0], side, i, j);
}

/* As many as a span may hold, but none from column `end` on. */
static inline struct span_of_cells span_from(int64_t i, int64_t j, int64_t end)
{
    return (struct span_of_cells){i, j, min64(SPAN_CELLS, end - i)};
}

/* A field's values; `room` is used if it has only one to a row. */
const double *sample_span(const struct sample *s, int field, struct span_of_cells span,
                          double *room);

void sample_copy(const struct sample *s, int field, struct span_of_cells span, double *values);

void sample_areas(const struct sample *s, struct span_of_cells span, double *areas);

/* Multiplies each value by its cell's area, and by the sign. */
void sample_scale_by_area(const struct sample *s, struct span_of_cells span, double sign,
                          double *values);

/* Sets to 0 the values of the cells that are not in use. */
void sample_zero_left_out(const struct sample *s, struct span_of_cells span, double *values);

/* Of the WEST or SOUTH face of each cell: 0 unless the cells on both sides are in use. */
void sample_conductances(const struct sample *s, enum side side, struct span_of_cells span,
                         double *conductances);

/* Of a wall with a fixed value, which is half a cell from the centre. */
static inline double sample_wall_conductance(const struct sample *s, enum side side, int64_t i,
                                             int64_t j)
{
    return 2.0 * sample_field(s, problem_diffusivity(s->problem, side), i, j) *
           sample_face(s, side, i, j).ratio;
}

#endif
