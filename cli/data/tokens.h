/* A sequence of tokens: the bytes of a text, or the contents of one of llm.c's token files.
 *
 * Such a file starts with 256 little-endian int32: a magic number, a version, the number of
 * tokens, and zeros. The tokens follow, little-endian too. Each failure names the file. */
#ifndef AMPKIT_CLI_TOKENS_H
#define AMPKIT_CLI_TOKENS_H

#include <stdbool.h>
#include <stdint.h>

enum { BYTE_VOCABULARY = 256 };

typedef struct token_array {
    const uint8_t *data; /* borrowed */
    int64_t count;
    int width;          /* in bytes; 1 for a text */
    int64_t vocabulary; /* of the tokenizer that the format is for */
} token_array;

/* Whatever does not start with a token file's magic number is a text. */
bool tokens_parse(token_array *tokens, const uint8_t *bytes, int64_t size, const char *name);

/* Refuses a token that is not below `vocabulary`. */
bool tokens_check(const token_array *tokens, int64_t vocabulary, const char *name);

int64_t token_at(const token_array *tokens, int64_t index);

#endif
