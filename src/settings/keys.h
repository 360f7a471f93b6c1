/* The one table of keys. It drives parsing, defaults, the listing and "did you mean". */
#ifndef HALOCLINE_SETTINGS_KEYS_H
#define HALOCLINE_SETTINGS_KEYS_H

#include "settings/settings.h"

/* One key's text on its way into the settings. */
struct reading {
    const struct key *key;
    const char *text;
    const struct settings_request *request;
    const char *beside; /* the file that a path is relative to; NULL for the working directory */
    void *target;       /* the member of struct settings */
    char *identity;     /* set by the reader, if the value has more spellings than one */
    char *listed;       /* set by the reader, if neither the text nor the identity will do */
    struct error *error;
};

enum key_flag {
    KEY_REQUIRED = 1,
    KEY_MAY_CHANGE = 2, /* at a restart */
    KEY_PLANE = 4,      /* only there */
    KEY_SPHERE = 8,
    KEY_AS_TYPED = 16, /* listed in the user's spelling, which says more than its identity */
    KEY_PATH = 32,
    KEY_NOT_STORED = 64, /* only checked */
    KEY_DIFFUSION = 128, /* only for that kind of model */
    KEY_CLIMATE = 256,   /* only for the energy balance */
    KEY_POSITIVE = 512,  /* a number above 0 */
    KEY_IMPLIED = 1024   /* a checkpoint or snapshot that lacks it was made with its default */
};

struct key {
    const char *name;     /* "section.key" */
    const char *fallback; /* NULL if it has no default, or one that depends on other things */
    bool (*read)(struct reading *reading);
    size_t offset; /* in struct settings */
    unsigned flags;
    const char *const *choices;
    int64_t least, most;
    double lowest, highest;
    const char *unit; /* for messages; may be NULL */
    /* Defaults that win over `fallback` for the energy balance, and for the steady scheme. */
    const char *climate_fallback, *steady_fallback;
};

/* Section by section, and model.kind and time.scheme before the keys that depend on them. The keys
 * of [data] and [points] are the user's own, and are not here. */
extern const struct key keys[];
extern const int key_count;

/* The index of "section.key" in the table, or -1. */
int key_find(const char *name);

/* These refuse what is unknown, with a suggestion. Names are in lower case. */
bool key_check_section(const char *section, struct error *error);
bool key_look_up(const char *section, const char *name, int *index, struct error *error);

#endif
