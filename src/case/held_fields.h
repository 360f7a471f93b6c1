/* Warnings of what a run would miss by holding its changing fields over a span. */
#ifndef HALOCLINE_CASE_HELD_FIELDS_H
#define HALOCLINE_CASE_HELD_FIELDS_H

#include "case/plan.h"

void held_fields_warn(const struct plan *plan);

#endif
