/* libnetcdf follows every link of an HDF5 file as it opens it: into other files, and round a loop
 * until memory ends. HDF5 also reads a dataset's values from other files, and gives zeros if those
 * are gone. So the file is first gone through here, without opening any other. */
#ifndef HALOCLINE_IO_INPUT_HDF5_H
#define HALOCLINE_IO_INPUT_HDF5_H

#include "base/error.h"

/* True if the file is whole, holds all its own data, and has nothing that stops libnetcdf. */
bool input_hdf5_check(const char *path, struct error *error);

#endif
