/* What the survey sees in the cells of a sample. Private to this folder. */
#ifndef HALOCLINE_MODEL_FINDINGS_H
#define HALOCLINE_MODEL_FINDINGS_H

#include "model/sample.h"

enum flaw { FLAW_MISSING, FLAW_NOT_FINITE, FLAW_RANGE, FLAW_POINT, FLAWS };

/* Cells are named by their global index. */
struct findings {
    int64_t flawed[FORMULAS][FLAWS], first_flawed[FORMULAS][FLAWS];
    double least[FORMULAS], most[FORMULAS];
    double limit;
    int64_t limiting_cell, in_use, left_out;
    uint64_t checksum;
};

struct findings findings_none(void);
/* The same extremes, but nothing counted. Starting from these, most cells need no closer look. */
struct findings findings_extremes(const struct findings *known);
/* Adds row j of the block. */
void findings_add_row(struct findings *found, const struct sample *s, struct box block, int64_t j);
/* The result depends neither on how the cells were shared out, nor on the order. */
void findings_merge(struct findings *all, const struct findings *part);

#endif
