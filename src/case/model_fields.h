/* A model's formulas, compiled into the sources of its problem. Private to model.c. */
#ifndef HALOCLINE_CASE_MODEL_FIELDS_H
#define HALOCLINE_CASE_MODEL_FIELDS_H

#include "case/model.h"

/* Not collective. The grid must be settled, and the data open. */
bool model_compile_fields(struct model *model, struct error *error);

/* Where a key was set, as it goes before a message. The caller frees it. */
char *model_name_of_key(const struct settings *settings, const char *key);

#endif
