/* Whether a file may be given to libnetcdf: it is regular and whole, of a format that is read, and
 * leads to no other file. Messages leave out the file's name. */
#ifndef HALOCLINE_IO_INPUT_FORMAT_H
#define HALOCLINE_IO_INPUT_FORMAT_H

#include "base/error.h"

bool input_format_check(const char *path, struct error *error);

#endif
