/* The value of a key in [data]: FILE:VARIABLE[i] timed majority fill NUMBER, or table FILE:A,B. */
#ifndef HALOCLINE_SETTINGS_DATA_SETTING_H
#define HALOCLINE_SETTINGS_DATA_SETTING_H

#include "settings/settings.h"

/* Fills in all but the name. A relative path is taken from the folder of the file `beside`, or from
 * the working directory if that is NULL. Call data_setting_free whether or not it succeeds. */
bool data_setting_read(struct data_selection *data, const char *text, const char *beside,
                       struct error *error);
void data_setting_free(struct data_selection *data);

/* A path that is relative as above, made usable from the working directory. The caller frees it. */
char *path_beside(const char *path, const char *beside);

/* "FILE" or "FILE:A,B", which is cut up. Returns the path, for the caller to free, or NULL. */
char *table_name_read(char *text, const char *quantity, const char *beside, int64_t columns[2],
                      struct error *error);
/* The same the other way round. The caller frees it. */
char *table_name_text(const char *path, const int64_t columns[2]);

/* For a map, all that follows "FILE:", in one spelling. The caller frees it. */
char *data_setting_selection(const struct data_selection *data);

#endif
