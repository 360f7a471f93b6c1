/* One field or wall on the device. One that does not change is filled once, and one that does is
 * evaluated there. Private to this folder. */
#ifndef HALOCLINE_UPDATE_LIVE_FIELD_H
#define HALOCLINE_UPDATE_LIVE_FIELD_H

#include "problem/validation.h"
#include "update/timed_maps.h"

/* Borrows its source and its timed maps, and owns the rest. {0} is a field that is not there. */
struct live_field {
    int index; /* among the problem's sources */
    struct source *source;
    const struct changing *changing; /* NULL if it does not */
    bool is_constant;
    struct region_map value, more;
    struct live_input {
        struct region_map of_place;
        struct timed_maps *timed;
    } * inputs;
    struct instruction *program;
    double number; /* its only value, if it is the same everywhere */
};

/* Allocates nothing on the device. Its timed maps go into the list. */
void live_field_plan(struct live_field *field, const struct update_site *site,
                     const struct validation *validation, int index, struct timed_maps **list);
double live_field_bytes(const struct live_field *field);
/* Collective. */
bool live_field_open(struct live_field *field, const struct update_site *site, struct error *error);
void live_field_close(struct live_field *field, struct device *device);

/* Queues the evaluation of a field that changes, within the call's box. The caller has filled in
 * the rest of what is not the field's own. `stride` is as in timed_maps_at. False if a map cannot
 * be read. */
bool live_field_evaluate(struct live_field *field, const struct update_site *site,
                         struct field_call *call, double seconds, double stride,
                         struct error *error);

#endif
