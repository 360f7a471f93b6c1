# The search that every library shares.

# HALOCLINE_SEARCH_FUNCTIONS
# The shell functions behind HALOCLINE_FIND_LIBRARY. Each try_* succeeds once lib_probe links,
# and leaves the flags in try_cflags and try_libs.
AC_DEFUN([HALOCLINE_SEARCH_FUNCTIONS], [
AC_ARG_VAR([PKG_CONFIG], [path of pkg-config, which is optional])
AC_PATH_PROG([PKG_CONFIG], [pkg-config], [false])

# Prints the files of the libraries, named by a pattern, that the program just linked loads.
loaded() {
    for file in `ldd ./conftest$EXEEXT 2>/dev/null | grep -E "^[[[:space:]]]*$[1]\.so" | cut -d' ' -f3`; do
        readlink -f "$file"
    done
}
mpi_pattern='libmpi(ch)?'
hdf5_pattern='libhdf5(_serial|_openmpi|_mpich)?'

# Whether that program loads anything of the pattern but the files given. Two MPIs or two HDF5s
# link without complaint, and fail only when they run.
loads_other() {
    files=`loaded "$[1]"`
    test -n "$[2]" && test -n "$files" && test "$files" != "$[2]"
}

try_flags() {
    try_cflags=$[1] try_libs=$[2]
    saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
    CPPFLAGS="$CPPFLAGS $found_cflags $try_cflags" LIBS="$found_libs $try_libs $LIBS"
    linked=no
    $lib_probe
    CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
    test $linked = yes
}

# The files must be under the prefix, or the compiler would quietly take the system's.
try_prefix() {
    test -f "$[1]/include/$lib_header" || return 1
    for dir in "$[1]/lib64" "$[1]/lib" "$[1]"; do
        test -f "$dir/lib$lib_name.so" || test -f "$dir/lib$lib_name.a" || continue
        try_flags "-I$[1]/include" "-L$dir -Wl,-rpath,$dir $lib_libs" && return 0
    done
    return 1
}

# Takes a command that runs pkg-config.
try_pkg_config() {
    for module in $lib_modules; do
        "$[@]" --exists $module 2>/dev/null || continue
        module_cflags=`"$[@]" --cflags $module`
        module_prefix=`"$[@]" --variable=prefix $module`
        module_libs=
        for flag in `"$[@]" --libs-only-L $module`; do
            module_libs="$module_libs $flag -Wl,-rpath,${flag#-L}"
        done
        # Debian's netcdf-mpi.pc names the wrong include folder, but the right prefix.
        if test "$module_prefix" != /usr && test -f "$module_prefix/include/$lib_header"; then
            module_cflags="-I$module_prefix/include $module_cflags"
        fi
        try_flags "$module_cflags" "$module_libs $lib_extra `"$[@]" --libs-only-l $module`" && return 0
    done
    return 1
}

try_installation() {
    try_prefix "$[1]" && return 0
    for dir in "$[1]"/lib*/pkgconfig "$[1]"/lib/*/pkgconfig; do
        test -d "$dir" || continue
        try_pkg_config env PKG_CONFIG_PATH="$dir" PKG_CONFIG_LIBDIR="$dir" $PKG_CONFIG && return 0
    done
    return 1
}

# Takes the prefixes that modules have announced.
try_everywhere() {
    for root in "$[@]" "${mpi_bindir%/bin}"; do
        test "$root" != /usr && test -n "$root" && try_prefix "$root" && return 0
    done
    try_flags "" "$lib_libs" || try_pkg_config $PKG_CONFIG
}

prefix_of_program() {
    command -v "$[1]" | sed -n 's|/bin/[[^/]]*$||p'
}
])

# HALOCLINE_FIND_LIBRARY(NAME, HEADER, EXTRA-LIBS, PKG-CONFIG-MODULES, PROGRAM-ON-PATH,
#                        TEST-PROGRAM, IF-MISSING)
# Sets NAME_CFLAGS and NAME_LIBS (in capitals) for libNAME. Flags or a folder that the user gave
# are the only ones tried. IF-MISSING may use $lib_problem, which says what was wrong.
AC_DEFUN([HALOCLINE_FIND_LIBRARY], [
AC_REQUIRE([HALOCLINE_SEARCH_FUNCTIONS])
m4_pushdef([UPPER], m4_toupper([$1]))
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [where $1 is installed])])
AC_ARG_VAR(UPPER[_CFLAGS], [compiler flags for $1, instead of a search])
AC_ARG_VAR(UPPER[_LIBS], [linker flags for $1, instead of a search])

probe_$1() {
    AC_LINK_IFELSE([$6], [
        AS_IF([loads_other "$hdf5_pattern" "$hdf5_files"],
            [lib_clash="the one found brings another HDF5 than $hdf5_files"],
            [loads_other "$mpi_pattern" "$mpi_files"],
            [lib_clash="the one found brings another MPI than that of $CC"],
            [linked=yes
             test $lib_name = hdf5 && hdf5_files=`loaded "$hdf5_pattern"`])])
}

lib_name=$1 lib_header=$2 lib_extra="$3" lib_libs="$3 -l$1" lib_modules="$4"
lib_probe=probe_$1 lib_clash= linked=no
AC_MSG_CHECKING([for $1])
AS_IF([test "$with_$1" = no],
    [lib_problem="--without-$1 was given"],
    [test -n "$UPPER[]_CFLAGS$UPPER[]_LIBS"],
    [lib_problem="UPPER[]_CFLAGS and UPPER[]_LIBS do not give a usable one"
     try_flags "$UPPER[]_CFLAGS" "${UPPER[]_LIBS:-$lib_libs}"],
    [test "${with_$1:-yes}" != yes],
    [lib_problem="there is no usable one in $with_$1"
     test -d "$with_$1" && try_installation "`cd "$with_$1" && pwd`"],
    [lib_problem="no usable one was found"
     try_everywhere "$UPPER[]_ROOT" "$UPPER[]_DIR" "$UPPER[]_HOME" "$EBROOT[]UPPER" \
         m4_ifval([$5], ["`prefix_of_program $5`"]) "$CONDA_PREFIX"])
AC_MSG_RESULT([$linked])
AS_IF([test $linked = yes],
    [UPPER[]_CFLAGS=`echo $try_cflags` UPPER[]_LIBS=`echo $try_libs`
     found_cflags="$found_cflags $try_cflags" found_libs="$found_libs $try_libs"],
    [lib_problem=${lib_clash:-$lib_problem}
     $7])
m4_popdef([UPPER])
])

# HALOCLINE_NOTE_MISSING(WHAT, ADVICE)
# Keeps the complaint, so that one run of configure names all that is missing.
AC_DEFUN([HALOCLINE_NOTE_MISSING], [missing_libraries="$missing_libraries

$1 is needed, but $lib_problem.
$2"])

AC_DEFUN([HALOCLINE_REPORT_MISSING], [
AS_IF([test -n "$missing_libraries"],
    [AC_MSG_ERROR([libraries are missing (config.log shows each attempt).$missing_libraries])])
])
