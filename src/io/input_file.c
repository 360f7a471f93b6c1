#include "io/input_file.h"

#include "base/text.h"
#include "io/input_format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MOST_LISTED 40

void input_check(int status, const char *call)
{
    if (status != NC_NOERR)
        fail("cannot read a data file: %s: %s", call, nc_strerror(status));
}

static bool open_local(const char *path, int *file, struct error *error)
{
    /* libnetcdf reads a backslash as "/", and so would open a file that was not named. */
    if (strchr(path, '\\'))
        return error_set(error, "the netCDF library cannot open a path with a backslash: %s", path);
    int status = nc_open(path, NC_NOWRITE, file);
    if (status == NC_NOERR)
        return true;
    if (status == NC_EHDFERR)
        return error_set(error,
                         "the file is damaged, is still being written, or holds something that "
                         "the netCDF library cannot read (%s)",
                         nc_strerror(status));
    return error_set(error, "cannot read the file as netCDF or HDF5: %s", nc_strerror(status));
}

bool input_open(const char *path, int *file, struct error *error)
{
    /* libnetcdf fetches what looks like a URL. A real path starts with "/" and has no "//". */
    char *real = realpath(path, NULL);
    if (!real && strstr(path, "://"))
        return error_set(error, "data must be a local file, not a URL; download it first");
    if (!real)
        return error_set(error, "cannot open the file: %s", strerror(errno));
    bool ok = input_format_check(real, error) && open_local(real, file, error);
    free(real);
    return ok;
}

void input_close(int file)
{
    NETCDF_CHECK(nc_close(file));
}

/* False for a variable with more axes than any that can be used. */
static bool describe(int group, int id, struct input_variable *variable)
{
    *variable = (struct input_variable){.group = group, .id = id};
    NETCDF_CHECK(nc_inq_varndims(group, id, &variable->rank));
    if (variable->rank > INPUT_MAX_RANK)
        return false;
    NETCDF_CHECK(
        nc_inq_var(group, id, variable->name, &variable->type, NULL, variable->dimension, NULL));
    for (int k = 0; k < variable->rank; k++) {
        size_t length = 0;
        NETCDF_CHECK(nc_inq_dimlen(group, variable->dimension[k], &length));
        variable->length[k] = (int64_t)length;
    }
    return true;
}

static bool step_up(int *group)
{
    return nc_inq_grp_parent(*group, group) == NC_NOERR;
}

static bool find_below(int group, const char *path, struct input_variable *variable)
{
    if (path[0] == '/')
        while (step_up(&group))
            continue;
    char *copy = text_copy(path);
    char *name = copy;
    bool found = true;
    for (char *slash = strchr(name, '/'); found && slash; slash = strchr(name, '/')) {
        *slash = '\0';
        if (strcmp(name, "..") == 0)
            found = step_up(&group);
        else if (*name)
            found = nc_inq_grp_ncid(group, name, &group) == NC_NOERR;
        name = slash + 1;
    }
    int id = 0;
    found = found && nc_inq_varid(group, name, &id) == NC_NOERR && describe(group, id, variable);
    free(copy);
    return found;
}

bool input_find_near(const struct input_variable *from, const char *name,
                     struct input_variable *variable)
{
    int group = from->group;
    while (!find_below(group, name, variable))
        if (!step_up(&group))
            return false;
    return true;
}

static void append_variables(int group, struct input_variable **variables, int *count)
{
    int more = 0;
    NETCDF_CHECK(nc_inq_nvars(group, &more));
    *variables = reallocate(*variables, (size_t)*count + (size_t)more, sizeof **variables);
    for (int id = 0; id < more; id++)
        if (describe(group, id, &(*variables)[*count]))
            (*count)++;
}

struct input_variable *input_neighbours(const struct input_variable *from, int *count)
{
    struct input_variable *variables = NULL;
    int group = from->group;
    *count = 0;
    do
        append_variables(group, &variables, count);
    while (step_up(&group));
    return variables;
}

struct input_variable *input_all_variables(int file, int *count)
{
    while (step_up(&file))
        continue;
    struct input_variable *variables = NULL;
    int *groups = allocate(1, sizeof *groups);
    groups[0] = file;
    *count = 0;
    for (int next = 0, known = 1; next < known; next++) {
        int more = 0;
        append_variables(groups[next], &variables, count);
        NETCDF_CHECK(nc_inq_grps(groups[next], &more, NULL));
        groups = reallocate(groups, (size_t)known + (size_t)more, sizeof *groups);
        NETCDF_CHECK(nc_inq_grps(groups[next], NULL, groups + known));
        known += more;
    }
    free(groups);
    return variables;
}

char *input_full_name(const struct input_variable *variable)
{
    size_t length = 0;
    NETCDF_CHECK(nc_inq_grpname_full(variable->group, &length, NULL));
    char *group = allocate(length + 2, 1);
    NETCDF_CHECK(nc_inq_grpname_full(variable->group, NULL, group));
    char *name = text_format("%s%s%s", group + 1, group[1] ? "/" : "", variable->name);
    free(group);
    return name;
}

static bool looks_like_map(const struct input_variable *variable)
{
    bool bounds = strcasestr(variable->name, "bnds") || strcasestr(variable->name, "bounds");
    return variable->rank >= 2 && variable->type != NC_CHAR && !bounds;
}

static void report_unknown(int file, const char *name, struct error *error)
{
    int count = 0;
    int maps = 0;
    struct input_variable *variables = input_all_variables(file, &count);
    char **names = allocate((size_t)count + 1, sizeof *names);
    for (int k = 0; k < count; k++)
        if (looks_like_map(&variables[k]))
            names[maps++] = input_full_name(&variables[k]);

    struct text text = {0};
    const char *nearest = text_nearest(name, (const char *const *)names);
    text_add(&text, "no variable '%s'; ", name);
    if (nearest)
        text_add(&text, "did you mean '%s'? ", nearest);
    text_add(&text, "%s file has %s", nearest ? "The" : "the", maps ? "" : "none with two axes");
    for (int k = 0; k < maps; k++) {
        if (k < MOST_LISTED)
            text_add(&text, "%s%s", k ? ", " : "", names[k]);
        free(names[k]);
    }
    if (maps > MOST_LISTED)
        text_add(&text, " and %d more", maps - MOST_LISTED);
    error_write(error, "%s", text.chars);
    free(text_take(&text));
    free(names);
    free(variables);
}

bool input_find(int file, const char *name, struct input_variable *variable, struct error *error)
{
    if (find_below(file, name, variable))
        return true;
    report_unknown(file, name, error);
    return false;
}

bool input_axis_is_named(const struct input_variable *variable, int position)
{
    char name[NC_MAX_NAME + 1];
    NETCDF_CHECK(nc_inq_dimname(variable->group, variable->dimension[position], name));
    return strncmp(name, "phony_dim_", strlen("phony_dim_")) != 0;
}

char *input_text(const struct input_variable *variable, const char *attribute)
{
    nc_type type = NC_NAT;
    size_t length = 0;
    int status = nc_inq_att(variable->group, variable->id, attribute, &type, &length);
    if (status != NC_ENOTATT)
        input_check(status, "nc_inq_att");
    char *stored = NULL;
    if (type == NC_STRING && length == 1) {
        char *string = NULL;
        NETCDF_CHECK(nc_get_att_string(variable->group, variable->id, attribute, &string));
        stored = text_copy(string ? string : "");
        NETCDF_CHECK(nc_free_string(1, &string));
    } else if (type == NC_CHAR) {
        stored = allocate(length + 1, 1);
        NETCDF_CHECK(nc_get_att_text(variable->group, variable->id, attribute, stored));
    }
    char *text = text_copy(stored ? text_trim(stored) : "");
    free(stored);
    return text;
}
