/* A netCDF or HDF5 file opened for reading: its variables and their attributes.
 * Messages leave out the file's name. */
#ifndef HALOCLINE_INPUT_INPUT_FILE_H
#define HALOCLINE_INPUT_INPUT_FILE_H

#include "core/error.h"

#include <netcdf.h>
#include <stdint.h>

#define INPUT_MAX_RANK 32 /* as in HDF5 */

/* For questions about an open file. input_open has read the metadata, so no input fails them. */
#define NETCDF_CHECK(call) input_check((call), #call)
void input_check(int status, const char *call);

struct input_variable {
    int group, id;
    char name[NC_MAX_NAME + 1];
    nc_type type;
    int rank;
    int dimension[INPUT_MAX_RANK];
    int64_t length[INPUT_MAX_RANK];
};

/* A file on disk, or the bytes of one in memory, which are borrowed until it is closed. */
struct input_source {
    const char *path; /* not used if there is an image */
    const void *image;
    size_t image_bytes;
};

struct input_file {
    int id;
    void *mapping; /* what libnetcdf reads in place of the source, or NULL */
    size_t mapped_bytes;
};

/* Opens only whole, local, regular files that lead to no other, and images of such files. */
bool input_open(struct input_source source, struct input_file *file, struct error *error);
void input_close(struct input_file *file);

/* `name` may lead through groups, as in "ocean/sst". The message lists what the file has. */
bool input_find(int file, const char *name, struct input_variable *variable, struct error *error);

/* Looks for a variable that an attribute of `from` names: in its group, then in those above. */
bool input_find_near(const struct input_variable *from, const char *name,
                     struct input_variable *variable);

/* The variables of the group of `from`, then of those above. The caller frees the array. */
struct input_variable *input_neighbours(const struct input_variable *from, int *count);

/* Those of all groups, the root's first; `file` may be any group. The caller frees the array. */
struct input_variable *input_all_variables(int file, int *count);

/* "ocean/sst". The caller frees it. */
char *input_full_name(const struct input_variable *variable);

/* Plain HDF5 has no dimensions. libnetcdf makes some up, and only their lengths mean anything. */
bool input_axis_is_named(const struct input_variable *variable, int position);

/* A text attribute without blanks around it, or "" if there is none. The caller frees it. */
char *input_text(const struct input_variable *variable, const char *attribute);
bool input_has(const struct input_variable *variable, const char *attribute);
/* False unless the attribute is one number, or text that starts with one. */
bool input_number(const struct input_variable *variable, const char *name, double *number);

#endif
