/* Files that appear whole or not at all: written under a temporary name, synced, and renamed.
 * A failure to write ends the run. None of this is collective. */
#ifndef HALOCLINE_IO_FILES_H
#define HALOCLINE_IO_FILES_H

#include "base/error.h"

#define TEMPORARY_SUFFIX ".partial"

/* Gives the finished PATH.partial its real name, durably. */
void file_publish(const char *path);
void file_write(const char *path, const char *text);
void file_append(const char *path, const char *text);
/* Makes `path` a symbolic link to `target`, in place of what was there. */
void file_link(const char *path, const char *target);
/* It is no error if the file is not there. */
void file_remove(const char *path);

/* The text, for the caller to free; NULL if the file cannot be read. */
char *file_read(const char *path, struct error *error);

bool file_exists(const char *path);
bool file_is_folder(const char *path);
/* True if both names lead to one file. */
bool file_same(const char *a, const char *b);

/* Makes the folder and its parents, and checks that it can be written. */
bool folder_make(const char *path, struct error *error);

#endif
