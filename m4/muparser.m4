# HALOCLINE_CHECK_MUPARSER
# Functions with user data came to the C interface in 2.3.3.
AC_DEFUN([HALOCLINE_CHECK_MUPARSER], [
HALOCLINE_FIND_LIBRARY([muparser], [muParserDLL.h], [], [muparser], [],
    [AC_LANG_PROGRAM([[
#include <stddef.h>
#include <muParserDLL.h>]], [[
    mupDefineFunUserData2(mupCreate(muBASETYPE_FLOAT), "f", NULL, NULL, 0);]])],
    [HALOCLINE_NOTE_MISSING([muparser 2.3.3 or later],
[Give --with-muparser=DIR, or install libmuparser-dev (Debian, Ubuntu),
muParser-devel (Fedora) or muparser (conda-forge).])])
])
