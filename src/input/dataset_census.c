#include "input/dataset_census.h"

#include "core/collectives.h"
#include "core/wide_loops.h"

#include <math.h>
#include <stdlib.h>

/* As a part of the largest value: a copy may have been computed anew, in float32. */
#define MOST_MISMATCH 1e-5
/* Beyond one limit, stored numbers may be flags if they lie so close together, or outliers if they
 * are so rare beside the valid ones. */
#define MOST_FLAG_SPAN 20.0
#define MOST_OUTLIERS 0.05

WIDE_LOOPS static double largest(double size, const double *values, int64_t count)
{
#pragma omp simd reduction(max : size)
    for (int64_t k = 0; k < count; k++)
        size = fabs(values[k]) > size ? fabs(values[k]) : size;
    return size;
}

void census_add_sizes(struct census *census, const double *values, int64_t count)
{
    census->size = largest(census->size, values, count);
}

void census_merge(struct census *all, const struct census *part)
{
    range_count_merge(&all->range, part->range);
    all->mismatch = fmax(all->mismatch, part->mismatch);
    all->size = fmax(all->size, part->size);
}

void census_merge_repeat(struct census *census, const struct repeated_column *repeat, bool majority,
                         double value, double *cell)
{
    if (isnan(value) || value == *cell)
        return;
    const bool equally_wide = fabs(repeat->share - 0.5) < 1e-3;
    const bool outvotes = equally_wide ? value < *cell : repeat->share > 0.5;
    if (isnan(*cell) || (majority && outvotes))
        *cell = value;
    else if (repeat->share == 0.0)
        census->mismatch = fmax(census->mismatch, fabs(value - *cell));
    else if (!majority)
        *cell = (1.0 - repeat->share) * *cell + repeat->share * value;
}

static struct range_count range_of_all_ranks(const struct context *context,
                                             const struct range_count *own)
{
    return (struct range_count){.kept = (int64_t)ranks_wrapping_sum(context, (uint64_t)own->kept),
                                .removed =
                                    (int64_t)ranks_wrapping_sum(context, (uint64_t)own->removed),
                                .least = ranks_min(context, own->removed ? own->least : INFINITY),
                                .most = ranks_max(context, own->removed ? own->most : -INFINITY)};
}

/* Whether all that was removed would be valid if the limits applied to unpacked values. */
static bool fits_unpacked(const struct encoding *encoding, const struct range_count *range)
{
    const double a = range->least * encoding->scale + encoding->offset;
    const double b = range->most * encoding->scale + encoding->offset;
    return encoding->packed && fmin(a, b) >= encoding->least && fmax(a, b) <= encoding->most;
}

/* "valid_range", or "valid_min and valid_max". The caller frees it. */
static char *limit_names(const struct input_variable *variable)
{
    static const char *const names[] = {"valid_range", "valid_min", "valid_max"};
    struct text text = {0};
    for (int k = 0; k < COUNT_OF(names); k++)
        if (input_has(variable, names[k]))
            text_add(&text, "%s%s", text.length ? " and " : "", names[k]);
    return text_take(&text);
}

/* A range that removes one number, however often, only marks the gaps. */
static bool warn_of_range(const struct context *context, const struct range_count *range,
                          const struct input_variable *variable, const struct encoding *encoding,
                          const char *path, const char *where)
{
    const bool most = range->removed > range->kept;
    const bool misplaced = fits_unpacked(encoding, range);
    const bool both_sides = range->least < encoding->least && range->most > encoding->most;
    const bool like_data =
        both_sides || (range->most - range->least > MOST_FLAG_SPAN &&
                       (double)range->removed > MOST_OUTLIERS * (double)range->kept);
    const bool doubtful = range->least < range->most && (most || (misplaced && like_data));
    if (range->removed == 0 || (range->kept > 0 && !doubtful))
        return false;
    char *names = limit_names(variable);
    notice(context,
           "warning: %s: %s removed %s of '%s'%s: stored numbers from %g to %g lie outside %g to "
           "%g%s; correct or delete the attribute",
           path, names,
           range->kept == 0 ? "every value"
           : most           ? "most values"
                            : "some values",
           variable->name, where, range->least, range->most, encoding->least, encoding->most,
           misplaced ? ", which may be meant for the unpacked values" : "");
    free(names);
    return true;
}

void census_warn(const struct context *context, struct census *census,
                 const struct input_variable *variable, const struct encoding *encoding,
                 const char *path, const char *place)
{
    const bool has_limits = isfinite(encoding->least) || isfinite(encoding->most);
    char *where = *place ? text_format(" (index: %s)", place) : text_copy("");
    if (has_limits && !census->warned_of_range) {
        const struct range_count range = range_of_all_ranks(context, &census->range);
        census->warned_of_range = warn_of_range(context, &range, variable, encoding, path, where);
    }
    const double mismatch = census->warned_of_copies ? 0.0 : ranks_max(context, census->mismatch);
    if (mismatch > 0.0 && mismatch > MOST_MISMATCH * ranks_max(context, census->size)) {
        notice(context,
               "warning: %s: two %s of '%s'%s have the same %s, but differ by up to "
               "%g; the repeated one is ignored",
               path, census->of_cells ? "cells" : "columns", variable->name, where,
               census->of_cells ? "place" : "longitude", mismatch);
        census->warned_of_copies = true;
    }
    free(where);
    census->range = (struct range_count){0};
    census->mismatch = census->size = 0.0;
}
