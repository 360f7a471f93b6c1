/* The variables that give another its meaning, and go with it unchanged: its coordinates, their
 * bounds, its grid mapping, and whatever else CF attributes name. */
#ifndef HALOCLINE_SMOOTH_COMPANIONS_H
#define HALOCLINE_SMOOTH_COMPANIONS_H

#include "core/context.h"
#include "input/dataset_coordinates.h"
#include "smooth/attributes.h"

/* Variables, each once, in the order in which they were added. Start from {0}, and free the array.
 */
struct family {
    struct input_variable *members;
    int count;
};

bool family_has(const struct family *family, const struct input_variable *variable);
void family_add(struct family *family, const struct input_variable *variable);
/* Those that an attribute of `from` names. */
void family_add_named(struct family *family, const struct input_variable *from,
                      const char *attribute);
/* Those that were found to be its coordinates, though no attribute may name them. */
void family_add_coordinates(struct family *family, const struct input_variable *variable,
                            const struct coordinates *coordinates);
/* Those that the members name, and so on. */
void family_add_companions(struct family *family);

/* Defines one in the draft, with its attributes. */
struct owner companion_define(const struct context *context, const struct draft *draft,
                              const struct input_variable *from);

/* Copies the stored values, a piece at a time. False if they cannot be read. */
bool companion_copy(const struct draft *draft, const struct input_variable *from, struct owner to,
                    struct error *error);

#endif
