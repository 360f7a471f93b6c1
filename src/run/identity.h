/* A case's identity: the lines "key = value" that a restart may not change, with a checksum in
 * place of each data file. Strings that are returned are the caller's to free. */
#ifndef HALOCLINE_RUN_IDENTITY_H
#define HALOCLINE_RUN_IDENTITY_H

#include "model/model.h"

/* Collective. NULL if a data file cannot be read. */
char *identity_of(const struct model *model, struct error *error);

/* False if a key that starts with `prefix` differs; the message names the first. */
bool identity_matches(const struct settings *settings, const char *now, const char *before,
                      const char *prefix, struct error *error);

/* All resolved settings, as such lines. */
char *settings_lines(const struct settings *settings);

#endif
