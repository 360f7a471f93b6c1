#include "core/error.h"

#include "core/text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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

static _Thread_local struct guard *innermost;

void guard_enter(struct guard *guard, struct failure_handler handler)
{
    guard->handler = handler;
    guard->cause.message[0] = '\0';
    guard->cleanups = NULL;
    guard->outer = innermost;
    innermost = guard;
}

void guard_leave(struct guard *guard)
{
    innermost = guard->outer;
}

void cleanup_push(struct cleanup *cleanup, void (*undo)(void *), void *argument)
{
    *cleanup = (struct cleanup){undo, argument, innermost->cleanups};
    innermost->cleanups = cleanup;
}

void cleanup_pop(const struct cleanup *cleanup)
{
    innermost->cleanups = cleanup->next;
}

void fail(const char *format, ...)
{
    struct guard *guard = innermost;
    if (!guard)
        abort(); /* a fault in the program: there is nobody to tell */
    /* A cleanup that fails comes back here. The first cause is the one that counts. */
    if (!*guard->cause.message) {
        va_list arguments;
        va_start(arguments, format);
        write_list(&guard->cause, format, arguments);
        va_end(arguments);
        if (guard->handler.handle)
            guard->handler.handle(guard->handler.user, guard->cause.message);
    }
    while (guard->cleanups) {
        const struct cleanup *cleanup = guard->cleanups;
        cleanup_pop(cleanup);
        cleanup->undo(cleanup->argument);
    }
    longjmp(guard->point, 1);
}

void *with_huge_pages(void *memory, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    const size_t before = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= before + HUGE_PAGE) /* Only a hint. */
        (void)madvise((char *)memory + before, (bytes - before) / HUGE_PAGE * HUGE_PAGE,
                      MADV_HUGEPAGE);
#endif
    return memory;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail("out of memory: cannot allocate %zu x %zu bytes", count, size);
    return with_huge_pages(memory, count * size);
}

void *reallocate(void *memory, size_t count, size_t size)
{
    size_t bytes = 0;
    void *moved = NULL;
    if (!__builtin_mul_overflow(count ? count : 1, size, &bytes))
        moved = realloc(memory, bytes);
    if (!moved)
        fail("out of memory: cannot allocate %zu x %zu bytes", count, size);
    return with_huge_pages(moved, bytes);
}
