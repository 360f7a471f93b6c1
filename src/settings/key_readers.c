#include "settings/key_readers.h"

#include "formula/formula.h"
#include "parse/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LONGEST_VARIABLE 128

static bool choose(struct reading *reading, const char *const *choices, int *index)
{
    if (!value_choice(reading->text, choices, index, reading->error))
        return false;
    reading->identity = text_copy(choices[*index]);
    return true;
}

bool reading_is_word(struct reading *reading, const char *word)
{
    if (strcasecmp(reading->text, word) != 0)
        return false;
    reading->identity = text_copy(word);
    return true;
}

bool read_choice(struct reading *reading)
{
    int unused = 0;
    return choose(reading, reading->key->choices, reading->target ? reading->target : &unused);
}

bool read_device(struct reading *reading)
{
    return choose(reading, reading->request->device_names, reading->target);
}

bool read_halo(struct reading *reading)
{
    return choose(reading, reading->request->halo_names, reading->target);
}

bool read_scheme(struct reading *reading)
{
    struct settings *settings = reading->target;
    const char *names[MOST_SCHEMES + 1] = {NULL};
    for (int k = 0; k < MOST_SCHEMES && scheme_number(k); k++)
        names[k] = scheme_number(k)->name;
    int index = 0;
    if (!choose(reading, names, &index))
        return false;
    settings->scheme = scheme_number(index);
    if (settings->kind == MODEL_ENERGY_BALANCE && settings->scheme->with_radiation)
        settings->scheme = settings->scheme->with_radiation;
    return true;
}

bool read_switch(struct reading *reading)
{
    int index = 0;
    bool ok = choose(reading, reading->key->choices, &index);
    *(bool *)reading->target = index == 1;
    return ok;
}

bool read_geometry(struct reading *reading)
{
    int index = 0;
    bool ok = choose(reading, reading->key->choices, &index);
    *(enum geometry *)reading->target = index == 1 ? GEOMETRY_SPHERE : GEOMETRY_PLANE;
    return ok;
}

bool read_count(struct reading *reading)
{
    int64_t *count = reading->target;
    if (!value_count(reading->text, reading->key->least, reading->key->most, count, reading->error))
        return false;
    reading->identity = text_format("%" PRId64, *count);
    return true;
}

bool read_count_or_auto(struct reading *reading)
{
    return reading_is_word(reading, "auto") || read_count(reading);
}

bool read_count_or_all(struct reading *reading)
{
    return reading_is_word(reading, "all") || read_count(reading);
}

bool read_shape(struct reading *reading)
{
    int64_t *shape = reading->target;
    if (!value_shape(reading->text, shape, reading->error))
        return false;
    reading->identity = text_format("%" PRId64 "x%" PRId64, shape[AXIS_X], shape[AXIS_Y]);
    return true;
}

bool read_shape_or_auto(struct reading *reading)
{
    return reading_is_word(reading, "auto") || read_shape(reading);
}

bool read_number(struct reading *reading)
{
    const struct key *key = reading->key;
    double *number = reading->target;
    if (!value_number(reading->text, number, reading->error))
        return false;
    if (key->flags & KEY_POSITIVE && *number <= 0.0)
        return error_set(reading->error, "must be more than 0, not %.80s", reading->text);
    if (*number < key->lowest || *number > key->highest)
        return error_set(reading->error, "must be from %g to %g%s%s, not %.80s", key->lowest,
                         key->highest, key->unit ? " " : "", key->unit ? key->unit : "",
                         reading->text);
    reading->identity = text_copy(number_text(*number).chars);
    return true;
}

bool read_number_or_none(struct reading *reading)
{
    return reading_is_word(reading, "none") || read_number(reading);
}

bool read_length(struct reading *reading)
{
    double *metres = reading->target;
    if (!value_length(reading->text, metres, reading->error))
        return false;
    reading->identity = text_format("%s m", number_text(*metres).chars);
    return true;
}

bool read_wall_limit(struct reading *reading)
{
    double *seconds = reading->target;
    const char *text = reading->text;
    *seconds = INFINITY;
    if (reading_is_word(reading, "none"))
        return true;
    /* Slurm reads a bare number as minutes and 1:30 as 90 s, so neither is guessed at. */
    double number = 0.0;
    if (strchr(text, ':') ? !value_clock(text, seconds) : !text[value_scan_number(text, &number)])
        return error_set(reading->error, "must have a unit, such as '90 min', or be [D-]HH:MM:SS");
    if (!strchr(text, ':') && !value_duration(text, seconds, reading->error))
        return false;
    return *seconds > 0.0 || error_set(reading->error, "must be more than 0, or none");
}

bool read_step(struct reading *reading)
{
    double *seconds = reading->target;
    if (reading_is_word(reading, "auto"))
        return true;
    if (!value_duration(reading->text, seconds, reading->error))
        return false;
    if (*seconds == 0.0)
        return error_set(reading->error, "must be more than 0, or auto");
    reading->identity = text_format("%s s", number_text(*seconds).chars);
    return true;
}

bool read_end(struct reading *reading)
{
    return value_span(reading->text, false, reading->target, reading->error);
}

static bool read_repeat(struct reading *reading, bool may_be_wall)
{
    struct span *span = reading->target;
    if (reading_is_word(reading, "never")) {
        *span = (struct span){.kind = SPAN_NEVER};
        return true;
    }
    if (!value_span(reading->text, may_be_wall, span, reading->error))
        return false;
    return span->steps > 0 || span->seconds > 0.0 ||
           error_set(reading->error, "must be more than 0, or never");
}

bool read_interval(struct reading *reading)
{
    return read_repeat(reading, false);
}

bool read_wall_interval(struct reading *reading)
{
    return read_repeat(reading, true);
}

bool read_update_span(struct reading *reading)
{
    struct span *span = reading->target;
    if (!value_span(reading->text, false, span, reading->error))
        return false;
    reading->identity = span->kind == SPAN_STEPS
                            ? text_format("%" PRId64 " steps", span->steps)
                            : text_format("%s s", number_text(span->seconds).chars);
    return span->steps > 0 || span->seconds > 0.0 ||
           error_set(reading->error, "must be more than 0");
}

static bool read_edges(struct reading *reading, enum axis axis, const char *advice)
{
    struct grid *grid = reading->target;
    if (!value_pair(reading->text, &grid->from[axis], &grid->to[axis], reading->error))
        return false;
    if (grid->from[axis] >= grid->to[axis])
        return error_set(reading->error, "the first edge must be below the second in '%.80s'%s",
                         reading->text, advice);
    return true;
}

bool read_x_edges(struct reading *reading)
{
    return read_edges(reading, AXIS_X, "");
}

bool read_y_edges(struct reading *reading)
{
    return read_edges(reading, AXIS_Y, "");
}

bool read_longitudes(struct reading *reading)
{
    const struct grid *grid = reading->target;
    if (!read_edges(reading, AXIS_X,
                    "; to cross Greenwich or the date line, write -10 10 or 170 190"))
        return false;
    if (grid->to[AXIS_X] - grid->from[AXIS_X] > 360.0 + FULL_CIRCLE_ROUNDING)
        return error_set(reading->error, "'%.80s' spans more than 360 degrees", reading->text);
    return true;
}

bool read_latitudes(struct reading *reading)
{
    const struct grid *grid = reading->target;
    if (!read_edges(reading, AXIS_Y, ""))
        return false;
    if (grid->from[AXIS_Y] < -90.0 || grid->to[AXIS_Y] > 90.0)
        return error_set(reading->error, "'%.80s' goes past a pole; latitudes lie from -90 to 90",
                         reading->text);
    return true;
}

bool read_text(struct reading *reading)
{
    *(char **)reading->target = text_copy(reading->text);
    return true;
}

bool read_field(struct reading *reading)
{
    reading->identity = formula_normalise(reading->text);
    return read_text(reading);
}

bool read_variable(struct reading *reading)
{
    static const char *const taken[] = {"x", "y", "lon", "lat", "time", "bnds", "cell_area", NULL};
    const char *name = reading->text;
    size_t length = strlen(name);
    if (!isalpha((unsigned char)name[0]) || value_scan_name(name) != length ||
        length > LONGEST_VARIABLE)
        return error_set(reading->error,
                         "'%.80s' is not a plain name: a letter, then letters, digits and _, "
                         "at most %d in all",
                         name, LONGEST_VARIABLE);
    if (text_find(name, taken) >= 0 || (length > 5 && strcasecmp(name + length - 5, "_bnds") == 0))
        return error_set(reading->error, "the output files use the name '%s' for their grid", name);
    return read_text(reading);
}

bool read_boundary(struct reading *reading)
{
    static const char *const kinds[] = {"periodic", "insulated", "fixed", "flux", "fold", NULL};
    struct boundary *boundary = reading->target;
    size_t length = value_scan_name(reading->text);
    struct label word = label_format("%.*s", length > 0 ? (int)length : 80, reading->text);
    int index = 0;
    if (!value_choice(word.chars, kinds, &index, reading->error))
        return false;
    boundary->kind = BOUNDARY_PERIODIC + index;

    char *rest = text_copy(reading->text + length);
    const char *formula = text_trim(text_unquote(text_trim(rest)));
    if (*formula)
        boundary->formula = text_copy(formula);
    free(rest);
    if (boundary->kind != BOUNDARY_FIXED && boundary->kind != BOUNDARY_FLUX) {
        reading->identity = text_copy(kinds[index]);
        return !boundary->formula || error_set(reading->error, "'%s' takes no value", kinds[index]);
    }
    if (!boundary->formula)
        return error_set(reading->error, "'%s' needs a value, as in '%s 0'", kinds[index],
                         kinds[index]);
    char *normal = formula_normalise(boundary->formula);
    reading->identity = text_format("%s %s", kinds[index], normal);
    free(normal);
    return true;
}

bool read_data_name(struct reading *reading)
{
    if (value_scan_name(reading->text) != strlen(reading->text))
        return error_set(reading->error, "must be a name in [data], not '%.80s'", reading->text);
    reading->identity = text_lower(text_copy(reading->text));
    return true;
}
