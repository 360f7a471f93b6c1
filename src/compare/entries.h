/* Which trials a contest has, and why some of them cannot run. */
#ifndef HALOCLINE_COMPARE_ENTRIES_H
#define HALOCLINE_COMPARE_ENTRIES_H

#include "compare/comparison.h"

/* Collective. Also lays out the plan's operator for the deepest trial that can run. */
void entries_list(struct contest *contest, struct plan *plan,
                  const struct compare_request *request);
void entries_list_unplanned(struct contest *contest, const struct compare_request *request,
                            enum device_kind device, int64_t side, const char *reason);
void entries_free(struct contest *contest);

/* The depths among which a trial of `auto` chooses. */
struct depths entries_auto_depths(const struct trial *trial, const struct plan *plan,
                                  const struct compare_request *request);

#endif
