# HALOCLINE_CHECK_NETCDF
# It is linked beside the HDF5 already found, which exposes a netCDF that brings a second one.
AC_DEFUN([HALOCLINE_CHECK_NETCDF], [
AS_IF([test -n "$hdf5_files"], [netcdf_beside='H5open() +'], [netcdf_beside=])
HALOCLINE_FIND_LIBRARY([netcdf], [netcdf.h], [], [netcdf-mpi netcdf], [nc-config],
    [AC_LANG_PROGRAM([[
#include <netcdf.h>
#include <netcdf_filter.h>
int H5open(void);]], [[
    int file;
    return $netcdf_beside nc_open("", NC_NOWRITE, &file) +
        nc_inq_var_filter_ids(file, 0, NULL, NULL);]])],
    [HALOCLINE_NOTE_MISSING([netCDF-C 4.8 or later, built on the same HDF5,],
[Load its module, give --with-netcdf=DIR, or install libnetcdf-mpi-dev (Debian, Ubuntu),
netcdf-openmpi-devel (Fedora) or 'libnetcdf=*=mpi_openmpi*' (conda-forge).])])
])
