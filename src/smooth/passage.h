/* One subject on its way through a workshop, and what is refused or warned of on the way. All calls
 * are collective, and may pause the pipeline. */
#ifndef HALOCLINE_SMOOTH_PASSAGE_H
#define HALOCLINE_SMOOTH_PASSAGE_H

#include "smooth/workshop.h"

/* Borrows the workshop and the subject. */
struct passage {
    struct workshop *shop;
    const struct subject *subject;
    struct pipeline pipeline;
    struct stored_maps maps;
    double *parts[CARTESIAN_PARTS]; /* the last is the canvas's */
    bool warned_of_scratch, warned_of_lone_parts;
    struct {
        int64_t cells, maps, first;
        size_t start[INPUT_MAX_RANK];
    } stranded;
};

bool passage_check_numbers(struct passage *p, struct flawed_number flaw, struct error *error);
/* Every free cell needs a length. */
bool passage_check_sigmas(struct passage *p, struct error *error);

/* If the grid does not resolve it; once for a workshop. */
void passage_warn_of_scale(struct passage *p, double scale);
/* Of what was doubtful in reading the map at hand. */
void passage_warn_of_map(struct passage *p);
void passage_warn_of_stranded(struct passage *p);

#endif
