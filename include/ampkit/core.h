/* Ownership, errors, warnings and threads. These rules hold for the whole API.
 *
 * Ownership. Tensors, modules, optimizers and the rest are opaque handles with
 * atomic reference counts. Every call borrows its arguments. A call that
 * returns "a new reference" gives it to the thread's innermost scope, which
 * releases it when it ends; with no scope open, the caller must release it.
 *
 * Errors. Nothing aborts. A call that fails returns NULL or a status, and records a code and a
 * message for its thread. A NULL handle is treated as the result of a call that failed: the call
 * that gets it fails too and keeps the first message, so calls nest. Any call that allocates can
 * fail with AMP_ERR_MEMORY, and any call with AMP_ERR_ARGUMENT for a NULL pointer.
 *
 * Inside a scope the first error is sticky: amp_scope_end() returns it, and ops and the calls that
 * change persistent state (backward, step, update) refuse to run until amp_error_clear() or the end
 * of the outermost scope. With no scope open errors are not sticky, so check each return value.
 *
 * Options. A struct that starts with `size` may grow in later releases. Prepare
 * it with its initialiser, init(&options, sizeof options), then set fields.
 * NULL in place of options means the defaults. For a struct that a call fills
 * in, pass its size beside it.
 *
 * Threads. Scopes, errors, autocast and grad mode belong to one thread. Threads
 * may share a handle for reading; changing it needs the caller's own lock.
 */
#ifndef AMPKIT_CORE_H
#define AMPKIT_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The version of these headers. */
#define AMP_VERSION_MAJOR 0
#define AMP_VERSION_MINOR 2
#define AMP_VERSION_PATCH 0

#if defined(__GNUC__)
#define AMP_API __attribute__((visibility("default")))
#else
#define AMP_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library that was loaded, such as "0.2.0". A static string. */
AMP_API const char *amp_version(void);

/* ---- Errors ---- */

typedef enum amp_status {
    AMP_OK = 0,
    AMP_ERR_ARGUMENT = 1,    /* a value or an option that is not allowed */
    AMP_ERR_SHAPE = 2,       /* shapes that do not fit, or a size that overflows */
    AMP_ERR_DTYPE = 3,       /* a dtype that the call does not take */
    AMP_ERR_DEVICE = 4,      /* an unknown or absent device, or a mix of devices */
    AMP_ERR_INDEX = 5,       /* a dimension, index or label out of range */
    AMP_ERR_STATE = 6,       /* a call that is not allowed now */
    AMP_ERR_MEMORY = 7,      /* an allocation failed */
    AMP_ERR_UNSUPPORTED = 8, /* a valid request that is not implemented */
    AMP_ERR_OVERFLOW = 9,    /* gradients are not finite even at the smallest loss scale */
    AMP_ERR_CALLBACK = 10,   /* a callback of the caller's failed */
    AMP_ERR_IO = 11,         /* a file cannot be opened, read or written */
    AMP_ERR_FORMAT = 12      /* a file's contents are not what they should be */
} amp_status;

/* The thread's recorded error, or AMP_OK. Calls that succeed leave it alone. */
AMP_API amp_status amp_error_code(void);

/* Its message, or "". The thread owns the text, which its next error replaces. */
AMP_API const char *amp_error_message(void);

/* Forgets the recorded error, so that work can go on inside a scope. */
AMP_API void amp_error_clear(void);

/* Records an error of the caller's own, from a callback for instance. Copies
 * the message and returns `code`. */
AMP_API amp_status amp_error_set(amp_status code, const char *message);

/* ---- Warnings ---- */

typedef enum amp_warning {
    AMP_WARNING_USAGE = 0,     /* a request was ignored or weakened */
    AMP_WARNING_DEPRECATED = 1 /* a deprecated name was used; C has none at present */
} amp_warning;

/* Runs on the thread that caused the warning. The message is borrowed. */
typedef void (*amp_warning_handler)(amp_warning kind, const char *message, void *user_data);

/* Sends the process's warnings to `handler`; NULL sends them to standard error again. */
AMP_API void amp_set_warning_handler(amp_warning_handler handler, void *user_data);

/* ---- References and scopes ---- */

/* Adds a reference that the caller owns, scope or no scope, and returns `handle`.
 * NULL gives NULL. */
AMP_API void *amp_retain(void *handle);

/* Drops a reference that the caller owns, never one of a scope's. NULL is ignored. */
AMP_API void amp_release(void *handle);

typedef uint64_t amp_scope; /* names a scope that is open */

/* Opens a scope on this thread. Scopes nest. A failure is reported by amp_scope_end(). */
AMP_API amp_scope amp_scope_begin(void);

/* Ends `scope` and any scope, autocast region or grad-mode region left open inside it, and releases
 * what they own. Returns the sticky error, if any; AMP_ERR_STATE if the scope is not open on this
 * thread. */
AMP_API amp_status amp_scope_end(amp_scope scope);

/* Ends `scope` likewise, but returns a new reference to `handle`, which therefore outlives it. NULL
 * if there is a sticky error. */
AMP_API void *amp_scope_return(amp_scope scope, void *handle);

/* ---- Threads ---- */

/* Sets the process's CPU thread count. 0, the default, means OMP_NUM_THREADS, or else one for each
 * physical core, within the affinity mask and cgroup quota. AMP_ERR_ARGUMENT outside 0 to 1024. */
AMP_API amp_status amp_set_num_threads(int32_t count);

/* How many threads a kernel called from here would use. 1 in a forked child. */
AMP_API int32_t amp_get_num_threads(void);

#ifdef __cplusplus
}
#endif

#endif
