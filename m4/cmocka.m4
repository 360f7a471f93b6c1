# HALOCLINE_CHECK_CMOCKA
# Only the unit tests need it, so its absence is an error only if it was asked for.
AC_DEFUN([HALOCLINE_CHECK_CMOCKA], [
cmocka_summary=yes
HALOCLINE_FIND_LIBRARY([cmocka], [cmocka.h], [], [cmocka], [],
    [AC_LANG_PROGRAM([[
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>]], [[assert_true(1);]])],
    [AS_IF([test "${with_cmocka:-no}" != no], [AC_MSG_ERROR([cmocka was asked for, but $lib_problem])])
     cmocka_summary="no: they need cmocka"])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$cmocka_summary" = yes])
])
