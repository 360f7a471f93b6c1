#include "input/input_values.h"

#include "core/box.h"
#include "core/text.h"
#include "core/wide_loops.h"
#include "input/input_hdf5.h"
#include "output/h5_file.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MOST_NUMBERS (ENCODING_MAX_MARKS / 2)
#define DECODED_AT_ONCE 256

/* An attribute's numbers; none if it is absent. */
struct attribute_numbers {
    nc_type type;
    int count;
    double value[MOST_NUMBERS];
};

static bool is_real(nc_type type)
{
    return type == NC_FLOAT || type == NC_DOUBLE;
}

static bool is_number(nc_type type)
{
    return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR;
}

/* Some archives write numbers as text, as in missing_value = "-999." or valid_range = "0, 100". */
static bool parse_numbers(const char *text, struct attribute_numbers *numbers)
{
    while (*text && numbers->count < MOST_NUMBERS) {
        char *end = NULL;
        numbers->value[numbers->count++] = strtod(text, &end);
        if (end == text)
            return false;
        text = end + strspn(end, "f, ");
    }
    return !*text;
}

/* `expected` is how many there must be, or 0 for any number of them. */
static bool read_numbers(const struct input_variable *variable, const char *attribute, int expected,
                         struct attribute_numbers *numbers, struct error *error)
{
    *numbers = (struct attribute_numbers){0};
    size_t length = 0;
    int status = nc_inq_att(variable->group, variable->id, attribute, &numbers->type, &length);
    if (status == NC_ENOTATT)
        return true;
    input_check(status, "nc_inq_att");
    bool ok = false;
    if (numbers->type == NC_CHAR || numbers->type == NC_STRING) {
        char *text = input_text(variable, attribute);
        ok = parse_numbers(text, numbers);
        free(text);
    } else if (is_number(numbers->type) && length <= MOST_NUMBERS) {
        NETCDF_CHECK(nc_get_att_double(variable->group, variable->id, attribute, numbers->value));
        numbers->count = (int)length;
        ok = true;
    }
    if (ok && (expected == 0 || numbers->count == expected))
        return true;
    return error_set(error, "the attribute %s of '%s' must be %s", attribute, variable->name,
                     expected == 2 ? "two numbers" : "a number");
}

static bool read_type(const struct input_variable *variable, struct encoding *encoding,
                      struct error *error)
{
    size_t size = 0;
    int kind = 0;
    if (variable->type > NC_MAX_ATOMIC_TYPE)
        NETCDF_CHECK(
            nc_inq_user_type(variable->group, variable->type, NULL, &size, NULL, NULL, &kind));
    encoding->enumerated = kind == NC_ENUM && size == 1;
    if (!is_number(variable->type) && !encoding->enumerated)
        return error_set(error, "'%s' does not hold plain numbers", variable->name);

    char *flag = input_text(variable, "_Unsigned");
    if (strcasecmp(flag, "true") == 0 && !is_real(variable->type)) {
        NETCDF_CHECK(nc_inq_type(variable->group, variable->type, NULL, &size));
        encoding->unsigned_span = ldexp(1.0, 8 * (int)size);
    }
    free(flag);
    return true;
}

static bool read_packing(const struct input_variable *variable, struct encoding *encoding,
                         struct error *error)
{
    struct attribute_numbers scale;
    struct attribute_numbers offset;
    if (!read_numbers(variable, "scale_factor", 1, &scale, error) ||
        !read_numbers(variable, "add_offset", 1, &offset, error))
        return false;
    encoding->scale = scale.count ? scale.value[0] : 1.0;
    encoding->offset = offset.count ? offset.value[0] : 0.0;
    encoding->packed = encoding->scale != 1.0 || encoding->offset != 0.0;
    if (!isfinite(encoding->scale) || !isfinite(encoding->offset) || encoding->scale == 0.0)
        return error_set(error, "'%s' cannot be unpacked with scale_factor %g and add_offset %g",
                         variable->name, encoding->scale, encoding->offset);
    return true;
}

/* An attribute's number as the variable would hold it. */
static double as_stored(const struct input_variable *variable, const struct encoding *encoding,
                        double number)
{
    if (variable->type == NC_FLOAT && fabs(number) <= FLT_MAX)
        return (float)number;
    return number < 0.0 ? number + encoding->unsigned_span : number;
}

/* What netCDF leaves where nothing was written. Bytes and packed integers may need every value. */
static double unwritten_mark(const struct input_variable *variable, const struct encoding *encoding)
{
    static const struct {
        nc_type type;
        double fill;
    } integers[] = {{NC_SHORT, NC_FILL_SHORT},
                    {NC_USHORT, NC_FILL_USHORT},
                    {NC_INT, NC_FILL_INT},
                    {NC_UINT, NC_FILL_UINT},
                    {NC_INT64, (double)NC_FILL_INT64},
                    {NC_UINT64, (double)NC_FILL_UINT64}};
    if (is_real(variable->type))
        return NC_FILL_DOUBLE;
    /* netCDF did not write a plain HDF5 image, where 65535 is a saturated pixel. */
    if (variable->type == NC_USHORT && variable->rank > 0 && !input_axis_is_named(variable, 0))
        return NAN;
    for (int k = 0; !encoding->packed && k < COUNT_OF(integers); k++)
        if (integers[k].type == variable->type)
            return as_stored(variable, encoding, integers[k].fill);
    return NAN;
}

static bool read_marks(const struct input_variable *variable, struct encoding *encoding,
                       struct error *error)
{
    struct attribute_numbers fill;
    struct attribute_numbers missing;
    if (!read_numbers(variable, "_FillValue", 0, &fill, error) ||
        !read_numbers(variable, "missing_value", 0, &missing, error))
        return false;
    if (fill.count == 0)
        encoding->marks[encoding->mark_count++] = unwritten_mark(variable, encoding);
    for (int k = 0; k < fill.count; k++)
        encoding->marks[encoding->mark_count++] = as_stored(variable, encoding, fill.value[k]);
    for (int k = 0; k < missing.count; k++) {
        /* A float mark on doubles: they may hold it as it is, or as it was typed. */
        if (missing.type == NC_FLOAT && variable->type == NC_DOUBLE && missing.count == 1)
            encoding->marks[encoding->mark_count++] =
                strtod(label_format("%.7g", missing.value[k]).chars, NULL);
        encoding->marks[encoding->mark_count++] = as_stored(variable, encoding, missing.value[k]);
    }
    return true;
}

/* CF gives limits as stored numbers, but real ones on packed integers (as in the NCEP reanalysis)
 * can only be meant as unpacked. */
static void apply_limit(const struct input_variable *variable, struct encoding *encoding,
                        nc_type type, double limit, bool upper)
{
    if (encoding->packed && is_real(type) && !is_real(variable->type)) {
        limit = round((limit - encoding->offset) / encoding->scale);
        upper = upper == (encoding->scale > 0.0);
    } else {
        limit = as_stored(variable, encoding, limit);
    }
    if (upper)
        encoding->most = fmin(encoding->most, limit);
    else
        encoding->least = fmax(encoding->least, limit);
}

static bool read_limits(const struct input_variable *variable, struct encoding *encoding,
                        struct error *error)
{
    struct attribute_numbers range;
    struct attribute_numbers least;
    struct attribute_numbers most;
    if (!read_numbers(variable, "valid_range", 2, &range, error) ||
        !read_numbers(variable, "valid_min", 1, &least, error) ||
        !read_numbers(variable, "valid_max", 1, &most, error))
        return false;
    for (int k = 0; k < range.count; k++)
        apply_limit(variable, encoding, range.type, range.value[k], k == 1);
    /* NEMO's older files have these two where nothing is meant. */
    if (least.count && most.count && least.value[0] > 9e19 && most.value[0] == -least.value[0])
        least.count = most.count = 0;
    if (least.count)
        apply_limit(variable, encoding, least.type, least.value[0], false);
    if (most.count)
        apply_limit(variable, encoding, most.type, most.value[0], true);
    if (encoding->least > encoding->most)
        return error_set(error, "the valid range of '%s' is empty: %g to %g", variable->name,
                         encoding->least, encoding->most);
    return true;
}

bool encoding_read_unlimited(const struct input_variable *variable, struct encoding *encoding,
                             struct error *error)
{
    *encoding = (struct encoding){.least = -INFINITY, .most = INFINITY};
    return read_type(variable, encoding, error) && read_packing(variable, encoding, error) &&
           read_marks(variable, encoding, error);
}

bool encoding_read(const struct input_variable *variable, struct encoding *encoding,
                   struct error *error)
{
    return encoding_read_unlimited(variable, encoding, error) &&
           read_limits(variable, encoding, error);
}

static double decode(const struct encoding *encoding, double stored, struct range_count *range)
{
    if (isnan(stored))
        return NAN;
    if (stored < 0.0)
        stored += encoding->unsigned_span;
    for (int k = 0; k < encoding->mark_count; k++)
        if (stored == encoding->marks[k])
            return NAN;
    if (stored < encoding->least || stored > encoding->most) {
        range->least = range->removed ? fmin(range->least, stored) : stored;
        range->most = range->removed ? fmax(range->most, stored) : stored;
        range->removed++;
        return NAN;
    }
    range->kept++;
    return encoding->packed ? stored * encoding->scale + encoding->offset : stored;
}

/* Makes NaN of the marks. False, and then only that, if a valid range removes any other. */
WIDE_LOOPS static bool decode_plainly(const struct encoding *encoding, double *values,
                                      int64_t count, struct range_count *range)
{
    for (int m = 0; m < encoding->mark_count; m++) {
        const double mark = encoding->marks[m];
#pragma omp simd
        for (int64_t k = 0; k < count; k++)
            values[k] = values[k] == mark ? NAN : values[k];
    }
    const double least = encoding->least;
    const double most = encoding->most;
    int64_t kept = 0, present = 0;
#pragma omp simd reduction(+ : kept, present)
    for (int64_t k = 0; k < count; k++) {
        kept += (values[k] >= least) & (values[k] <= most);
        present += values[k] == values[k];
    }
    if (kept < present)
        return false;
    range->kept += kept;
    const double scale = encoding->scale, offset = encoding->offset;
    const int64_t packed = encoding->packed ? count : 0;
#pragma omp simd
    for (int64_t k = 0; k < packed; k++)
        values[k] = values[k] * scale + offset;
    return true;
}

void input_decode(const struct encoding *encoding, double *values, int64_t count,
                  struct range_count *range)
{
    for (int64_t first = 0; first < count; first += DECODED_AT_ONCE) {
        const int64_t end = min64(first + DECODED_AT_ONCE, count);
        if (encoding->unsigned_span != 0.0 ||
            !decode_plainly(encoding, values + first, end - first, range))
            for (int64_t k = first; k < end; k++)
                values[k] = decode(encoding, values[k], range);
    }
}

void range_count_merge(struct range_count *all, struct range_count part)
{
    if (part.removed) {
        all->least = all->removed ? fmin(all->least, part.least) : part.least;
        all->most = all->removed ? fmax(all->most, part.most) : part.most;
    }
    all->kept += part.kept;
    all->removed += part.removed;
}

bool input_blame_read(const struct input_variable *variable, int status, struct error *error)
{
    size_t length = 0;
    NETCDF_CHECK(nc_inq_path(variable->group, &length, NULL));
    char *path = allocate(length + 1, 1);
    NETCDF_CHECK(nc_inq_path(variable->group, NULL, path));
    char *name = input_full_name(variable);
    if (input_hdf5_check_filters(path, name, error))
        error_write(error, "the file is damaged (%s)", nc_strerror(status));
    free(path);
    free(name);
    return error_prefix(error, "cannot read '%s': ", variable->name);
}

static int read_enumerated(const struct input_variable *variable, const size_t *start,
                           const size_t *count, size_t total, double *values)
{
    unsigned char *bytes = allocate(total, 1);
    int status = nc_get_vara(variable->group, variable->id, start, count, bytes);
    for (size_t k = 0; k < total; k++)
        values[k] = bytes[k];
    free(bytes);
    return status;
}

bool input_read_single(const struct input_variable *variable, const size_t *start,
                       const size_t *count, float *values, struct error *error)
{
    struct h5_silence silence;
    h5_silence_begin(&silence);
    const int status = nc_get_vara_float(variable->group, variable->id, start, count, values);
    h5_silence_end(&silence);
    return status == NC_NOERR || input_blame_read(variable, status, error);
}

bool input_read(const struct input_variable *variable, const struct encoding *encoding,
                const size_t *start, const size_t *count, double *values, struct error *error)
{
    size_t total = 1;
    for (int k = 0; k < variable->rank; k++)
        total *= count[k];
    struct h5_silence silence;
    h5_silence_begin(&silence);
    int status = encoding->enumerated
                     ? read_enumerated(variable, start, count, total, values)
                     : nc_get_vara_double(variable->group, variable->id, start, count, values);
    h5_silence_end(&silence);
    return status == NC_NOERR || input_blame_read(variable, status, error);
}
