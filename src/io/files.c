#include "io/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void require(bool ok, const char *action, const char *path)
{
    if (!ok)
        fail("cannot %s %s: %s", action, path, strerror(errno));
}

static void sync_path(const char *path)
{
    int descriptor = open(path, O_RDONLY);
    require(descriptor >= 0, "open", path);
    /* Some file systems cannot sync a folder, and say so with EINVAL. */
    require(fsync(descriptor) == 0 || errno == EINVAL, "write", path);
    require(close(descriptor) == 0, "write", path);
}

static void rename_durably(const char *temporary, const char *path)
{
    require(rename(temporary, path) == 0, "create", path);
    char *copy = text_copy(path);
    sync_path(dirname(copy));
    free(copy);
}

void file_publish(const char *path)
{
    char *temporary = text_format("%s" TEMPORARY_SUFFIX, path);
    sync_path(temporary);
    rename_durably(temporary, path);
    free(temporary);
}

static void put(const char *path, const char *mode, const char *text)
{
    FILE *file = fopen(path, mode);
    require(file != NULL, "create", path);
    require(fputs(text, file) >= 0 && fclose(file) == 0, "write", path);
}

void file_write(const char *path, const char *text)
{
    char *temporary = text_format("%s" TEMPORARY_SUFFIX, path);
    file_remove(temporary);
    put(temporary, "w", text);
    free(temporary);
    file_publish(path);
}

void file_append(const char *path, const char *text)
{
    put(path, "a", text);
    sync_path(path);
}

void file_link(const char *path, const char *target)
{
    char *temporary = text_format("%s" TEMPORARY_SUFFIX, path);
    file_remove(temporary);
    require(symlink(target, temporary) == 0, "create the link", path);
    rename_durably(temporary, path);
    free(temporary);
}

void file_remove(const char *path)
{
    require(unlink(path) == 0 || errno == ENOENT, "remove", path);
}

char *file_read(const char *path, struct error *error)
{
    FILE *file = fopen(path, "r");
    struct text text = {0};
    char piece[4096];
    while (file && fgets(piece, sizeof piece, file))
        text_add(&text, "%s", piece);
    bool ok =
        (file && !ferror(file)) || error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (file)
        (void)fclose(file); /* it was only read */
    if (ok)
        return text_take(&text);
    free(text.chars);
    return NULL;
}

bool file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_same(const char *a, const char *b)
{
    struct stat one;
    struct stat other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool folder_make(const char *path, struct error *error)
{
    char *part = text_format("%s/", path);
    bool ok = true;
    for (char *slash = strchr(part + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = file_is_folder(part) || mkdir(part, 0777) == 0 ||
             (errno == EEXIST && file_is_folder(part)) ||
             error_set(error, "cannot create the folder %s: %s", part, strerror(errno));
        *slash = '/';
    }
    free(part);
    return ok && (access(path, W_OK | X_OK) == 0 ||
                  error_set(error, "cannot write in the folder %s: %s", path, strerror(errno)));
}
