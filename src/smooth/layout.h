/* Gives the draft the input's groups and axes, as far as its variables need them. */
#ifndef HALOCLINE_SMOOTH_LAYOUT_H
#define HALOCLINE_SMOOTH_LAYOUT_H

#include "core/context.h"
#include "smooth/attributes.h"

/* Defines a variable with the name, group and axes of `like`. A new group gets its attributes;
 * the variable gets none. */
struct owner layout_define(const struct context *context, const struct draft *draft,
                           const struct input_variable *like, nc_type type);

/* Gives it those chunks, and the compression of `like`. */
void layout_store(const struct context *context, const struct draft *draft,
                  const struct input_variable *like, struct owner made, const size_t *chunk);

#endif
