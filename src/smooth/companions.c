#include "smooth/companions.h"

#include "input/dataset_crs.h"
#include "input/input_pieces.h"
#include "smooth/layout.h"

#include <stdlib.h>
#include <string.h>

bool family_has(const struct family *family, const struct input_variable *variable)
{
    for (int k = 0; k < family->count; k++)
        if (family->members[k].group == variable->group && family->members[k].id == variable->id)
            return true;
    return false;
}

void family_add(struct family *family, const struct input_variable *variable)
{
    if (family_has(family, variable))
        return;
    family->members = reallocate(family->members, (size_t)family->count + 1, sizeof *variable);
    family->members[family->count++] = *variable;
}

static void add(struct family *family, const struct input_variable *from, const char *name)
{
    struct input_variable found;
    /* Tools that cut out one variable often keep an attribute and drop what it names. */
    if (input_find_near(from, name, &found))
        family_add(family, &found);
}

void family_add_named(struct family *family, const struct input_variable *from,
                      const char *attribute)
{
    char *text = input_text(from, attribute);
    for (char *rest = text; rest;) {
        char *word = strsep(&rest, " ,\t\n");
        char *colon = strchr(word, ':');
        /* Before a colon stands a term's name, but in grid_mapping a variable's. */
        if (colon && strcmp(attribute, "grid_mapping") == 0)
            *colon = '\0';
        else if (colon)
            word = colon + 1;
        if (*word)
            add(family, from, word);
    }
    free(text);
}

void family_add_coordinates(struct family *family, const struct input_variable *variable,
                            const struct coordinates *coordinates)
{
    struct input_variable mapping;
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        add(family, variable, coordinates->name[axis]);
        if (coordinates->cells.found)
            family_add(family, &coordinates->cells.variable[axis]);
    }
    if (coordinates->unlisted_crs)
        add(family, variable, coordinates->unlisted_crs);
    else if ((coordinates->kind == GRID_ROTATED || coordinates->unit == UNIT_METRES) &&
             crs_mapping(variable, &mapping))
        family_add(family, &mapping);
}

void family_add_companions(struct family *family)
{
    static const char *const naming[] = {
        "coordinates",  "bounds",        "edges",         "climatology",
        "grid_mapping", "formula_terms", "cell_measures", "ancillary_variables"};
    for (int next = 0; next < family->count; next++) {
        const struct input_variable member = family->members[next];
        for (int k = 0; k < member.rank; k++) {
            char name[NC_MAX_NAME + 1];
            NETCDF_CHECK(nc_inq_dimname(member.group, member.dimension[k], name));
            add(family, &member, name);
        }
        for (int k = 0; k < COUNT_OF(naming); k++)
            family_add_named(family, &member, naming[k]);
    }
}

struct owner companion_define(const struct context *context, const struct draft *draft,
                              const struct input_variable *from)
{
    const struct owner to = layout_define(context, draft, from, from->type);
    /* With the input's chunks, a piece is as quick to write as it is to read. */
    size_t chunk[INPUT_MAX_RANK];
    if (input_chunk_shape(from, chunk))
        layout_store(context, draft, from, to, chunk);
    attributes_copy(context, draft, from, to);
    return to;
}

bool companion_copy(const struct draft *draft, const struct input_variable *from, struct owner to,
                    struct error *error)
{
    struct pieces piece;
    if (!pieces_first(&piece, from))
        return true;
    size_t value_bytes = 0;
    if (input_chunk_shape(from, (size_t[INPUT_MAX_RANK]){0}))
        NETCDF_CHECK(nc_set_var_chunk_cache(from->group, from->id, 1, 1, 0.0F));
    NETCDF_CHECK(nc_inq_type(from->group, from->type, NULL, &value_bytes));
    void *values = allocate(piece.most_values, value_bytes);
    int status = NC_NOERR;
    do {
        status = nc_get_vara(from->group, from->id, piece.start, piece.count, values);
        if (status != NC_NOERR)
            break;
        DRAFT_CHECK(draft, nc_put_vara(to.group, to.id, piece.start, piece.count, values));
        if (from->type == NC_STRING)
            NETCDF_CHECK(nc_free_string(piece.values, values));
    } while (pieces_next(&piece));
    free(values);
    return status == NC_NOERR || input_blame_read(from, status, error);
}
