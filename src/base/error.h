/* The two ways in which things go wrong.
 *
 * Bad input is reported through a `struct error`: the function returns false, and the ranks later
 * settle on one message with error_agree. Anything else calls `fail`, which ends every rank. */
#ifndef HALOCLINE_BASE_ERROR_H
#define HALOCLINE_BASE_ERROR_H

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

/* Collective. True if every rank is `ok`; else all get the message of the first that is not. */
bool error_agree(bool ok, struct error *error);

/* Prints on rank 0 only, on standard error. */
void notice(const char *format, ...) PRINTF_LIKE(1);

/* Prints the cause and ends all ranks with EXIT_FAILED. Any one rank may call it. */
void fail(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));

/* Zeroed memory, or `fail`. The caller frees it. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
