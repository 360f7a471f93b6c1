/* Works through the maps of the subjects that lie on one mesh. What is set up for a mask is kept
 * until the mask changes, also from one subject to the next. All calls are collective. */
#ifndef HALOCLINE_SMOOTH_WORKSHOP_H
#define HALOCLINE_SMOOTH_WORKSHOP_H

#include "smooth/gaps.h"
#include "smooth/pipeline.h"
#include "smooth/side_map.h"

/* Borrows its first three members, which the caller fills in. It must not be moved. */
struct workshop {
    const struct smooth_request *request;
    struct mesh *mesh;
    struct side_map *sides; /* by their use */

    struct engine engine;
    struct canvas canvas;
    struct gaps gaps;
    double *sigmas; /* over the band; NULL without a map of lengths */
    bool is_set_up, warned_of_scale, warned_of_places;
};

/* The least that a subject will take. Not collective, and not for a workshop that is open. */
struct memory_need workshop_memory(const struct workshop *shop, const struct halo_mode *mode,
                                   const struct pipeline_setup *setup);

/* Call workshop_close whether or not it succeeds. */
bool workshop_open(struct workshop *shop, const struct halo_mode *mode, struct error *error);
void workshop_close(struct workshop *shop);

struct maps_done {
    int64_t done, all;
};

enum exit_code workshop_take(struct workshop *shop, const struct subject *subject,
                             const struct pipeline_setup *setup, struct maps_done *maps,
                             struct error *error);

#endif
