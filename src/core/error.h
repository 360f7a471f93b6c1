/* The two ways in which things go wrong.
 *
 * Whatever all ranks can learn of, such as bad input, is returned in a `struct error`: the function
 * is false, and the ranks settle on one message with error_agree. A rank that cannot go on, and
 * cannot tell the others, calls `fail`. */
#ifndef HALOCLINE_CORE_ERROR_H
#define HALOCLINE_CORE_ERROR_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

enum exit_code { EXIT_FINISHED = 0, EXIT_FAILED = 1, EXIT_REFUSED = 2, EXIT_STOPPED = 75 };

/* One line of valid UTF-8, whatever went into it. */
struct error {
    char message[2048];
};

void error_write(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_write_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Both are false, so that a function can `return error_set(...)`. */
#define error_set(...) (error_write(__VA_ARGS__), false)
#define error_prefix(...) (error_write_prefix(__VA_ARGS__), false)

/* Gives the cause to this thread's innermost guard. Never call it inside an OpenMP region. */
void fail(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));

/* It may end the job. If it returns, the guard's cleanups run and `fail` jumps to its point. */
struct failure_handler {
    void (*handle)(void *user, const char *cause); /* may be NULL */
    void *user;
};

/* Undoes what must not outlive a failure, such as a thread or a lock. */
struct cleanup {
    void (*undo)(void *argument);
    void *argument;
    struct cleanup *next;
};

/* Where `fail` ends up. Each entry into the library, and each thread, has one on its stack. */
struct guard {
    jmp_buf point; /* the owner sets it, unless its handler never returns */
    struct failure_handler handler;
    struct error cause;
    struct cleanup *cleanups;
    struct guard *outer;
};

void guard_enter(struct guard *guard, struct failure_handler handler);
void guard_leave(struct guard *guard); /* also after a failure */

/* In nested pairs. `cleanup` lives on the caller's stack. Popping does not run it. */
void cleanup_push(struct cleanup *cleanup, void (*undo)(void *), void *argument);
void cleanup_pop(const struct cleanup *cleanup);

#define HUGE_PAGE ((size_t)2 << 20)
/* Asks for such pages where they fit, which spares most page faults. Returns the memory. */
void *with_huge_pages(void *memory, size_t bytes) __attribute__((returns_nonnull));

/* Zeroed memory, or `fail`. The caller frees it. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
