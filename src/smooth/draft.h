/* A netCDF-4 file that appears whole or not at all. One rank has it, and nothing is collective. */
#ifndef HALOCLINE_SMOOTH_DRAFT_H
#define HALOCLINE_SMOOTH_DRAFT_H

#include "core/error.h"

#include <errno.h>
#include <netcdf.h>
#include <sys/stat.h>

struct draft {
    const char *path; /* not owned */
    bool overwrite;
    int file;
    struct stat identity; /* of the temporary file */
};

/* A call that fails removes the draft, and ends the run. */
#define DRAFT_CHECK(draft, call) draft_check((draft), (errno = 0, (call)))
void draft_check(const struct draft *draft, int status);

/* Refuses a path that cannot be written, or whose writing would harm the file `input`. */
bool draft_create(struct draft *draft, const char *path, const char *input, bool overwrite,
                  struct error *error);

/* Sets the disk to work on what has been written so far, and does not wait for it. */
void draft_hurry(const struct draft *draft);

/* One of these ends a draft that was created. */
void draft_publish(struct draft *draft);
void draft_abandon(struct draft *draft);

#endif
