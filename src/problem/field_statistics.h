/* The fields' extremes and flaws, and the time scales that they set. Private to this folder. */
#ifndef HALOCLINE_PROBLEM_FIELD_STATISTICS_H
#define HALOCLINE_PROBLEM_FIELD_STATISTICS_H

#include "problem/sample.h"

#define MOST_SKEW 0.1736 /* 10 degrees from a right angle */

enum flaw { FLAW_MISSING, FLAW_NOT_FINITE, FLAW_RANGE, FLAW_POINT, FLAWS };

/* The least of some time over the cells, and the first cell that has it. */
struct shortest {
    double seconds;
    int64_t cell;
};

/* Cells are named by their global index. */
struct field_statistics {
    int64_t flawed[SOURCES][FLAWS], first_flawed[SOURCES][FLAWS];
    double least[SOURCES], most[SOURCES];
    struct shortest limit;    /* of a stable explicit step */
    struct shortest decay;    /* capacity over damping */
    struct shortest coupling; /* of the deep layer and the state */
    double deep_memory;       /* the longest deep capacity over exchange, where there is exchange */
    struct shortest skew;     /* the negative of the worst MEASURE_SKEW beyond MOST_SKEW */
    int64_t in_use, left_out, skewed;
    uint64_t checksum;
};

struct field_statistics field_statistics_none(void);
/* The same extremes, but nothing counted. Starting from these, most cells need no closer look. */
struct field_statistics field_statistics_extremes(const struct field_statistics *known);
/* Adds row j of the block. */
void field_statistics_add_row(struct field_statistics *found, const struct sample *s,
                              struct box block, int64_t j);
/* The result depends neither on how the cells were shared out, nor on the order. */
void field_statistics_merge(struct field_statistics *all, const struct field_statistics *part);

#endif
