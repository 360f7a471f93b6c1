/* A case's settings: its file and the command line's overrides, checked against the table of keys,
 * with defaults filled in. What needs data or the ranks to decide is left to the layers above. */
#ifndef HALOCLINE_SETTINGS_SETTINGS_H
#define HALOCLINE_SETTINGS_SETTINGS_H

#include "climate/climate.h"
#include "core/context.h"
#include "input/data_selection.h"
#include "integrator/integrator.h"

struct boundary {
    enum boundary_kind kind; /* BOUNDARY_DEFAULT until settings_complete_grid */
    char *formula;           /* fixed and flux */
};

enum model_kind { MODEL_DIFFUSION, MODEL_ENERGY_BALANCE };

/* Sets of the bits of output.fields. */
enum output_field { OUTPUT_RADIATION = 1 | 2 | 4, OUTPUT_FLUXES = 8 | 16 };
extern const char *const output_field_names[]; /* entry k is that of bit 1 << k; then NULL */

/* A place whose cell is a column of the series. */
struct point {
    const char *name;
    double place[AXES];
    int64_t cell[AXES]; /* valid after settings_complete_grid */
};

/* Owns all its strings. */
struct settings {
    char *case_path;

    int data_count;
    struct data_selection *data; /* sorted by name */

    struct grid grid;   /* valid after settings_complete_grid */
    int64_t tile[AXES]; /* 0 if not given */
    int like;           /* an index into `data`, or -1 */
    struct boundary boundary[SIDES];

    int kind; /* enum model_kind */
    const struct scheme *scheme;
    char *field[FIELDS]; /* NULL for those that the model lacks; radiation.b is the damping */
    int face_mean;       /* enum face_mean */
    char *variable;
    char *units; /* NULL if not given and without a default */

    /* Only for MODEL_ENERGY_BALANCE. */
    struct climate_setup climate;
    struct albedo_switch ice;

    struct span end; /* SPAN_STEPS or SPAN_TIME; may be 0, and is 0 steps if steady */
    double step;     /* seconds; 0 for auto, and if steady */
    struct span update_every;
    int64_t start_year;
    double wall_limit; /* seconds; 0 if not given, INFINITY for none */
    double tolerance;
    double steady_within; /* K a year; 0 for none */

    int device;           /* an index into the list of device names */
    int halo;             /* an index into the list of halo modes; -1 if not given */
    int managed_memory;   /* parallel.memory: 0 device, 1 managed; -1 if not given */
    int64_t depth;        /* 0 for auto */
    int64_t layout[AXES]; /* 0 for auto */
    bool reference_kernel, overlap, trust_cuda_aware;

    bool average;
    unsigned output_fields; /* bits of enum output_field */
    char *directory;
    struct span output_every, checkpoint_every;
    struct span series_every; /* SPAN_DEFAULT or SPAN_NEVER for none */
    int point_count;
    struct point *points;   /* in the order in which they were given */
    int64_t keep;           /* checkpoints */
    int64_t keep_snapshots; /* 0 for all */

    struct setting_values *values; /* each key's text and origin; private */
};

struct settings_request {
    const char *case_path;
    const char *const *overrides; /* "section.key=value", NULL-terminated; the last wins */
    const char *const *device_names, *const *halo_names; /* NULL-terminated */
    bool open_ended; /* the caller decides how far to go, so time.end is not required */
};

/* Collective: rank 0 reads the file, and all ranks reach the same verdict and message.
 * Call settings_free whether or not it succeeds. */
bool settings_load(const struct context *context, struct settings *settings,
                   const struct settings_request *request, struct error *error);
void settings_free(struct settings *settings);

/* Whether "section.key=value" is well formed, and names a key. `case_path` may be NULL. */
bool settings_check_override(const char *case_path, const char *override, struct error *error);

/* Fills in `grid` and the default boundaries, and refuses what does not fit the geometry.
 * `like` is the grid of the data that grid.like names, else NULL. `layout` is the ranks across and
 * up, which grid.tile is multiplied by. Gives the same verdict on all ranks. */
bool settings_complete_grid(struct settings *settings, const struct grid *like,
                            const int64_t layout[AXES], struct error *error);

static inline bool settings_have_series(const struct settings *settings)
{
    return settings->series_every.kind == SPAN_STEPS || settings->series_every.kind == SPAN_TIME;
}

/* Whether the case file or the command line sets "section.key", which must be in the table. */
bool settings_given(const struct settings *settings, const char *key);

/* Whether `data[index]` comes from an override, and not from the case file. */
bool settings_data_is_override(const struct settings *settings, int index);

/* Puts where a key was set before the message, and is false: "ocean.ini:12: model.diffusivity: ".
 * `key` is "section.key", also for data. */
bool settings_blame(const struct settings *settings, const char *key, struct error *error);
bool settings_blame_point(const struct settings *settings, int index, struct error *error);

/* Records what an `auto` or default value came to, such as "parallel.device" = "cpu", for
 * settings_list's `value`. */
void settings_resolve(struct settings *settings, const char *key, const char *value);

/* The value that a file was made with if it does not record that key; NULL if none is implied. */
const char *settings_implied(const char *key);

struct setting_entry {
    char *key;   /* "section.key" */
    char *value; /* resolved, and as a case file would have it */
    /* What a restart compares: the same for all spellings of one value, and without the path of
     * data or a table. NULL for the keys that a restart may change. */
    char *identity;
};

/* Every key that applies to the case, section by section, ended by a NULL key. Call it after
 * settings_complete_grid. */
struct setting_entry *settings_list(const struct settings *settings);
void settings_list_free(struct setting_entry *entries);

#endif
