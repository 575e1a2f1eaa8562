#include "failure.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int status_at_exit;
static char message[2 * PATH_MAX + 256]; /* a mismatch names two files */

void failure_record(int exit_status, const char *format, ...)
{
    if (status_at_exit != 0)
        return;
    status_at_exit = exit_status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

bool succeeded(amp_status status)
{
    return status == AMP_OK || FAIL("%s", amp_error_message());
}

void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory)
        failure_record(EXIT_FAILED_RUN, "out of memory: cannot allocate %.0f bytes",
                       (double)count * (double)size);
    return memory;
}

void *copy_of(const void *bytes, size_t size)
{
    void *copy = allocate(1, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

int failure_status(void)
{
    return status_at_exit;
}

int failure_report(const char *prefix)
{
    /* A path may hold line breaks and terminal escapes. */
    for (char *c = message; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    if (message[0])
        fprintf(stderr, "ampkit: %s%s\n", prefix, message);
    return status_at_exit;
}
