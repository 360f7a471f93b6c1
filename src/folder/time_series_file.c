#include "folder/time_series_file.h"

#include "folder/folder.h"
#include "system/files.h"
#include "system/system.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_DELAY 1.0 /* seconds */
#define MOST_WAITING_BYTES (1 << 20)

static int columns_of(const char *line)
{
    int columns = 1;
    for (; *line; line++)
        columns += *line == ',';
    return columns;
}

static void save_or_fail(struct time_series_file *file, bool urgent)
{
    struct error error;
    if (!time_series_file_save(file, urgent, &error))
        fail("%s", error.message);
}

enum old_file { OLD_IS_WHOLE, OLD_IS_DAMAGED, OLD_IS_OTHER };

/* A last line without its end was cut short by a kill, and is no damage. */
static enum old_file copy_rows(FILE *old, struct time_series_file *copy, const char *header,
                               int64_t last_step)
{
    char *line = NULL;
    size_t room = 0;
    const bool has_header = getline(&line, &room, old) > 0 &&
                            strcspn(line, "\r\n") == strlen(header) &&
                            strncmp(line, header, strlen(header)) == 0;
    enum old_file found = has_header ? OLD_IS_WHOLE : OLD_IS_OTHER;
    while (has_header && getline(&line, &room, old) > 0 && strchr(line, '\n')) {
        line[strcspn(line, "\r\n")] = '\0';
        const int64_t step = isdigit((unsigned char)*line) ? strtoll(line, NULL, 10) : -1;
        if (*line && (step <= copy->last_step || columns_of(line) != columns_of(header))) {
            found = OLD_IS_DAMAGED;
        } else if (*line && step <= last_step) {
            text_add(&copy->waiting, "%s\n", line);
            copy->last_step = step;
            save_or_fail(copy, false);
        }
    }
    free(line);
    return found;
}

static enum old_file read_old(const char *path, struct time_series_file *copy, const char *header,
                              int64_t last_step)
{
    FILE *old = fopen(path, "re");
    if (!old && errno == ENOENT)
        return OLD_IS_WHOLE;
    if (!old)
        fail("cannot read %s: %s", path, strerror(errno));
    const enum old_file found = copy_rows(old, copy, header, last_step);
    const bool failed = ferror(old);
    if (fclose(old) != 0 || failed)
        fail("cannot read %s: %s", path, strerror(errno));
    return found;
}

void time_series_file_open(const struct context *context, struct time_series_file *file,
                           const char *folder, const char *header, bool moved, int64_t step)
{
    char *path = folder_path(folder, TIME_SERIES_NAME);
    *file = (struct time_series_file){text_copy(file_temporary(path).chars), .last_step = -1,
                                      .saved_at = clock_seconds()};
    file_remove(file->path);
    text_add(&file->waiting, "%s\n", header);
    const enum old_file old =
        moved && file_exists(path) ? OLD_IS_OTHER : read_old(path, file, header, step);
    save_or_fail(file, true);
    if (old != OLD_IS_WHOLE)
        folder_keep_aside(context, folder, TIME_SERIES_NAME,
                          old == OLD_IS_OTHER
                              ? "has other columns, or points at other places"
                              : "has lines that are not rows of this run, in order");
    struct error error;
    if (!file_publish(path, &error))
        fail("%s", error.message);
    free(file->path);
    file->path = path;
}

void time_series_file_add(struct time_series_file *file, int64_t step, const double *values,
                          int count)
{
    if (step <= file->last_step)
        return;
    file->last_step = step;
    text_add(&file->waiting, "%" PRId64, step);
    for (int k = 0; k < count; k++)
        text_add(&file->waiting, ",%.17g", values[k]);
    text_add(&file->waiting, "\n");
}

bool time_series_file_save(struct time_series_file *file, bool urgent, struct error *error)
{
    if (file->waiting.length == 0 || !(urgent || file->waiting.length > MOST_WAITING_BYTES ||
                                       clock_seconds() - file->saved_at > LONGEST_DELAY))
        return true;
    char *rows = text_take(&file->waiting);
    const bool ok = file_append(file->path, rows, error);
    free(rows);
    file->saved_at = clock_seconds();
    return ok;
}

void time_series_file_close(struct time_series_file *file)
{
    free(file->path);
    free(file->waiting.chars);
}
