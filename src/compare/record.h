/* compare.json and compare.csv. */
#ifndef HALOCLINE_COMPARE_RECORD_H
#define HALOCLINE_COMPARE_RECORD_H

#include "compare/comparison.h"

/* For rank 0. */
void record_write(const struct comparison *comparison, const char *verdict);

#endif
