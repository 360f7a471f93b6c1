#include "run/folder.h"

#include "base/text.h"
#include "base/world.h"
#include "io/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define DAMAGED_SUFFIX ".damaged"
/* The ranks of a job that was just killed may outlive its launcher by a moment. */
#define LOCK_TRIES 20
#define LOCK_PAUSE_NANOSECONDS 100000000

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

/* -1 unless the name is exactly that of a member of the series. */
static int64_t step_in_name(const char *name, enum series series)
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

static bool is_result(const char *name)
{
    struct label stem = label_format("%s", name);
    if (ends_with(stem.chars, TEMPORARY_SUFFIX) || ends_with(stem.chars, DAMAGED_SUFFIX))
        *strrchr(stem.chars, '.') = '\0';
    return marks_the_end(stem.chars) || strcmp(stem.chars, RECORD_NAME) == 0 ||
           strcmp(stem.chars, DIAGNOSTICS_NAME) == 0 ||
           step_in_name(stem.chars, SERIES_SNAPSHOT) >= 0 ||
           step_in_name(stem.chars, SERIES_CHECKPOINT) >= 0;
}

static int keep_results(const struct dirent *entry)
{
    return is_result(entry->d_name) || is_mpi_leftover(entry->d_name);
}

bool folder_list(const char *folder, struct listing *listing, struct error *error)
{
    *listing = (struct listing){0};
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, keep_results, alphasort);
    if (count < 0)
        return errno == ENOENT ||
               error_set(error, "cannot use the folder %s: %s", folder, strerror(errno));

    listing->names = allocate((size_t)count, sizeof(char *));
    listing->checkpoints = allocate((size_t)count, sizeof(int64_t));
    listing->count = count;
    for (int k = count - 1; k >= 0; k--) {
        listing->names[k] = text_copy(entries[k]->d_name);
        free(entries[k]);
        const int64_t step = step_in_name(listing->names[k], SERIES_CHECKPOINT);
        if (step < 0)
            continue;
        int at = listing->checkpoint_count++;
        for (; at > 0 && listing->checkpoints[at - 1] < step; at--)
            listing->checkpoints[at] = listing->checkpoints[at - 1];
        listing->checkpoints[at] = step;
    }
    free(entries);
    return true;
}

bool folder_list_shared(const char *folder, struct listing *listing, struct error *error)
{
    *listing = (struct listing){0};
    if (!error_agree(world_rank() != 0 || folder_list(folder, listing, error), error))
        return false;
    world_broadcast(&listing->checkpoint_count, sizeof listing->checkpoint_count, 0);
    if (!listing->checkpoints)
        listing->checkpoints = allocate((size_t)listing->checkpoint_count, sizeof(int64_t));
    world_broadcast(listing->checkpoints, (size_t)listing->checkpoint_count * sizeof(int64_t), 0);
    return true;
}

void listing_free(struct listing *listing)
{
    for (int k = 0; k < listing->count; k++)
        free(listing->names[k]);
    free(listing->names);
    free(listing->checkpoints);
    *listing = (struct listing){0};
}

bool folder_lock(const char *folder, struct folder_lock *lock, struct error *error)
{
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return true; /* listing it or making it says what is wrong */
    bool busy = true;
    for (int tries = 0; busy && tries < LOCK_TRIES; tries++) {
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
            *lock = (struct folder_lock){true, descriptor};
            return true;
        }
        busy = errno == EWOULDBLOCK;
        if (busy)
            (void)nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOSECONDS}, NULL);
    }
    (void)close(descriptor);
    return !busy || error_set(error,
                              "another run is using the folder %s; wait for it to end, or choose "
                              "another with --out",
                              folder);
}

void folder_unlock(struct folder_lock *lock)
{
    if (lock->held)
        (void)close(lock->descriptor);
    *lock = (struct folder_lock){0};
}

static void remove_named(const char *folder, const char *name)
{
    char *path = folder_path(folder, name);
    file_remove(path);
    free(path);
}

void folder_clear(const char *folder, const struct listing *listing, bool everything)
{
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

void folder_prune(const char *folder, int64_t step, int64_t keep)
{
    struct listing listing;
    struct error error;
    if (!folder_list(folder, &listing, &error))
        fail("%s", error.message);
    for (int k = 0; k < listing.checkpoint_count; k++)
        if (listing.checkpoints[k] <= step && keep-- <= 0)
            remove_named(folder, series_name(SERIES_CHECKPOINT, listing.checkpoints[k]).chars);
    listing_free(&listing);
}

void folder_set_aside(const char *folder, int64_t step)
{
    char *path = folder_series_path(folder, SERIES_CHECKPOINT, step);
    char *aside = text_format("%s" DAMAGED_SUFFIX, path);
    if (rename(path, aside) != 0)
        fail("cannot rename %s: %s", path, strerror(errno));
    free(aside);
    free(path);
}
