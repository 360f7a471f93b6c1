#include "smooth/attributes.h"

#include "core/text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int count_of(const struct input_variable *from)
{
    int count = 0;
    NETCDF_CHECK(nc_inq_varnatts(from->group, from->id, &count));
    return count;
}

static void copy_one(const struct context *context, const struct draft *draft,
                     const struct input_variable *from, const char *name, struct owner to)
{
    nc_type type = NC_NAT;
    size_t length = 0;
    NETCDF_CHECK(nc_inq_att(from->group, from->id, name, &type, &length));
    /* Older formats allow any _FillValue, and names that netCDF-4 keeps for itself. */
    const bool misfit = from->id != NC_GLOBAL && strcmp(name, "_FillValue") == 0 &&
                        (type != from->type || length != 1);
    errno = 0;
    const int status = misfit || type > NC_MAX_ATOMIC_TYPE
                           ? NC_EBADTYPE
                           : nc_copy_att(from->group, from->id, name, to.group, to.id);
    if (status == NC_EBADTYPE || status == NC_ENAMEINUSE || status == NC_EBADNAME)
        notice(context, "the attribute %s:%s is left out, for its %s", from->name, name,
               status == NC_EBADTYPE ? "type" : "name");
    else
        draft_check(draft, status);
}

void attributes_copy(const struct context *context, const struct draft *draft,
                     const struct input_variable *from, struct owner to)
{
    for (int k = 0; k < count_of(from); k++) {
        char name[NC_MAX_NAME + 1];
        NETCDF_CHECK(nc_inq_attname(from->group, from->id, k, name));
        copy_one(context, draft, from, name, to);
    }
}

/* A packed mark means nothing among unpacked values, and could even be one of them. */
static double choose_fill(const struct input_variable *from, const struct encoding *encoding,
                          nc_type type)
{
    if (encoding->packed || !(input_has(from, "_FillValue") || input_has(from, "missing_value")))
        return NAN;
    const double mark =
        encoding->marks[input_has(from, "_FillValue") ? 0 : encoding->mark_count - 1];
    return type == NC_DOUBLE ? mark : fabs(mark) <= FLT_MAX ? (float)mark : NAN;
}

static void put_reals(const struct draft *draft, struct owner to, const char *name, nc_type type,
                      size_t count, const double values[2])
{
    const float singles[2] = {(float)values[0], (float)values[1]};
    DRAFT_CHECK(draft, nc_put_att(to.group, to.id, name, type, count,
                                  type == NC_FLOAT ? (const void *)singles : values));
}

static bool is_stale(const char *name, bool keeps_limits)
{
    static const char *const always[] = {"scale_factor", "add_offset", "_Unsigned", NULL};
    static const char *const limits[] = {"valid_range", "valid_min", "valid_max", NULL};
    return text_find(name, always) >= 0 || strncmp(name, "_Quantize", strlen("_Quantize")) == 0 ||
           (!keeps_limits && text_find(name, limits) >= 0);
}

double attributes_copy_unpacked(const struct context *context, const struct draft *draft,
                                const struct input_variable *from, const struct encoding *encoding,
                                struct owner to, nc_type type, bool in_range)
{
    const double fill = choose_fill(from, encoding, type);
    const bool keeps_limits =
        in_range && !encoding->packed && (isfinite(encoding->least) || isfinite(encoding->most));
    const bool retyped = from->type != type;
    put_reals(draft, to, "_FillValue", type, 1, (double[2]){fill});
    for (int k = 0; k < count_of(from); k++) {
        char name[NC_MAX_NAME + 1];
        NETCDF_CHECK(nc_inq_attname(from->group, from->id, k, name));
        if (is_stale(name, keeps_limits) || strcmp(name, "_FillValue") == 0)
            continue;
        if (strcmp(name, "missing_value") == 0)
            put_reals(draft, to, name, type, 1, (double[2]){fill});
        else if (retyped && strcmp(name, "valid_range") == 0)
            put_reals(draft, to, name, type, 2, (double[2]){encoding->least, encoding->most});
        else if (retyped && strcmp(name, "valid_min") == 0)
            put_reals(draft, to, name, type, 1, (double[2]){encoding->least});
        else if (retyped && strcmp(name, "valid_max") == 0)
            put_reals(draft, to, name, type, 1, (double[2]){encoding->most});
        else
            copy_one(context, draft, from, name, to);
    }
    return fill;
}

static void add_old_history(struct text *text, int input)
{
    nc_type type = NC_NAT;
    size_t length = 0;
    if (nc_inq_att(input, NC_GLOBAL, "history", &type, &length) != NC_NOERR || length == 0)
        return;
    if (type == NC_CHAR) {
        char *chars = allocate(length + 1, 1);
        NETCDF_CHECK(nc_get_att_text(input, NC_GLOBAL, "history", chars));
        text_add(text, "%s%s", *chars ? "\n" : "", chars);
        free(chars);
    } else if (type == NC_STRING) {
        char **lines = allocate(length, sizeof *lines);
        NETCDF_CHECK(nc_get_att_string(input, NC_GLOBAL, "history", lines));
        for (size_t k = 0; k < length; k++)
            text_add(text, "\n%s", lines[k] ? lines[k] : "");
        NETCDF_CHECK(nc_free_string(length, lines));
        free(lines);
    }
}

void attributes_add_history(const struct draft *draft, int input, const char *command)
{
    const time_t now = time(NULL);
    struct tm parts;
    char date[32];
    struct text text = {0};
    if (gmtime_r(&now, &parts) && strftime(date, sizeof date, "%FT%TZ", &parts))
        text_add(&text, "%s: ", date);
    text_add(&text, "%s (version " PACKAGE_VERSION ")", command);
    add_old_history(&text, input);
    DRAFT_CHECK(draft, nc_put_att_text(draft->file, NC_GLOBAL, "history", text.length, text.chars));
    free(text.chars);
}
