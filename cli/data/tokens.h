/* A sequence of tokens: the contents of one of llm.c's token files, or of a file with no header.
 *
 * A token file starts with 256 little-endian int32: a magic number, a version, the number of
 * tokens, and zeros. The tokens follow, little-endian too. Each failure names the file. */
#ifndef AMPKIT_CLI_TOKENS_H
#define AMPKIT_CLI_TOKENS_H

#include <ampkit/files.h>

enum { BYTE_VOCABULARY = 256 };

typedef struct token_array {
    const uint8_t *data; /* borrowed */
    int64_t count;
    int width;          /* in bytes; 1 for a text */
    int64_t vocabulary; /* of the tokenizer that the format is for */
} token_array;

/* What a file with no header holds: a value of --data-format. */
typedef struct bare_format {
    const char *name;
    bool is_text;
    int width;
    int64_t vocabulary;
} bare_format;

extern const bare_format bare_formats[];

/* NULL past the last. */
const char *bare_format_name(int index);

/* Whatever does not start with a token file's magic number has the format `bare`. */
bool tokens_parse(token_array *tokens, amp_file *file, const bare_format *bare, const char *name);

/* Refuses a token that is not below `vocabulary`. */
bool tokens_check(const token_array *tokens, int64_t vocabulary, const char *name);

int64_t token_at(const token_array *tokens, int64_t index);

#endif
