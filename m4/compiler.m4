# HALOCLINE_IF_FLAG(FLAG, IF-ACCEPTED, [IF-NOT])
AC_DEFUN([HALOCLINE_IF_FLAG], [
AC_MSG_CHECKING([whether $CC accepts $1])
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -Werror $1"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])], [accepted=yes], [accepted=no])
CFLAGS=$saved_CFLAGS
AC_MSG_RESULT([$accepted])
AS_IF([test $accepted = yes], [$2], [$3])
])

# HALOCLINE_REQUIRE_EXACT_MATH
# Results have the same bits on every device only if no compiler rearranges the arithmetic.
AC_DEFUN([HALOCLINE_REQUIRE_EXACT_MATH], [
for flag in $CC $CPPFLAGS $CFLAGS $LDFLAGS $NVCCFLAGS; do
    AS_CASE([$flag],
        [*-ffast-math* | *-Ofast* | -fast | -funsafe-math-optimizations | -fassociative-math | \
         -freciprocal-math | -ffinite-math-only | -fno-signed-zeros | -ffp-contract=fast* | \
         -ffp-contract=on | -f*p-model=fast* | -mdaz-ftz | *-use_fast_math | *-fmad=true],
        [AC_MSG_ERROR([$flag changes the arithmetic, so results would differ between devices
and layouts. Remove it from the compiler flags.])])
done
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error fast math
#endif
int exact;]])], [],
    [AC_MSG_ERROR([$CC uses fast math by default. Turn it off in CFLAGS (Intel: -fp-model=precise).])])
HALOCLINE_IF_FLAG([-ffp-contract=off],
    [PROJECT_CFLAGS="$PROJECT_CFLAGS -ffp-contract=off"],
    [AC_MSG_ERROR([$CC does not accept -ffp-contract=off. Use an MPI built on GCC or Clang.])])
])

# HALOCLINE_CHECK_OPENMP
# Without threads, the kernels still want their "omp simd" loops vectorised.
AC_DEFUN([HALOCLINE_CHECK_OPENMP], [
AC_OPENMP
AS_IF([test -n "$OPENMP_CFLAGS"], [openmp_summary=$OPENMP_CFLAGS], [
    openmp_summary="no: one thread for each rank"
    for flag in -fopenmp-simd -Wno-unknown-pragmas; do
        HALOCLINE_IF_FLAG([$flag], [OPENMP_CFLAGS="$OPENMP_CFLAGS $flag"])
    done])
])

# HALOCLINE_CHECK_TARGET_CLONES
# The attribute is that of kernels/cpu/kernels.h. It needs the linker and the C library too.
AC_DEFUN([HALOCLINE_CHECK_TARGET_CLONES], [
AC_MSG_CHECKING([for the target_clones attribute])
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -Werror"
AC_LINK_IFELSE([AC_LANG_SOURCE([[
__attribute__((target_clones("avx512f", "fma", "default"))) static int twice(int n)
{
    return 2 * n;
}
int main(int argc, char **argv) { return twice(argc) + !argv; }]])],
    [AC_MSG_RESULT([yes])
     AC_DEFINE([HAVE_TARGET_CLONES], [1], [A function can be built for several instruction sets.])],
    [AC_MSG_RESULT([no])])
CFLAGS=$saved_CFLAGS
])

# HALOCLINE_CHECK_COMPILER
# Sets PROJECT_CFLAGS, OPENMP_CFLAGS, and KERNEL_CFLAGS, which follow CFLAGS for the CPU kernels.
AC_DEFUN([HALOCLINE_CHECK_COMPILER], [
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
HALOCLINE_IF_FLAG([-std=c11], [PROJECT_CFLAGS=-std=c11], [AC_MSG_ERROR([a C11 compiler is needed])])
HALOCLINE_REQUIRE_EXACT_MATH
HALOCLINE_IF_FLAG([-Wall -Wextra -Wshadow], [PROJECT_CFLAGS="$PROJECT_CFLAGS -Wall -Wextra -Wshadow"])
AS_IF([test "$enable_werror" = yes], [PROJECT_CFLAGS="$PROJECT_CFLAGS -Werror"])
AS_CASE([" $CFLAGS "], [*" -O0 "* | *" -Og "* | *" -O1 "*], [KERNEL_CFLAGS=], [KERNEL_CFLAGS=-O3])
AC_SUBST([PROJECT_CFLAGS])
AC_SUBST([KERNEL_CFLAGS])
HALOCLINE_CHECK_OPENMP
HALOCLINE_CHECK_TARGET_CLONES
])
