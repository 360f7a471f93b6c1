#include "folder/folder.h"

#include "core/box.h"
#include "core/text.h"
#include "output/mpi_file.h"
#include "system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *prefix, *suffix, *link;
} series_names[] = {{"snapshot-", ".nc", "final.nc"}, {"checkpoint-", ".h5", "final.h5"}};

char *folder_path(const char *folder, const char *name)
{
    return text_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

static struct label series_name(enum series series, int64_t step)
{
    return label_format("%s%012" PRId64 "%s", series_names[series].prefix, step,
                        series_names[series].suffix);
}

char *folder_series_path(const char *folder, enum series series, int64_t step)
{
    return folder_path(folder, series_name(series, step).chars);
}

const char *folder_final_name(enum series series)
{
    return series_names[series].link;
}

int64_t step_in_name(const char *name, enum series series)
{
    const size_t length = strlen(series_names[series].prefix);
    if (strncmp(name, series_names[series].prefix, length) != 0)
        return -1;
    const int64_t step = strtoll(name + length, NULL, 10);
    return step >= 0 && strcmp(name, series_name(series, step).chars) == 0 ? step : -1;
}

static bool ends_with(const char *name, const char *suffix)
{
    return strlen(name) > strlen(suffix) &&
           strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

static bool marks_the_end(const char *name)
{
    return strcmp(name, SUMMARY_NAME) == 0 || strcmp(name, series_names[0].link) == 0 ||
           strcmp(name, series_names[1].link) == 0;
}

/* A checkpoint's first name, and what Open MPI keeps beside it. A kill leaves them. */
static bool is_mpi_leftover(const char *name)
{
    static const char *const endings[] = {".[0-9]*", ".locktest.[0-9]*", "-[0-9]*.lock",
                                          ".data.[0-9]*", ".metadata.[0-9]*"};
    bool found = false;
    for (int k = 0; !found && k < COUNT_OF(endings); k++)
        found =
            fnmatch(label_format("checkpoint-[0-9]*.h5" TEMPORARY_SUFFIX "%s", endings[k]).chars,
                    name, 0) == 0;
    return found;
}

/* The name without ".partial", ".damaged" or ".NUMBER.damaged". */
static struct label stem_of(const char *name)
{
    struct label stem = label_format("%s", name);
    const bool damaged = ends_with(stem.chars, DAMAGED_SUFFIX);
    if (damaged || ends_with(stem.chars, TEMPORARY_SUFFIX))
        *strrchr(stem.chars, '.') = '\0';
    char *dot = strrchr(stem.chars, '.');
    if (damaged && dot && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
        *dot = '\0';
    return stem;
}

bool name_is_of_series(const char *name, enum series series)
{
    const struct label stem = stem_of(name);
    return step_in_name(stem.chars, series) >= 0 ||
           strcmp(stem.chars, series_names[series].link) == 0;
}

bool name_is_result(const char *name)
{
    const struct label stem = stem_of(name);
    return strcmp(stem.chars, SUMMARY_NAME) == 0 || strcmp(stem.chars, RECORD_NAME) == 0 ||
           strcmp(stem.chars, DIAGNOSTICS_NAME) == 0 || strcmp(stem.chars, TIME_SERIES_NAME) == 0 ||
           name_is_of_series(name, SERIES_SNAPSHOT) || name_is_of_series(name, SERIES_CHECKPOINT) ||
           is_mpi_leftover(name);
}

bool is_mere_link(const char *path, enum series series)
{
    char *target = file_link_target(path);
    const bool mere = target && (step_in_name(target, series) >= 0 || file_leads_nowhere(path));
    free(target);
    return mere;
}

static int keep_results(const struct dirent *entry)
{
    return name_is_result(entry->d_name);
}

/* A user's own table may well have the name of the series. */
static bool is_other_series(const char *folder, const char *name)
{
    static const char titles[] = "step,time,year,mean,total";
    if (strncmp(name, TIME_SERIES_NAME, strlen(TIME_SERIES_NAME)) != 0)
        return false;
    char *path = folder_path(folder, name);
    char start[sizeof titles] = "";
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool is_ours = descriptor >= 0 && file_read_at(descriptor, start, strlen(titles), 0) &&
                         strcmp(start, titles) == 0;
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return !is_ours;
}

bool folder_list(const char *folder, struct listing *listing, struct error *error)
{
    *listing = (struct listing){0};
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, keep_results, alphasort);
    if (count < 0)
        return errno == ENOENT ||
               error_set(error, "cannot use the folder %s: %s", folder, strerror(errno));

    *listing = (struct listing){0, allocate((size_t)count, sizeof(char *))};
    for (int k = 0; k < count; k++) {
        if (!is_other_series(folder, entries[k]->d_name))
            listing->names[listing->count++] = text_copy(entries[k]->d_name);
        free(entries[k]);
    }
    free(entries);
    return true;
}

bool listing_has(const struct listing *listing, const char *name)
{
    bool found = false;
    for (int k = 0; !found && k < listing->count; k++)
        found = strcmp(listing->names[k], name) == 0;
    return found;
}

int64_t listing_last_step(const struct listing *listing, enum series series)
{
    int64_t last = -1;
    for (int k = 0; k < listing->count; k++)
        last = max64(last, step_in_name(listing->names[k], series));
    return last;
}

void listing_free(struct listing *listing)
{
    for (int k = 0; k < listing->count; k++)
        free(listing->names[k]);
    free(listing->names);
    *listing = (struct listing){0};
}

static void remove_named(const char *folder, const char *name)
{
    char *path = folder_path(folder, name);
    file_remove(path);
    free(path);
}

static int keep_trials(const struct dirent *entry)
{
    return fnmatch(TRIAL_PREFIX "0*", entry->d_name, 0) == 0;
}

/* They are not among the results: a run that was killed so early has not taken the folder. */
static void remove_trials(const char *folder)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, keep_trials, NULL);
    if (count < 0)
        fail("cannot use the folder %s: %s", folder, strerror(errno));
    for (int k = 0; k < count; k++) {
        remove_named(folder, entries[k]->d_name);
        free(entries[k]);
    }
    free(entries);
}

void folder_clear(const char *folder, const struct listing *listing, bool everything)
{
    remove_trials(folder);
    /* The record stays till last: if this is cut short, what is left is still known for what it is.
     */
    for (int k = 0; k < listing->count; k++) {
        const char *name = listing->names[k];
        if (everything
                ? strcmp(name, RECORD_NAME) != 0
                : marks_the_end(name) || ends_with(name, TEMPORARY_SUFFIX) || is_mpi_leftover(name))
            remove_named(folder, name);
    }
    if (everything)
        remove_named(folder, RECORD_NAME);
}

void folder_link_final(const char *folder, enum series series, int64_t step)
{
    char *path = folder_path(folder, series_names[series].link);
    file_link(path, series_name(series, step).chars);
    free(path);
}

char *folder_damaged_path(const char *path)
{
    char *aside = text_format("%s" DAMAGED_SUFFIX, path);
    for (int k = 2; file_exists(aside); k++) {
        free(aside);
        aside = text_format("%s.%d" DAMAGED_SUFFIX, path, k);
    }
    return aside;
}

void folder_set_aside(const char *path)
{
    char *aside = folder_damaged_path(path);
    if (rename(path, aside) != 0)
        fail("cannot rename %s: %s", path, strerror(errno));
    free(aside);
}

void folder_keep_aside(const struct context *context, const char *folder, const char *name,
                       const char *why)
{
    char *path = folder_path(folder, name);
    char *aside = folder_path(folder, label_format("kept-%s", name).chars);
    for (int k = 2; file_exists(aside); k++) {
        free(aside);
        aside = folder_path(folder, label_format("kept-%d-%s", k, name).chars);
    }
    if (rename(path, aside) != 0)
        fail("cannot rename %s: %s", path, strerror(errno));
    notice(context, "warning: %s %s, and is kept as %s", path, why, aside);
    free(aside);
    free(path);
}
