# HALOCLINE_CHECK_NETCDF
# It is linked beside the HDF5 already found, which exposes a netCDF that brings a second one.
AC_DEFUN([HALOCLINE_CHECK_NETCDF], [
HALOCLINE_FIND_LIBRARY([netcdf], [netcdf.h], [], [netcdf-mpi netcdf], [nc-config],
    [AC_LANG_PROGRAM([[
#include <netcdf.h>
#if __has_include(<hdf5.h>)
#include <hdf5.h>
#else
#define H5open() 0
#endif]], [[
    int file;
    return H5open() + nc_open("", NC_NOWRITE, &file);]])],
    [HALOCLINE_NOTE_MISSING([netCDF-C, built on the same HDF5,],
[Load its module, give --with-netcdf=DIR, or install libnetcdf-mpi-dev (Debian, Ubuntu),
netcdf-openmpi-devel (Fedora) or 'libnetcdf=*=mpi_openmpi*' (conda-forge).])])
])
