#include "input/input_file.h"

#include "core/text.h"
#include "input/input_format.h"
#include "output/h5_file.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf_mem.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_LISTED 40
/* libnetcdf reads a classic header in blocks, and fails if one ends beyond an image. */
#define CLASSIC_PADDING 8192

void input_check(int status, const char *call)
{
    if (status != NC_NOERR)
        fail("cannot read a data file: %s: %s", call, nc_strerror(status));
}

/* A classic image is copied to pad it. A file that HDF5 could not lock is mapped, since libnetcdf
 * asks for no lock on memory. */
static bool map_if_needed(struct input_source source, struct input_format format,
                          struct input_file *file, struct error *error)
{
    const bool pad = source.image && format.classic;
    if (!pad && !format.lock_fails)
        return true;
    const size_t bytes = format.bytes + (pad ? CLASSIC_PADDING : 0);
    const int descriptor = pad ? -1 : open(source.path, O_RDONLY | O_CLOEXEC);
    void *mapping =
        pad ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
            : mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int cause = errno;
    if (descriptor >= 0)
        (void)close(descriptor); /* it was only read */
    if (mapping == MAP_FAILED)
        return error_set(error, "cannot map the file into memory: %s%s", strerror(cause),
                         pad ? "" : "; it cannot be locked, so set " HDF5_LOCKS_VARIABLE "=FALSE");
    file->mapping = pad ? memcpy(mapping, source.image, format.bytes) : mapping;
    file->mapped_bytes = bytes;
    return true;
}

/* libnetcdf reads the attributes and the storage of a variable only when it is first asked for
 * them. Asking now finds damage while it can still be told as bad input. */
static int read_metadata(int root) /* NOLINT(misc-no-recursion): the depth has been checked */
{
    int variables = 0;
    int count = 0;
    int status = nc_inq_nvars(root, &variables);
    for (int id = 0; status == NC_NOERR && id < variables; id++)
        status = nc_inq_varnatts(root, id, &count);
    if (status == NC_NOERR)
        status = nc_inq_grps(root, &count, NULL);
    if (status != NC_NOERR)
        return status;
    int *groups = allocate((size_t)count, sizeof *groups);
    status = nc_inq_grps(root, NULL, groups);
    for (int k = 0; status == NC_NOERR && k < count; k++)
        status = read_metadata(groups[k]);
    free(groups);
    return status;
}

static bool open_checked(struct input_source source, struct input_file *file, struct error *error)
{
    /* libnetcdf reads a backslash as "/", and so would open a file that was not named. */
    if (strchr(source.path, '\\'))
        return error_set(error, "the netCDF library cannot open a path with a backslash: %s",
                         source.path);
    void *memory = file->mapping ? file->mapping : (void *)source.image; /* it is only read */
    const size_t bytes = file->mapping ? file->mapped_bytes : source.image_bytes;
    struct h5_silence silence;
    h5_silence_begin(&silence);
    int status = memory ? nc_open_mem(source.path, NC_NOWRITE, bytes, memory, &file->id)
                        : nc_open(source.path, NC_NOWRITE, &file->id);
    if (status == NC_NOERR) {
        status = read_metadata(file->id);
        if (status != NC_NOERR)
            (void)nc_close(file->id); /* the first error is the one to tell */
    }
    h5_silence_end(&silence);
    if (status == NC_EHDFERR || status == NC_EATTMETA)
        return error_set(error,
                         "the file is damaged, is still being written, or holds something that "
                         "the netCDF library cannot read (%s)",
                         nc_strerror(status));
    return status == NC_NOERR ||
           error_set(error, "cannot read the file as netCDF or HDF5: %s", nc_strerror(status));
}

static void unmap(const struct input_file *file)
{
    if (file->mapping)
        (void)munmap(file->mapping, file->mapped_bytes); /* it fails only for a wrong address */
}

bool input_open(struct input_source source, struct input_file *file, struct error *error)
{
    /* libnetcdf fetches what looks like a URL. A real path starts with "/" and has no "//". An
     * image gets a name that no file can have, and no other image: some versions of libnetcdf take
     * two of one name for the same. */
    char *real =
        source.image ? text_format("/dev/null/%p", source.image) : realpath(source.path, NULL);
    if (!real && strstr(source.path, "://"))
        return error_set(error, "data must be a local file, not a URL; download it first");
    if (!real)
        return error_set(error, "cannot open the file: %s", strerror(errno));
    source.path = real;
    *file = (struct input_file){0};
    struct input_format format;
    const bool ok = input_format_check(source, &format, error) &&
                    map_if_needed(source, format, file, error) && open_checked(source, file, error);
    if (!ok)
        unmap(file);
    free(real);
    return ok;
}

void input_close(struct input_file *file)
{
    struct h5_silence silence;
    h5_silence_begin(&silence);
    (void)nc_close(file->id); /* it was only read */
    h5_silence_end(&silence);
    unmap(file);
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

bool input_has(const struct input_variable *variable, const char *attribute)
{
    return nc_inq_attid(variable->group, variable->id, attribute, &(int){0}) == NC_NOERR;
}

bool input_number(const struct input_variable *variable, const char *name, double *number)
{
    size_t length = 0;
    char *text = input_text(variable, name), *end = text;
    if (*text)
        *number = strtod(text, &end);
    const bool typed = end != text;
    free(text);
    return typed || (nc_inq_attlen(variable->group, variable->id, name, &length) == NC_NOERR &&
                     length == 1 &&
                     nc_get_att_double(variable->group, variable->id, name, number) == NC_NOERR);
}
