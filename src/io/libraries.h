/* The versions of the file libraries that this program has loaded. */
#ifndef HALOCLINE_IO_LIBRARIES_H
#define HALOCLINE_IO_LIBRARIES_H

#include "base/text.h"

struct label library_hdf5_version(void);
struct label library_netcdf_version(void);

#endif
