/* The thread's error record, and warnings. */
#ifndef AMPKIT_BASE_ERROR_H
#define AMPKIT_BASE_ERROR_H

#include <ampkit/core.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Returns early with the status of a call that failed. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        amp_status tried_ = (call);                                                                \
        if (tried_ != AMP_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)

/* Record an error, unless there is a sticky one, and give the value to return. Macros, so that
 * analysers can see that the value means failure. */
#define FAIL(code, ...) (error_record(code, __VA_ARGS__), (code))
#define FAIL_NULL(code, ...) (error_record(code, __VA_ARGS__), NULL)

void error_record(amp_status code, const char *format, ...) PRINTF_LIKE(2);

/* For a NULL handle: keeps the error that presumably produced it, else records one. */
void error_null_handle(const char *call, const char *argument);

/* The recorded code, for passing on a failure that was signalled by NULL. Never AMP_OK. */
static inline amp_status error_last(void)
{
    amp_status code = amp_error_code();
    return code == AMP_OK ? AMP_ERR_STATE : code;
}

static inline amp_status require_handle(const void *handle, const char *call, const char *argument)
{
    if (handle)
        return AMP_OK;
    error_null_handle(call, argument);
    return error_last();
}

static inline amp_status require_pointer(const void *pointer, const char *call,
                                         const char *argument)
{
    return pointer ? AMP_OK : FAIL(AMP_ERR_ARGUMENT, "%s: %s is NULL", call, argument);
}

/* The sticky error, or AMP_OK. Calls that change persistent state check it first. */
amp_status error_stuck(void);

/* Passes `status` through without making it sticky. `before` is what error_stuck() said when the
 * call began. */
amp_status error_without_sticking(amp_status before, amp_status status);

/* Counts how often the user has continued after a sticky error on this thread. */
uint64_t error_recoveries(void);

/* ---- For scopes ---- */

typedef struct error_state {
    amp_status code;
    bool sticky;   /* a scope is open */
    bool stuck;    /* and this error happened in it */
    bool reported; /* amp_scope_end() has returned it, so it explains no later NULL */
    uint64_t serial, recoveries;
    char message[1024];
} error_state;

error_state *error_thread_state(void);

#endif
