/* A case's data files and formulas, as sources of a problem. */
#ifndef HALOCLINE_CASE_DATA_SOURCE_H
#define HALOCLINE_CASE_DATA_SOURCE_H

#include "core/calendar.h"
#include "formula/formula.h"
#include "input/dataset.h"
#include "parse/year_table.h"

/* What a name in a formula stands for. A map keeps the values of the last window, since several
 * formulas may ask for them in turn. Owns its source, its table and its values. */
struct named_data {
    const char *name;
    enum name_kind kind;
    struct source *source;     /* of a map; for one that changes, at step 0 */
    struct timeline *timeline; /* of a NAME_CHANGING_MAP; a part of its source */
    struct year_table table;   /* of a NAME_NUMBER in [data] */
    struct window window;
    double *values;
    int64_t room; /* for so many */
    bool in_a_formula;
    bool is_followed; /* by a field that changes with it, and does not only take its start */
};

/* These follow the case's own names, which so hide them. */
enum built_in { BUILT_IN_TIME, BUILT_IN_YEAR, BUILT_IN_STATE, BUILT_INS };

/* Owns its list. */
struct names {
    const struct grid *grid;
    struct named_data *each;
    int count; /* without the built-in ones */
    int64_t start_year;
    double start_seconds; /* from then to step 0 */
};

/* The list must have room for them. u is at first what `initial` will point to. */
void names_add_built_ins(struct names *names, struct source *const *initial);
void names_free(struct names *names);

/* From the start of start_year, at that time since step 0. */
static inline double names_years(const struct names *names, double seconds)
{
    return (names->start_seconds + seconds) / YEAR_SECONDS;
}

/* Gives the formula the values that its numbers have at that time since step 0. */
void names_set_time(const struct names *names, struct formula *formula, double seconds);

/* Borrows the dataset, which may be NULL, and the names. */
struct named_data named_dataset(const char *name, struct dataset *dataset,
                                const struct names *names);

/* NULL for a bad formula. */
struct formula *names_compile(const struct names *names, const char *text, struct error *error);
/* Its values at step 0. Takes over the formula, and borrows the names. */
struct source *formula_source(struct formula *formula, struct names *names);

#endif
