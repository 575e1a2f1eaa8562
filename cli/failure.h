/* How the program fails: a function records why and returns false, and main() reports it. */
#ifndef AMPKIT_CLI_FAILURE_H
#define AMPKIT_CLI_FAILURE_H

#include <ampkit/core.h>

enum { EXIT_FAILED_RUN = 1, EXIT_WRONG_CALL = 2 };

/* Each takes a printf format, and is false. */
#define FAIL(...) (failure_record(EXIT_FAILED_RUN, __VA_ARGS__), false)
#define WRONG_CALL(...) (failure_record(EXIT_WRONG_CALL, __VA_ARGS__), false)

/* Only the first failure is kept: later ones are its consequences. */
__attribute__((format(printf, 2, 3))) void failure_record(int exit_status, const char *format, ...);

/* Whether a call to the library succeeded. If not, its message is the failure. */
bool succeeded(amp_status status);

/* calloc(), with a failure recorded if it gives NULL. */
void *allocate(int64_t count, size_t size);

/* The same, holding a copy of `size` bytes. */
void *copy_of(const void *bytes, size_t size);

/* The exit status so far. */
int failure_status(void);

/* Prints the failure as one line after `prefix`, if there is one, and returns the exit status. */
int failure_report(const char *prefix);

#endif
