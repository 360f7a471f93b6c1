# HALOCLINE_CHOOSE_MPICC
# Sets CC to the MPI compiler, which compiles and links all C. Must precede AC_PROG_CC.
AC_DEFUN([HALOCLINE_CHOOSE_MPICC], [
AC_ARG_VAR([MPICC], [MPI C compiler (default: CC if that links MPI, else mpicc)])
AC_ARG_VAR([MPIRUN], [MPI launcher for the tests (default: the mpirun beside MPICC)])
dnl It has to link: conda and modules put mpi.h within reach of any compiler.
AS_IF([test -z "$MPICC" && test -n "$CC"], [
    printf '%s\n' '#include <mpi.h>' 'int main(void) { return MPI_Init(0, 0); }' >conftest.c
    AS_IF([$CC $CPPFLAGS $CFLAGS $LDFLAGS conftest.c -o conftest $LIBS >&AS_MESSAGE_LOG_FD 2>&1],
        [MPICC=$CC],
        [AC_MSG_NOTICE([CC=$CC does not link MPI; using an MPI compiler instead])])
    rm -f conftest.c conftest])
AS_IF([test -z "$MPICC"], [AC_CHECK_PROGS([MPICC], [mpicc mpiicx mpiicc])])
AS_IF([test -z "$MPICC"],
    [AC_MSG_ERROR([no MPI compiler found. Load an MPI module, give MPICC=PATH, or install
libopenmpi-dev (Debian, Ubuntu), openmpi-devel (Fedora) or openmpi (conda-forge).])])
set -- $MPICC
mpicc_path=`command -v "$[1]"` || AC_MSG_ERROR([MPICC=$MPICC: no such program])
mpi_bindir=`AS_DIRNAME(["$mpicc_path"])`
CC=$MPICC
])

# HALOCLINE_CHECK_MPI
# Requires MPI 3, and finds the launcher that belongs to the compiler.
AC_DEFUN([HALOCLINE_CHECK_MPI], [
AC_REQUIRE([HALOCLINE_SEARCH_FUNCTIONS])
AC_MSG_CHECKING([whether $CC links an MPI 3 program])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[
    MPI_Comm node;
    return MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);]])],
    [AC_MSG_RESULT([yes])
     mpi_files=`loaded "$mpi_pattern"`],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([$CC cannot build an MPI 3 program (see config.log). Give MPICC=PATH.])])
AC_MSG_CHECKING([whether MPI can be asked about its CUDA support])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif]], [[int (*volatile query)(void) = MPIX_Query_cuda_support; return !query;]])],
    [AC_MSG_RESULT([yes])
     AC_DEFINE([HAVE_MPI_CUDA_QUERY], [1], [MPI has MPIX_Query_cuda_support.])],
    [AC_MSG_RESULT([no])])
dnl Debian installs several MPIs side by side, as mpicc.mpich, mpirun.mpich and so on.
mpi_suffix=`echo "$mpicc_path" | sed -n 's|.*/mpicc\(\.[[a-z]]*\)$|\1|p'`
AS_IF([test -z "$MPIRUN"],
    [AC_PATH_PROGS([MPIRUN], [mpirun$mpi_suffix mpiexec$mpi_suffix srun], [], [$mpi_bindir:$PATH])])
])
