#include "base/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MESSAGE_BYTES = 1024 };

#define FORMAT_INTO(message, format)                                                               \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(message, sizeof(message), format, arguments);                                    \
        va_end(arguments);                                                                         \
    } while (0)

void record_error(amp_status code, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    FORMAT_INTO(message, format);
    amp_error_set(code, message);
}

amp_status locate_error(const char *format, ...)
{
    char place[MESSAGE_BYTES], cause[MESSAGE_BYTES];
    FORMAT_INTO(place, format);
    snprintf(cause, sizeof cause, "%s", amp_error_message());
    amp_status code = last_error();
    amp_error_clear();
    return FAIL(code, "%s: %s", place, cause);
}

void emit_warning(const char *format, ...)
{
    char message[MESSAGE_BYTES];
    FORMAT_INTO(message, format);
    amp_warn(message);
}

static void *out_of_memory(int64_t count, size_t item_size)
{
    return FAIL_NULL(AMP_ERR_MEMORY, "out of memory for %lld items of %zu bytes", (long long)count,
                     item_size);
}

void *allocate(int64_t count, size_t item_size)
{
    void *items = count >= 0 ? calloc((size_t)max_int(count, 1), item_size) : NULL;
    return items ? items : out_of_memory(count, item_size);
}

void *copy_bytes(const void *bytes, size_t size)
{
    void *copy = allocate((int64_t)size, 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

amp_status reserve_items(void *items, int64_t *capacity, int64_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return AMP_OK;
    int64_t wanted = max_int(needed, max_int(8, *capacity + *capacity / 2));
    void *grown = reallocarray(*(void **)items, (size_t)wanted, item_size);
    if (!grown) {
        out_of_memory(wanted, item_size);
        return AMP_ERR_MEMORY;
    }
    *(void **)items = grown;
    *capacity = wanted;
    return AMP_OK;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
