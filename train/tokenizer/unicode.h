/* Characters, as the `tokenizers` package sees them. Its parts know different versions of Unicode
 * from each other, and from PCRE2 and utf8proc. */
#ifndef AMPKIT_TRAIN_TOKENIZER_UNICODE_H
#define AMPKIT_TRAIN_TOKENIZER_UNICODE_H

#include "tokenizer/slice.h"

static inline bool is_continuation(char byte)
{
    return ((uint8_t)byte & 0xC0) == 0x80;
}

/* The character at `*position` of valid UTF-8. Moves past it. */
static inline int32_t next_code(slice text, int64_t *position)
{
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    int32_t code = bytes[(*position)++];
    if (code < 0x80)
        return code;
    int more = 1 + (code >= 0xE0) + (code >= 0xF0);
    for (code &= 0x3F >> more; more > 0; more--)
        code = code << 6 | (bytes[(*position)++] & 0x3F);
    return code;
}

/* The character that ends at `*position`. Moves to its start. */
int32_t previous_code(slice text, int64_t *position);

/* How many bytes at the start of `text` are whole characters of valid UTF-8. */
int64_t valid_utf8_size(slice text);

/* Where the white space that follows `position` ends, and where that before it starts. */
int64_t skip_spaces(slice text, int64_t position);
int64_t skip_spaces_backward(slice text, int64_t position);

/* Letters, marks, digits and connectors: the \w of Rust's regular expressions. */
bool is_word_character(int32_t code);

int32_t lowercase_of(int32_t code);

/* Whether a character decomposes or combines only since Unicode 10. `tokenizers` normalizes by
 * Unicode 9, and so leaves it alone. */
bool is_too_new_to_normalize(int32_t code);

typedef struct code_range {
    int32_t first, last;
    char category[3];
} code_range;

/* What Unicode 15 and 16 added, which Oniguruma knows and PCRE2 10.42 does not. In order. */
extern const code_range recent_characters[];
extern const int32_t recent_character_count;

/* Byte-level BPE writes each byte as a printable character, below U+0144. */
int32_t code_of_byte(uint8_t byte);

/* -1 for a character that stands for no byte. */
int32_t byte_of_code(int32_t code);

#endif
