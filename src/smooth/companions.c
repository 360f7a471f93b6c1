#include "smooth/companions.h"

#include <stdlib.h>
#include <string.h>

#define PIECE_VALUES (INT64_C(1) << 19)

struct family {
    struct input_variable *members;
    int count;
};

static void add(struct family *family, const struct input_variable *from, const char *name)
{
    struct input_variable found;
    /* Tools that cut out one variable often keep an attribute and drop what it names. */
    if (!input_find_near(from, name, &found))
        return;
    for (int k = 0; k < family->count; k++)
        if (family->members[k].group == found.group && family->members[k].id == found.id)
            return;
    if (found.type > NC_MAX_ATOMIC_TYPE) {
        notice("the variable %s is left out, for its type", found.name);
        return;
    }
    family->members = reallocate(family->members, (size_t)family->count + 1, sizeof found);
    family->members[family->count++] = found;
}

static void add_named(struct family *family, const struct input_variable *from,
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

struct input_variable *companions_find(const struct input_variable *variable,
                                       const struct coordinates *coordinates, int *count)
{
    static const char *const naming[] = {
        "coordinates",  "bounds",        "edges",         "climatology",
        "grid_mapping", "formula_terms", "cell_measures", "ancillary_variables"};
    struct family family = {allocate(1, sizeof *variable), 1};
    family.members[0] = *variable;
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        add(&family, variable, coordinates->name[axis]);
    for (int next = 0; next < family.count; next++) {
        const struct input_variable member = family.members[next];
        for (int k = 0; k < member.rank; k++) {
            char name[NC_MAX_NAME + 1];
            NETCDF_CHECK(nc_inq_dimname(member.group, member.dimension[k], name));
            add(&family, &member, name);
        }
        for (int k = 0; k < COUNT_OF(naming); k++)
            add_named(&family, &member, naming[k]);
    }
    *count = family.count;
    return family.members;
}

static bool next_piece(const struct input_variable *variable, const size_t *shape, size_t *start)
{
    for (int k = variable->rank - 1; k >= 0; k--) {
        start[k] += shape[k];
        if ((int64_t)start[k] < variable->length[k])
            return true;
        start[k] = 0;
    }
    return false;
}

bool companion_copy(const struct draft *draft, const struct input_variable *from, struct owner to,
                    struct error *error)
{
    size_t shape[INPUT_MAX_RANK] = {0};
    size_t start[INPUT_MAX_RANK] = {0};
    int64_t most = 1;
    for (int k = from->rank - 1; k >= 0; k--) {
        if (from->length[k] == 0)
            return true;
        shape[k] = (size_t)min64(from->length[k], PIECE_VALUES / most);
        most *= (int64_t)shape[k];
    }
    size_t value_bytes = 0;
    NETCDF_CHECK(nc_inq_type(from->group, from->type, NULL, &value_bytes));
    void *piece = allocate((size_t)most, value_bytes);
    int status = NC_NOERR;
    do {
        size_t count[INPUT_MAX_RANK] = {0};
        size_t values = 1;
        for (int k = 0; k < from->rank; k++) {
            count[k] = (size_t)min64((int64_t)shape[k], from->length[k] - (int64_t)start[k]);
            values *= count[k];
        }
        status = nc_get_vara(from->group, from->id, start, count, piece);
        if (status != NC_NOERR)
            break;
        DRAFT_CHECK(draft, nc_put_vara(to.group, to.id, start, count, piece));
        if (from->type == NC_STRING)
            NETCDF_CHECK(nc_free_string(values, piece));
    } while (next_piece(from, shape, start));
    free(piece);
    return status == NC_NOERR ||
           error_set(error, "cannot read '%s': %s", from->name, nc_strerror(status));
}
