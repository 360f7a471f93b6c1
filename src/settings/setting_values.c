#include "settings/setting_values.h"

#include "parse/encoding.h"
#include "parse/lines.h"
#include "parse/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool setting_values_blame(const char *case_path, int line, struct error *error)
{
    if (!case_path)
        return false;
    if (line == ON_COMMAND_LINE)
        return error_prefix(error, "command line: ");
    if (line == 0)
        return error_prefix(error, "%s: ", case_path);
    return error_prefix(error, "%s:%d: ", case_path, line);
}

/* The value without its quotes, or NULL. The caller frees it. */
static char *clean_text(char *value, bool is_path, int line, struct error *error)
{
    char *bare = text_unquote(value);
    /* Outside paths and quotes, a comment needs no space before it. */
    if (bare == value && !is_path && line != ON_COMMAND_LINE)
        bare[strcspn(bare, "#;")] = '\0';
    bare = text_trim(bare);
    if (*bare == '\0') {
        error_write(error, "no value is given");
        return NULL;
    }
    for (const char *at = bare; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\t') {
            error_write(error, "the value holds a line break or another control character");
            return NULL;
        }
    return is_path && line == ON_COMMAND_LINE ? text_copy(bare) : encoding_to_utf8(bare);
}

static bool add_data(struct setting_values *values, const char *name, char *value, int line,
                     struct error *error)
{
    if (*name == '\0' || value_scan_name(name) != strlen(name))
        return error_set(error,
                         "'%.80s' in [data] is not a name that a formula can use: a letter, then "
                         "letters, digits and _",
                         name);
    char *text = clean_text(value, true, line, error);
    if (!text)
        return error_prefix(error, "data.%.80s: ", name);
    if (values->data_count == values->data_capacity) {
        values->data_capacity = 2 * values->data_capacity + 8;
        values->of_data =
            reallocate(values->of_data, (size_t)values->data_capacity, sizeof *values->of_data);
    }
    values->of_data[values->data_count] =
        (struct data_value){text_copy(name), text, line, values->data_count};
    values->data_count++;
    return true;
}

static bool add_point(struct setting_values *values, const char *name, char *value, int line,
                      struct error *error)
{
    static const char *const columns[] = {"step", "time", "year", "mean", "total", NULL};
    if (*name == '\0' || value_scan_name(name) != strlen(name))
        return error_set(
            error, "'%.80s' in [points] is not a plain name: a letter, then letters, digits and _",
            name);
    if (text_find(name, columns) >= 0)
        return error_set(error, "points.%s: the series has a column of that name already", name);
    int k = 0;
    while (k < values->point_count && strcmp(values->of_points[k].name, name) != 0)
        k++;
    if (k < values->point_count && line != ON_COMMAND_LINE)
        return error_set(error, "points.%.80s is given twice, first on line %d", name,
                         values->of_points[k].line);
    char *text = clean_text(value, false, line, error);
    if (!text)
        return error_prefix(error, "points.%.80s: ", name);
    if (k == values->point_count) {
        values->of_points =
            reallocate(values->of_points, (size_t)++values->point_count, sizeof *values->of_points);
        values->of_points[k] = (struct data_value){.name = text_copy(name)};
    }
    free(values->of_points[k].text);
    values->of_points[k].text = text;
    values->of_points[k].line = line;
    return true;
}

static bool add_value(struct setting_values *values, const char *section, const char *name,
                      char *value, int line, struct error *error)
{
    if (strcmp(section, "data") == 0)
        return add_data(values, name, value, line, error);
    if (strcmp(section, "points") == 0)
        return add_point(values, name, value, line, error);
    int index = 0;
    if (!key_look_up(section, name, &index, error))
        return false;
    struct setting_value *slot = &values->of_key[index];
    if (slot->text && line != ON_COMMAND_LINE)
        return error_set(error, "%s is given twice, first on line %d", keys[index].name,
                         slot->line);
    free(slot->text);
    slot->text = clean_text(value, keys[index].flags & KEY_PATH, line, error);
    slot->line = line;
    return slot->text || error_prefix(error, "%s: ", keys[index].name);
}

static bool add_file(const struct context *context, struct setting_values *values, const char *path,
                     struct error *error)
{
    char *text = lines_load(context, path, error);
    if (!text)
        return false;
    struct lines lines = {.rest = text};
    bool ok = lines_next(&lines, error);
    while (ok && lines.kind != LINE_END) {
        if (lines.kind == LINE_SECTION)
            ok = key_check_section(lines.section, error);
        else
            ok = add_value(values, lines.section, lines.key, lines.value, lines.number, error);
        ok = ok && lines_next(&lines, error);
    }
    free(text);
    return ok || setting_values_blame(path, lines.number, error);
}

static bool add_override(struct setting_values *values, const char *override, struct error *error)
{
    size_t dot = strcspn(override, ".=");
    size_t sign = strcspn(override, "=");
    if (override[dot] != '.' || override[sign] != '=')
        return error_set(error, "--set needs SECTION.KEY=VALUE, not '%.80s'", override);
    if (strlen(override) > LONGEST_LINE)
        return error_set(error, "'%.40s...' is too long: the limit is %d bytes", override,
                         LONGEST_LINE);
    char *copy = text_copy(override);
    copy[dot] = '\0';
    copy[sign] = '\0';
    const char *section = text_lower(text_trim(copy));
    bool ok = key_check_section(section, error) &&
              add_value(values, section, text_lower(text_trim(copy + dot + 1)),
                        text_trim(copy + sign + 1), ON_COMMAND_LINE, error);
    free(copy);
    return ok;
}

bool settings_check_override(const char *case_path, const char *override, struct error *error)
{
    struct setting_values values = {.of_key = allocate((size_t)key_count, sizeof *values.of_key)};
    const bool ok = add_override(&values, override, error);
    setting_values_free(&values);
    return ok || setting_values_blame(case_path, ON_COMMAND_LINE, error);
}

static int by_name_then_order(const void *left, const void *right)
{
    const struct data_value *a = left;
    const struct data_value *b = right;
    int names = strcmp(a->name, b->name);
    return names != 0 ? names : a->order - b->order;
}

/* Sorts the data by name, and keeps the last of each. */
static bool merge_data(struct setting_values *values, const char *path, struct error *error)
{
    struct data_value *data = values->of_data;
    if (values->data_count == 0)
        return true;
    qsort(data, (size_t)values->data_count, sizeof *data, by_name_then_order);
    for (int k = 1; k < values->data_count; k++)
        if (data[k].line != ON_COMMAND_LINE && strcmp(data[k - 1].name, data[k].name) == 0) {
            error_write(error, "data.%.80s is given twice, first on line %d", data[k].name,
                        data[k - 1].line);
            return setting_values_blame(path, data[k].line, error);
        }
    int kept = 0;
    for (int k = 0; k < values->data_count; k++) {
        if (k + 1 < values->data_count && strcmp(data[k].name, data[k + 1].name) == 0) {
            free(data[k].name);
            free(data[k].text);
        } else {
            data[kept++] = data[k];
        }
    }
    values->data_count = kept;
    return true;
}

bool setting_values_gather(const struct context *context, struct setting_values *values,
                           const struct settings_request *request, struct error *error)
{
    *values = (struct setting_values){0};
    values->of_key = allocate((size_t)key_count, sizeof *values->of_key);
    if (request->case_path && !add_file(context, values, request->case_path, error))
        return false;
    for (int k = 0; request->overrides && request->overrides[k]; k++)
        if (!add_override(values, request->overrides[k], error))
            return setting_values_blame(request->case_path, ON_COMMAND_LINE, error);
    return merge_data(values, request->case_path, error);
}

void setting_values_free(struct setting_values *values)
{
    for (int k = 0; k < key_count; k++) {
        free(values->of_key[k].text);
        free(values->of_key[k].listed);
        free(values->of_key[k].identity);
    }
    for (int k = 0; k < values->data_count; k++) {
        free(values->of_data[k].name);
        free(values->of_data[k].text);
    }
    for (int k = 0; k < values->point_count; k++) {
        free(values->of_points[k].name);
        free(values->of_points[k].text);
    }
    free(values->of_points);
    free(values->of_key);
    free(values->of_data);
}
