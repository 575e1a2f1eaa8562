/* Errors, options and host memory, as every file of libampkit-train uses them. */
#ifndef AMPKIT_TRAIN_BASE_SUPPORT_H
#define AMPKIT_TRAIN_BASE_SUPPORT_H

#include <ampkit/library.h>

#include <stdlib.h>

#define COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* ---- Errors ---- */

/* Returns early with the status of a call that failed. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        amp_status tried_ = (call);                                                                \
        if (tried_ != AMP_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)

/* Record an error, unless an earlier one sticks, and give the value to return. */
#define FAIL(code, ...) (record_error(code, __VA_ARGS__), (code))
#define FAIL_NULL(code, ...) (record_error(code, __VA_ARGS__), NULL)

void record_error(amp_status code, const char *format, ...) PRINTF_LIKE(2);

/* Puts a place, such as a file and line, and ": " before the recorded message, even one that
 * sticks. Returns the recorded code. */
amp_status locate_error(const char *format, ...) PRINTF_LIKE(1);

void emit_warning(const char *format, ...) PRINTF_LIKE(1);

/* The recorded code, for passing on a failure that was signalled by NULL. Never AMP_OK. */
static inline amp_status last_error(void)
{
    amp_status code = amp_error_code();
    return code == AMP_OK ? AMP_ERR_STATE : code;
}

/* Checks of a public function's arguments. A NULL handle keeps the error that produced it. */
#define CHECK_HANDLE(handle)                                                                       \
    ((handle) ? AMP_OK : (amp_handle_check(NULL, __func__, #handle), last_error()))
#define CHECK_POINTER(pointer)                                                                     \
    ((pointer) ? AMP_OK : FAIL(AMP_ERR_ARGUMENT, "%s: " #pointer " is NULL", __func__))

/* ---- Structs that start with their size ---- */

#define WRITE_STRUCT(theirs, their_size, ours)                                                     \
    amp_options_write(__func__, theirs, their_size, &(ours), sizeof(ours))
#define READ_OPTIONS(ours, theirs) amp_options_read(__func__, &(ours), sizeof(ours), theirs)

/* ---- Host memory. Each call records AMP_ERR_MEMORY when it fails; free() frees. ---- */

/* Zeroed, and not NULL for a count of 0. */
void *allocate(int64_t count, size_t item_size);

void *copy_bytes(const void *bytes, size_t size);

/* Makes room for `needed` items in a growing array. */
#define RESERVE(items, capacity, needed)                                                           \
    reserve_items((void *)&(items), &(capacity), needed, sizeof *(items))

amp_status reserve_items(void *items, int64_t *capacity, int64_t needed, size_t item_size);

static inline int64_t min_int(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_int(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Of a clock that never goes back. */
double seconds_now(void);

#endif
