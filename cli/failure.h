/* How the program fails. A command runs in a scope, so the library keeps its first error, and a
 * function that meets one returns false. */
#ifndef AMPKIT_CLI_FAILURE_H
#define AMPKIT_CLI_FAILURE_H

#include <ampkit/library.h>

enum { EXIT_FAILED_RUN = 1, EXIT_USAGE_ERROR = 2 };

/* Each takes a printf format, and is false. */
#define FAIL(...) (failure_record(EXIT_FAILED_RUN, __VA_ARGS__), false)
#define USAGE_ERROR(...) (failure_record(EXIT_USAGE_ERROR, __VA_ARGS__), false)

__attribute__((format(printf, 2, 3))) void failure_record(int exit_status, const char *format, ...);

static inline bool all_is_well(void)
{
    return amp_error_stuck() == AMP_OK;
}

typedef struct failure {
    int exit_status; /* 0 if there was none */
    char message[1280];
} failure;

/* Clears and gives the error that sticks, with the library's options spelt as flags. */
failure failure_take(void);

/* Prints it as one line after `prefix`, unless it is empty, and returns the exit status. */
int failure_report(const failure *self, const char *prefix);

#endif
