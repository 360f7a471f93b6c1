#include "smooth/draft.h"

#include "system/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A second command that writes to the same path takes over the temporary name. */
static bool is_still_ours(const struct draft *draft)
{
    struct stat now;
    return stat(file_temporary(draft->path).chars, &now) == 0 &&
           now.st_dev == draft->identity.st_dev && now.st_ino == draft->identity.st_ino;
}

/* The file is not closed: after a failed write, that can crash or hang. */
static _Noreturn void give_up(const struct draft *draft, const char *cause)
{
    if (is_still_ours(draft))
        file_abandon(draft->path);
    fail("cannot write %s: %s", draft->path, cause);
}

void draft_check(const struct draft *draft, int status)
{
    if (status == NC_NOERR)
        return;
    /* The library hides the system's reason behind a general one. */
    const bool from_system = errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO;
    give_up(draft, from_system ? strerror(errno) : nc_strerror(status));
}

static bool check_path(const char *path, const char *input, bool overwrite, struct error *error)
{
    struct stat status;
    if (!*path)
        return error_set(error, "the output's name is empty");
    if (file_same(path, input))
        return error_set(error, "%s is the input, which is never replaced; name another output",
                         path);
    if (file_same(file_temporary(path).chars, input))
        return error_set(error, "the input has the temporary name of %s; name another output",
                         path);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "%s is %s; name a file for the output", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    return overwrite || !file_exists(path) ||
           error_set(error, "%s exists; give --overwrite to replace it", path);
}

bool draft_create(struct draft *draft, const char *path, const char *input, bool overwrite,
                  struct error *error)
{
    *draft = (struct draft){.path = path, .overwrite = overwrite};
    if (!check_path(path, input, overwrite, error))
        return false;
    const struct temporary_name temporary = file_temporary(path);
    file_abandon(path);
    const int descriptor = open(temporary.chars, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (descriptor < 0)
        return error_set(error, "cannot create %s: %s", path, strerror(errno));
    /* libnetcdf takes what looks like a URL for one. A real path never does. */
    char *real = realpath(temporary.chars, NULL);
    if (fstat(descriptor, &draft->identity) != 0 || close(descriptor) != 0 || !real)
        give_up(draft, strerror(errno));
    /* It also reads a backslash as "/", and so would write to a file that was not named. */
    if (strchr(real, '\\')) {
        file_abandon(path);
        error_write(error, "the netCDF library cannot write to a path with a backslash: %s", real);
        free(real);
        return false;
    }
    DRAFT_CHECK(draft, nc_create(real, NC_NETCDF4 | NC_CLOBBER, &draft->file));
    free(real);
    return true;
}

/* Only a hint: a failure shows when the file is synced. */
void draft_hurry(const struct draft *draft)
{
    const int descriptor = open(file_temporary(draft->path).chars, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    (void)sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    (void)close(descriptor);
}

void draft_publish(struct draft *draft)
{
    DRAFT_CHECK(draft, nc_sync(draft->file));
    DRAFT_CHECK(draft, nc_close(draft->file));
    if (!is_still_ours(draft))
        give_up(draft, "its temporary file was removed, perhaps by another command that writes it");
    if (!draft->overwrite && file_exists(draft->path))
        give_up(draft, "a file of that name has appeared meanwhile");
    struct error error;
    if (file_publish(draft->path, &error))
        return;
    file_abandon(draft->path);
    fail("%s", error.message);
}

void draft_abandon(struct draft *draft)
{
    DRAFT_CHECK(draft, nc_close(draft->file));
    if (is_still_ours(draft))
        file_abandon(draft->path);
}
