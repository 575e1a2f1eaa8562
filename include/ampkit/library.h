/* For libraries that are built on ampkit, as libampkit-train is: what lets their own handles,
 * options and errors follow the rules of core.h. */
#ifndef AMPKIT_LIBRARY_H
#define AMPKIT_LIBRARY_H

#include <ampkit/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The first member of a handle's struct. Its contents are ampkit's. */
typedef struct amp_handle {
    void *reserved[4];
} amp_handle;

/* A new reference to a zeroed struct of `bytes` that starts with an amp_handle. `destroy`, which
 * may be NULL, runs at the last release and frees what the struct holds, but not the struct. A
 * static struct whose amp_handle is all zeros is a handle too, which retain and release ignore.
 * AMP_ERR_ARGUMENT if `bytes` is too small. */
AMP_API void *amp_handle_new(size_t bytes, void (*destroy)(void *self));

/* AMP_OK unless `handle` is NULL. Then it keeps the error that presumably produced it, or else
 * records AMP_ERR_ARGUMENT with the names of the `call` and its `argument`. */
AMP_API amp_status amp_handle_check(const void *handle, const char *call, const char *argument);

/* Copies `ours` to the caller's struct, which starts with its size and may be of an older or newer
 * release: for an initialiser, or a result. AMP_ERR_ARGUMENT for NULL or an impossible size. */
AMP_API amp_status amp_options_write(const char *call, void *theirs, size_t their_size,
                                     const void *ours, size_t our_size);

/* Copies the caller's struct, unless that is NULL, over `ours`, which holds the defaults.
 * AMP_ERR_ARGUMENT if it was not initialised; AMP_ERR_UNSUPPORTED if it sets a later field. */
AMP_API amp_status amp_options_read(const char *call, void *ours, size_t our_size,
                                    const void *theirs);

/* The sticky error of the thread's scope, or AMP_OK. amp_error_code() may be an older one. */
AMP_API amp_status amp_error_stuck(void);

/* Calls a user's `callback` with no scope open and no sticky error, and closes what it leaves open.
 * An error that it records and does not clear is returned. */
AMP_API amp_status amp_run_callback(void (*callback)(void *argument), void *argument);

/* Gives `message`, which is borrowed, to the warning handler. NULL is ignored. */
AMP_API void amp_warn(const char *message);

/* The address of `symbol` in the optional part ampkit/NAME.so beside the library, which stays
 * loaded. NULL, with AMP_ERR_UNSUPPORTED and the reason, if it is absent or switched off. */
AMP_API const void *amp_optional_symbol(const char *name, const char *symbol);

/* What this process may use of its host. A limit that is absent or unknown is INFINITY. */
typedef struct amp_host_info {
    size_t size;
    int32_t cpus, cores;       /* in its affinity mask: logical CPUs, and their physical cores */
    double cpu_quota;          /* of its control groups, in CPUs */
    double memory_left;        /* bytes, in the host and its control groups; others share them */
    double address_space_left; /* bytes, under its own RLIMIT_AS */
} amp_host_info;

/* The CPUs are counted once, and the memory at every call. AMP_ERR_ARGUMENT if `size` is too
 * small. */
AMP_API amp_status amp_host_get_info(amp_host_info *info, size_t size);

#ifdef __cplusplus
}
#endif

#endif
