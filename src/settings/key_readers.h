/* The kinds of value in the table of keys. Each comment gives the type of the target. */
#ifndef HALOCLINE_SETTINGS_KEY_READERS_H
#define HALOCLINE_SETTINGS_KEY_READERS_H

#include "settings/keys.h"

/* Degrees by which longitudes may miss 360 through rounding, and still go all the way round. */
#define FULL_CIRCLE_ROUNDING 1e-6

/* Whether the text is that word, in any letter case. If so, the word is its identity. */
bool reading_is_word(struct reading *reading, const char *word);

/* int */
bool read_choice(struct reading *reading);
bool read_device(struct reading *reading);
bool read_halo(struct reading *reading);
bool read_scheme(struct reading *reading); /* the whole settings */

bool read_switch(struct reading *reading);   /* bool */
bool read_geometry(struct reading *reading); /* enum geometry */

/* int64_t, and int64_t[AXES]; auto and all are 0 */
bool read_count(struct reading *reading);
bool read_count_or_auto(struct reading *reading);
bool read_count_or_all(struct reading *reading);
bool read_shape(struct reading *reading);
bool read_shape_or_auto(struct reading *reading);

/* double; none is 0 */
bool read_number(struct reading *reading);
bool read_number_or_none(struct reading *reading);
bool read_length(struct reading *reading);
bool read_step(struct reading *reading);
bool read_wall_limit(struct reading *reading); /* but here none is INFINITY */

/* struct span */
bool read_end(struct reading *reading);
bool read_update_span(struct reading *reading);
bool read_interval(struct reading *reading);
bool read_wall_interval(struct reading *reading);

/* struct grid */
bool read_x_edges(struct reading *reading);
bool read_y_edges(struct reading *reading);
bool read_longitudes(struct reading *reading);
bool read_latitudes(struct reading *reading);

/* char * */
bool read_text(struct reading *reading);
bool read_field(struct reading *reading);
bool read_variable(struct reading *reading);

bool read_boundary(struct reading *reading);  /* struct boundary */
bool read_data_name(struct reading *reading); /* none */

#endif
