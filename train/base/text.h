/* Building an amp_text. */
#ifndef AMPKIT_TRAIN_BASE_TEXT_H
#define AMPKIT_TRAIN_BASE_TEXT_H

#include "base/support.h"

#include <ampkit/text.h>

struct amp_text {
    amp_handle handle;
    char *data; /* never NULL, and with a NUL after `size` bytes */
    int64_t size, capacity;
};

/* New references. The first copies `size` bytes, which may be none. */
amp_text *text_new(const char *bytes, int64_t size);
amp_text *text_format(const char *format, ...) PRINTF_LIKE(1);

/* A NULL text fails with the error that produced it. */
amp_status text_append(amp_text *text, const char *bytes, int64_t size);

#endif
