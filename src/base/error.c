#include "base/error.h"

#include "base/text.h"
#include "base/world.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Messages quote what the user typed, in any encoding, and "%.80s" may cut a character in half. */
__attribute__((format(printf, 2, 0))) static void write_list(struct error *error,
                                                             const char *format, va_list arguments)
{
    vsnprintf(error->message, sizeof error->message, format, arguments);
    text_make_printable(error->message);
}

void error_write(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_list(error, format, arguments);
    va_end(arguments);
}

void error_write_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    write_list(error, format, arguments);
    va_end(arguments);
    const size_t used = strlen(error->message);
    const size_t kept = strnlen(cause.message, sizeof cause.message - used - 1);
    memcpy(error->message + used, cause.message, kept);
    error->message[used + kept] = '\0';
    text_make_printable(error->message);
}

bool error_agree(bool ok, struct error *error)
{
    int first = (int)world_min_integer(ok ? world_size() : world_rank());
    if (first == world_size())
        return true;
    world_broadcast(error->message, sizeof error->message, first);
    return false;
}

void notice(const char *format, ...)
{
    if (world_rank() != 0)
        return;
    struct error line;
    va_list arguments;
    va_start(arguments, format);
    write_list(&line, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "halocline: %s\n", line.message);
}

void fail(const char *format, ...)
{
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    write_list(&cause, format, arguments);
    va_end(arguments);
    world_abort(cause.message, EXIT_FAILED);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail("out of memory: cannot allocate %zu x %zu bytes", count, size);
    return memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
    size_t bytes = 0;
    void *moved = NULL;
    if (!__builtin_mul_overflow(count ? count : 1, size, &bytes))
        moved = realloc(memory, bytes);
    if (!moved)
        fail("out of memory: cannot allocate %zu x %zu bytes", count, size);
    return moved;
}
