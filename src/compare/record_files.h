/* The pair of files that a measurement leaves: STEM.json and STEM.csv. */
#ifndef HALOCLINE_COMPARE_RECORD_FILES_H
#define HALOCLINE_COMPARE_RECORD_FILES_H

#include "io/csv.h"
#include "io/json.h"
#include "run/timing.h"

/* Both are collective. The first refuses a folder that has the files, and writes nothing. */
bool record_files_check(const char *folder, const char *stem, bool overwrite, struct error *error);
bool record_files_make_folder(const char *folder, struct error *error);

/* Finishes and frees both texts. For rank 0. */
void record_files_write(const char *folder, const char *stem, struct json *json, struct csv *csv);

void json_spread(struct json *json, const char *key, struct spread spread);
void csv_spread(struct csv *csv, struct spread spread);

#endif
