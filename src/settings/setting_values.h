/* Each key's text, and where it was set. Private to this folder. */
#ifndef HALOCLINE_SETTINGS_SETTING_VALUES_H
#define HALOCLINE_SETTINGS_SETTING_VALUES_H

#include "core/context.h"
#include "settings/keys.h"

enum { ON_COMMAND_LINE = -1 };

struct setting_value {
    char *text; /* NULL if not given */
    int line;   /* in the case file, or ON_COMMAND_LINE; 0 if not given */
    char *listed, *identity;
};

struct data_value {
    char *name, *text;
    int line;
    int order; /* in which they were given */
};

/* Owns all its strings. */
struct setting_values {
    struct setting_value *of_key; /* in the order of the table */
    struct data_value *of_data;   /* sorted by name */
    int data_count, data_capacity;
    struct data_value *of_points; /* in the order in which they were first given */
    int point_count;
};

/* Collective. Gathers the texts from the file and the overrides, without reading their values.
 * Refuses unknown keys, and keys that the file gives twice. */
bool setting_values_gather(const struct context *context, struct setting_values *values,
                           const struct settings_request *request, struct error *error);
void setting_values_free(struct setting_values *values);

/* Puts the place of a line before the message, and is false. Without a case file there is only
 * one place, so nothing is put. */
bool setting_values_blame(const char *case_path, int line, struct error *error);

/* `key` is "section.key", and must be in the table. */
struct setting_value *settings_value(const struct settings *settings, const char *key);

/* Reads a key's text, or else its default, into the settings. Only [parallel] needs `request`. */
bool settings_read_key(struct settings *settings, int index, const struct settings_request *request,
                       struct error *error);

/* Refuses a key that the case lacks. `more` ends the message. */
bool settings_require(const struct settings *settings, const char *key, const char *more,
                      struct error *error);

/* Writes a message, puts where the key was set before it, and is false. */
#define settings_refuse(settings, key, error, ...)                                                 \
    (error_write(error, __VA_ARGS__), settings_blame(settings, key, error))

/* The first reads [points], and the second finds their cells once the grid is known. */
bool settings_read_points(struct settings *settings, struct error *error);
bool settings_locate_points(struct settings *settings, struct error *error);

/* When all keys are read: refuses those that do not go with the kind of model, the scheme or each
 * other, and drops from the listing those that have no effect. */
bool settings_fit_model(struct settings *settings, struct error *error);

#endif
