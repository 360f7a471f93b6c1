/* A case made into a problem: its data open, its grid settled, and its formulas compiled. */
#ifndef HALOCLINE_CASE_MODEL_H
#define HALOCLINE_CASE_MODEL_H

#include "case/data_source.h"
#include "input/input_file.h"
#include "problem/array_source.h"
#include "settings/settings.h"

/* What a caller of the library gives besides keys. All borrowed. */
struct case_inputs {
    int array_count;
    const struct named_array {
        char *name; /* lower case */
        struct array_part part;
    } * arrays;
    int image_count;
    const struct input_source *images; /* each stands for its path in [data] */
};

/* Borrows the settings, and owns the rest. It points into itself. */
struct model {
    const struct context *context;
    const struct settings *settings;
    const struct grid *grid;
    int64_t layout[AXES];
    struct dataset **files; /* for each of the settings' data; NULL for a table */
    struct names names;     /* those, and then the caller's arrays */
    struct problem problem;
    struct climate *climate; /* NULL for diffusion */
    const char *units;       /* of the result; NULL if unknown */
};

/* Collective. Completes the grid in `settings`, and lays it out over `ranks`.
 * Call model_close whether or not it succeeds. */
bool model_open(const struct context *context, struct model *model, struct settings *settings,
                struct case_inputs inputs, int64_t ranks, struct error *error);
void model_close(struct model *model);

/* Collective. As problem_validate, with the checks and warnings that depend on the case. */
bool model_validate(const struct model *model, int64_t most_cells, bool provisional,
                    struct validation *validation, struct error *error);

/* Collective. Refuses a point in a cell that is left out. */
bool model_check_points(const struct model *model, struct error *error);

/* Whether any field depends on the date of step 0, which is at first the start of time.start_year.
 */
bool model_follows_date(const struct model *model);
void model_set_start(struct model *model, double start_seconds);
/* Whether its data and tables reach from step 0 to so many seconds later. */
bool model_is_forced_until(const struct model *model, double seconds, struct error *error);

/* Collective. A checksum of what one data name stands for. */
bool model_fingerprint(const struct model *model, int data_index, uint64_t *sum,
                       struct error *error);

#endif
