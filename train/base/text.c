#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void destroy(void *self)
{
    free(((amp_text *)self)->data);
}

amp_status text_append(amp_text *text, const char *bytes, int64_t size)
{
    TRY(CHECK_HANDLE(text));
    TRY(RESERVE(text->data, text->capacity, text->size + size + 1));
    if (size > 0)
        memcpy(text->data + text->size, bytes, (size_t)size);
    text->size += size;
    text->data[text->size] = '\0';
    return AMP_OK;
}

amp_text *text_new(const char *bytes, int64_t size)
{
    amp_scope scope = amp_scope_begin();
    amp_text *text = amp_handle_new(sizeof *text, destroy);
    text_append(text, bytes, size);
    return amp_scope_return(scope, text);
}

amp_text *text_format(const char *format, ...)
{
    char *bytes = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&bytes, format, arguments);
    va_end(arguments);
    if (size < 0)
        return FAIL_NULL(AMP_ERR_MEMORY, "out of memory for a text");
    amp_text *text = text_new(bytes, size);
    free(bytes);
    return text;
}

const char *amp_text_data(const amp_text *text)
{
    return CHECK_HANDLE(text) == AMP_OK ? text->data : NULL;
}

int64_t amp_text_size(const amp_text *text)
{
    return CHECK_HANDLE(text) == AMP_OK ? text->size : -1;
}
