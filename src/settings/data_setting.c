#include "settings/data_setting.h"

#include "parse/lines.h"
#include "parse/values.h"
#include "system/files.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FORM                                                                                       \
    "FILE:VARIABLE, then optionally [INDEX], 'timed' or 'cyclic', 'majority' and 'fill NUMBER'"

static const char *const timing_words[] = {"timed", "cyclic", NULL};

/* The start of the word that ends at `end`, or before the space there. */
static char *word_before(const char *text, char *end)
{
    while (end > text && isblank((unsigned char)end[-1]))
        end--;
    while (end > text && !isblank((unsigned char)end[-1]))
        end--;
    return end;
}

/* The text is read from its end, because a path may hold spaces, colons and brackets. */
static bool cut_options(struct data_selection *data, char *text, struct error *error)
{
    for (;;) {
        char *last = word_before(text, text + strlen(text));
        char *before = word_before(text, last);
        bool fill = before > text && strncasecmp(before, "fill", 4) == 0 &&
                    isblank((unsigned char)before[4]) && !strchr(last, ':');
        /* After a colon, such a word is the variable. */
        const int timing = last > text && before[strcspn(before, " \t") - 1] != ':'
                               ? text_find(last, timing_words)
                               : -1;
        if (fill) {
            if (data->has_fill)
                return error_set(error, "'fill' is given twice");
            if (!value_number(last, &data->fill, error))
                return error_prefix(error, "fill: ");
            data->has_fill = true;
            *before = '\0';
        } else if (last > text && strcasecmp(last, "majority") == 0) {
            data->majority = true;
            *last = '\0';
        } else if (timing >= 0) {
            if (data->timing != DATA_STILL)
                return error_set(error, "give only one of 'timed' and 'cyclic'");
            data->timing = DATA_TIMED + timing;
            *last = '\0';
        } else {
            return true;
        }
        text_trim(text);
    }
}

static bool cut_indices(struct data_selection *data, char *text, struct error *error)
{
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ']';
         length = strlen(text_trim(text))) {
        char *open = strrchr(text, '[');
        if (!open)
            return error_set(error, "a ']' has no '['");
        if (data->index_count == DATA_MAX_INDICES)
            return error_set(error, "at most %d indices are allowed", DATA_MAX_INDICES);
        *open = '\0';
        text[length - 1] = '\0';
        if (strchr(open + 1, ','))
            return error_set(error, "each index needs its own brackets, as in [0][2]");
        memmove(data->indices + 1, data->indices, (size_t)data->index_count * sizeof(int64_t));
        data->index_count++;
        if (!value_count(text_trim(open + 1), 0, INT64_C(1) << 53, data->indices, error))
            return error_prefix(error, "index: ");
    }
    return true;
}

char *path_beside(const char *path, const char *beside)
{
    const char *slash = beside ? strrchr(beside, '/') : NULL;
    if (path[0] == '/' || !slash)
        return text_copy(path);
    return text_format("%.*s/%s", (int)(slash - beside), beside, path);
}

static bool read_source(struct data_selection *data, char *text, const char *beside,
                        struct error *error)
{
    if (strstr(text, "://") ||
        strncasecmp(text + (*text == '"' || *text == '\''), "file:/", 6) == 0)
        return error_set(error, "the path must be a local file, not a URL; download it first");
    char *colon = strrchr(text, ':');
    if (!colon)
        return error_set(error, "no variable is named in '%.200s'; expected " FORM, text);
    *colon = '\0';
    const char *path = text_unquote(text_trim(text));
    char *spelt = text_trim(colon + 1);
    const char *variable = text_unquote(spelt);
    if (*path == '\0' || *variable == '\0')
        return error_set(error, "no %s is named; expected " FORM, *path ? "variable" : "file");
    if (variable == spelt && strpbrk(variable, " \t["))
        return error_set(error, "cannot read '%.80s'; expected " FORM, variable);
    data->path = path_beside(path, beside);
    data->variable = text_copy(variable);
    return true;
}

/* Only digits and commas after the last colon are columns: a path may hold a colon too. */
static bool cut_columns(char *text, const char *quantity, int64_t columns[2], struct error *error)
{
    char *colon = strrchr(text, ':');
    if (!colon || strspn(colon + 1, "0123456789,- \t") != strlen(colon + 1))
        return true;
    *colon = '\0';
    char *comma = strchr(colon + 1, ',');
    if (!comma || strchr(comma + 1, ','))
        return error_set(error, "expected two columns, the year's and the %s's, as in FILE:3,4",
                         quantity);
    *comma = '\0';
    if (!value_count(text_trim(colon + 1), 1, LONGEST_LINE, &columns[0], error) ||
        !value_count(text_trim(comma + 1), 1, LONGEST_LINE, &columns[1], error))
        return error_prefix(error, "column: ");
    return columns[0] != columns[1] || error_set(error, "the two columns must differ");
}

char *table_name_read(char *text, const char *quantity, const char *beside, int64_t columns[2],
                      struct error *error)
{
    if (strstr(text, "://")) {
        error_write(error, "the path must be a local file, not a URL; download it first");
        return NULL;
    }
    if (!cut_columns(text, quantity, columns, error))
        return NULL;
    const char *path = text_unquote(text_trim(text));
    if (*path == '\0')
        error_write(error, "no file is named; expected %s, FILE or FILE:3,4", quantity);
    return *path ? path_beside(path, beside) : NULL;
}

char *table_name_text(const char *path, const int64_t columns[2])
{
    return columns[0] ? text_format("%s:%" PRId64 ",%" PRId64, path, columns[0], columns[1])
                      : text_copy(path);
}

static bool read_map(struct data_selection *data, const char *text, const char *beside,
                     struct error *error)
{
    char *copy = text_copy(text);
    bool ok = cut_options(data, copy, error);
    char *source = text_trim(text_unquote(copy));
    ok = ok && cut_indices(data, source, error) &&
         read_source(data, text_unquote(source), beside, error);
    free(copy);
    return ok;
}

/* A file's name may begin with the word too. */
bool data_setting_read(struct data_selection *data, const char *text, const char *beside,
                       struct error *error)
{
    const bool is_map = read_map(data, text, beside, error);
    const size_t length = strlen("table");
    if (strncasecmp(text, "table", length) != 0 || !isblank((unsigned char)text[length]) ||
        (is_map && file_exists(data->path)))
        return is_map;
    free(data->path);
    free(data->variable);
    *data = (struct data_selection){.name = data->name, .timing = DATA_TABLE};
    char *rest = text_copy(text + length);
    data->path = table_name_read(rest, "value", beside, data->columns, error);
    free(rest);
    return data->path != NULL;
}

void data_setting_free(struct data_selection *data)
{
    free(data->name);
    free(data->path);
    free(data->variable);
}

/* What to put around a variable's name so that it reads back. One with both quotes came in none. */
static const char *quote_for(const char *variable)
{
    if (!strpbrk(variable, " \t[]") && !strchr("\"'", *variable) && strncmp(variable, "//", 2) != 0)
        return "";
    return !strchr(variable, '"') ? "\"" : !strchr(variable, '\'') ? "'" : "";
}

char *data_setting_selection(const struct data_selection *data)
{
    struct text text = {0};
    const char *quote = quote_for(data->variable);
    text_add(&text, "%s%s%s", quote, data->variable, quote);
    for (int k = 0; k < data->index_count; k++)
        text_add(&text, "[%" PRId64 "]", data->indices[k]);
    if (data->timing != DATA_STILL)
        text_add(&text, " %s", timing_words[data->timing - DATA_TIMED]);
    if (data->majority)
        text_add(&text, " majority");
    if (data->has_fill)
        text_add(&text, " fill %s", number_text(data->fill).chars);
    return text_take(&text);
}
