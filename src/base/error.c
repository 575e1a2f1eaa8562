#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local error_state thread_error;

error_state *error_thread_state(void)
{
    return &thread_error;
}

void error_record(amp_status code, const char *format, ...)
{
    error_state *error = &thread_error;
    if (error->stuck)
        return;
    /* The arguments may point into the old message. */
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(error->message, message, sizeof message);
    error->code = code;
    error->stuck = error->sticky;
    error->reported = false;
    error->serial++;
}

void error_null_handle(const char *call, const char *argument)
{
    error_state *error = &thread_error;
    if (error->code != AMP_OK && !error->reported)
        error->stuck = error->sticky;
    else
        error_record(AMP_ERR_ARGUMENT, "%s: %s is NULL", call, argument);
}

amp_status error_stuck(void)
{
    return thread_error.stuck ? thread_error.code : AMP_OK;
}

amp_status error_without_sticking(amp_status before, amp_status status)
{
    if (before == AMP_OK)
        thread_error.stuck = false;
    return status;
}

uint64_t error_recoveries(void)
{
    return thread_error.recoveries;
}

amp_status amp_error_code(void)
{
    return thread_error.code;
}

const char *amp_error_message(void)
{
    return thread_error.message;
}

void amp_error_clear(void)
{
    error_state *error = &thread_error;
    error->recoveries += error->stuck;
    error->code = AMP_OK;
    error->stuck = false;
    error->message[0] = '\0';
}

amp_status amp_error_set(amp_status code, const char *message)
{
    if (code != AMP_OK)
        error_record(code, "%s", message ? message : "no message was given");
    return code;
}
