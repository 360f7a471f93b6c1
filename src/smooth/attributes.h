/* The attributes of the output, from those of the input. */
#ifndef HALOCLINE_SMOOTH_ATTRIBUTES_H
#define HALOCLINE_SMOOTH_ATTRIBUTES_H

#include "core/context.h"
#include "input/input_values.h"
#include "smooth/draft.h"

/* A variable of the draft, or with NC_GLOBAL a group. */
struct owner {
    int group, id;
};

/* `from` may be a group too, with the id NC_GLOBAL. */
void attributes_copy(const struct context *context, const struct draft *draft,
                     const struct input_variable *from, struct owner to);

/* For a variable that now holds unpacked reals of `type`. Unless they are sure to be `in_range`, it
 * gets no valid range. Returns what stands for "missing". */
double attributes_copy_unpacked(const struct context *context, const struct draft *draft,
                                const struct input_variable *from, const struct encoding *encoding,
                                struct owner to, nc_type type, bool in_range);

/* Puts a dated line before the history of the open file `input`. */
void attributes_add_history(const struct draft *draft, int input, const char *command);

#endif
