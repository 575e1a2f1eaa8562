#include "io/text_decoder.h"

#include "io/file.h"
#include "io/signature.h"

#include <inttypes.h>
#include <string.h>
#include <utf8proc.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NOT_TEXT(self, ...)                                                                        \
    FILE_FAIL(AMP_ERR_FORMAT, (self)->path, "is not UTF-8 text: " __VA_ARGS__)

static amp_status refuse(const text_decoder *self, const uint8_t *data, int64_t at)
{
    if (self->signature)
        return NOT_TEXT(self, "it seems to be %s", self->signature);
    int64_t line = self->newlines + 1;
    bool after_return = self->after_carriage_return;
    for (int64_t i = 0; i < at; i++) {
        line += data[i] == '\r' || (data[i] == '\n' && !after_return);
        after_return = data[i] == '\r';
    }
    if (data[at] == 0)
        return NOT_TEXT(self, "line %" PRId64 " has a NUL byte, as binary data and UTF-16 do",
                        line);
    return NOT_TEXT(self,
                    "line %" PRId64 " has a stray byte 0x%02x, at offset %" PRId64
                    "; if it is a text, save it as UTF-8",
                    line, data[at], self->offset + at);
}

static amp_status check(const text_decoder *self, const uint8_t *data, int64_t size)
{
    for (int64_t at = 0; at < size;) {
        utf8proc_int32_t code = data[at];
        int64_t length = code < 0x80 ? 1 : utf8proc_iterate(data + at, size - at, &code);
        if (length < 0 || code == 0)
            return refuse(self, data, at);
        at += length;
    }
    return AMP_OK;
}

amp_status text_decode(text_decoder *decoder, uint8_t *data, int64_t *size)
{
    const int64_t mark = sizeof BYTE_ORDER_MARK - 1;
    bool is_first = decoder->offset == 0;
    if (is_first)
        decoder->signature = signature_name(data, *size);
    TRY(check(decoder, data, *size));

    const uint8_t *next = data, *end = data + *size;
    if (is_first && *size >= mark && memcmp(next, BYTE_ORDER_MARK, (size_t)mark) == 0)
        next += mark;
    uint8_t *kept = data;
    int64_t newlines = 0;
    bool after_return = decoder->after_carriage_return;
    for (; next < end; next++) {
        uint8_t byte = *next;
        if (byte != '\n' || !after_return) {
            *kept++ = byte == '\r' ? '\n' : byte;
            newlines += byte == '\r' || byte == '\n';
        }
        after_return = byte == '\r';
    }
    decoder->offset += *size;
    decoder->newlines += newlines;
    decoder->after_carriage_return = after_return;
    *size = kept - data;
    return AMP_OK;
}
