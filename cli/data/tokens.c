#include "data/tokens.h"

#include "failure.h"
#include "names.h"

#include <inttypes.h>

enum { WORD = 4, VERSION_AT = WORD, COUNT_AT = 2 * WORD, HEADER_BYTES = 256 * WORD };
enum { GPT2_VOCABULARY = 50257 };

typedef struct token_format {
    int64_t magic, version;
    int width;
    int64_t vocabulary;
} token_format;

static const token_format formats[] = {
    {20240520, 1, 2, GPT2_VOCABULARY}, {20240801, 7, 4, 128256}, /* Llama 3 */
};

const bare_format bare_formats[] = {
    {"text", true, 1, BYTE_VOCABULARY},
    {"bytes", false, 1, BYTE_VOCABULARY},
    {"uint16", false, 2, GPT2_VOCABULARY},
};

const char *bare_format_name(int index)
{
    return index < COUNT_OF(bare_formats) ? bare_formats[index].name : NULL;
}

static int64_t little_endian(const uint8_t *bytes, int width)
{
    int64_t value = 0;
    for (int i = width - 1; i >= 0; i--)
        value = value << 8 | bytes[i];
    return value;
}

static bool parse_token_file(token_array *tokens, const token_format *format, const uint8_t *bytes,
                             int64_t size, const char *name)
{
    if (size < HEADER_BYTES)
        return FAIL("%s: is truncated: it ends inside the header of a token file", name);
    int64_t version = little_endian(bytes + VERSION_AT, WORD);
    if (version != format->version)
        return FAIL("%s: is a token file of version %" PRId64 "; only %" PRId64 " can be read",
                    name, version, format->version);
    int64_t count = little_endian(bytes + COUNT_AT, WORD), room = size - HEADER_BYTES;
    if (count * format->width != room)
        return FAIL("%s: is %s: its header tells of %" PRId64 " tokens of %d bytes, and %" PRId64
                    " bytes follow",
                    name, count * format->width > room ? "truncated" : "too long", count,
                    format->width, room);
    *tokens = (token_array){bytes + HEADER_BYTES, count, format->width, format->vocabulary};
    return true;
}

static bool parse_bare_file(token_array *tokens, amp_file *file, const bare_format *format,
                            const char *name)
{
    if (format->is_text && amp_file_decode_text(file) != AMP_OK)
        return FAIL("%s (for raw bytes or bare tokens, give --data-format bytes or uint16)",
                    amp_error_message());
    int64_t size = amp_file_size(file);
    if (size % format->width != 0)
        return FAIL("%s: has %" PRId64 " bytes, which is no whole number of %s tokens", name, size,
                    format->name);
    *tokens =
        (token_array){amp_file_data(file), size / format->width, format->width, format->vocabulary};
    return true;
}

bool tokens_parse(token_array *tokens, amp_file *file, const bare_format *bare, const char *name)
{
    const uint8_t *bytes = amp_file_data(file);
    int64_t size = amp_file_size(file);
    for (int i = 0; i < COUNT_OF(formats) && size >= WORD; i++)
        if (little_endian(bytes, WORD) == formats[i].magic)
            return parse_token_file(tokens, &formats[i], bytes, size, name);
    return parse_bare_file(tokens, file, bare, name);
}

bool tokens_check(const token_array *tokens, int64_t vocabulary, const char *name)
{
    bool all_fit = vocabulary >= (int64_t)1 << 8 * tokens->width;
    for (int64_t i = 0; i < tokens->count && !all_fit; i++)
        if (token_at(tokens, i) >= vocabulary)
            return FAIL("%s: has token %" PRId64 " at position %" PRId64
                        ", out of range for a vocabulary of %" PRId64,
                        name, token_at(tokens, i), i, vocabulary);
    return true;
}

int64_t token_at(const token_array *tokens, int64_t index)
{
    return little_endian(tokens->data + index * tokens->width, tokens->width);
}
