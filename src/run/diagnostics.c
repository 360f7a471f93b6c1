#include "run/diagnostics.h"

#include "io/files.h"
#include "run/folder.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HEADER "step,time,min,max,mean,total"

/* Copies the rows whose steps lie from `first` to `last`. A row cut short has no newline. */
static void keep_rows(struct diagnostics *d, const char *rows, int64_t first, int64_t last)
{
    for (const char *end = NULL; (end = strchr(rows, '\n')); rows = end + 1) {
        const int64_t step = isdigit((unsigned char)*rows) ? strtoll(rows, NULL, 10) : -1;
        if (step >= first && step <= last && step > d->last_step) {
            text_add(&d->text, "%.*s\n", (int)(end - rows), rows);
            d->last_step = step;
        }
    }
}

static char *start_again(struct diagnostics *d)
{
    char *old = text_take(&d->text);
    text_add(&d->text, HEADER "%s\n", d->more_titles);
    d->last_step = -1;
    return old;
}

void diagnostics_open(struct diagnostics *d, const char *folder, const char *more_titles)
{
    *d = (struct diagnostics){.path = folder_path(folder, DIAGNOSTICS_NAME),
                              .more_titles = more_titles};
    free(start_again(d));
    if (file_exists(d->path)) {
        struct error error;
        char *old = file_read(d->path, &error);
        if (!old)
            fail("%s", error.message);
        keep_rows(d, old, 0, INT64_MAX);
        free(old);
    }
    file_write(d->path, d->text.chars);
    d->saved = d->text.length;
}

void diagnostics_add(struct diagnostics *d, int64_t step, double time, const struct statistics *s,
                     const char *more_columns)
{
    char *row = text_format("%" PRId64 ",%.17g,%.17g,%.17g,%.17g,%.17g%s\n", step, time, s->min,
                            s->max, s->mean, s->total, more_columns);
    if (step > d->last_step) {
        keep_rows(d, row, step, step);
    } else {
        char *old = start_again(d);
        keep_rows(d, old, 0, step - 1);
        keep_rows(d, row, step, step);
        keep_rows(d, old, step + 1, INT64_MAX);
        if (strcmp(old, d->text.chars) != 0)
            d->saved = 0;
        free(old);
    }
    free(row);
}

bool diagnostics_save(struct diagnostics *d, struct error *error)
{
    const size_t saved = d->saved;
    d->saved = d->text.length;
    if (saved == 0)
        return file_replace(d->path, d->text.chars, error);
    return saved == d->text.length || file_append(d->path, d->text.chars + saved, error);
}

void diagnostics_close(struct diagnostics *d)
{
    free(d->path);
    free(d->text.chars);
}
