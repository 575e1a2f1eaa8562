/* Tokens that are found in the text as they are, before it is split into words. */
#ifndef AMPKIT_TRAIN_TOKENIZER_ADDED_TOKENS_H
#define AMPKIT_TRAIN_TOKENIZER_ADDED_TOKENS_H

#include "tokenizer/bpe.h"
#include "tokenizer/steps.h"

typedef struct added_token {
    bool special, normalized, lstrip, rstrip, single_word;
    span form; /* in `forms`: the text to look for, and to decode to */
} added_token;

/* An edge is keyed by a node and a byte. Its `id` is the next node, and its `rank` the index of the
 * token that ends there, or -1. */
typedef struct trie {
    pair_map edges;
    int32_t node_count; /* without the root, which is 0 */
    bool starts[256];
} trie;

typedef struct added_tokens {
    vocabulary vocab;
    added_token *tokens; /* by the vocabulary's index */
    buffer forms;
    trie raw, normalized;
    int32_t next_id;
} added_tokens;

/* Fills in a zeroed struct, which must be freed even after an error, from tokenizer.json's
 * "added_tokens" and then tokenizer_config.json's. */
amp_status added_tokens_read(added_tokens *self, const json_t *root, const json_t *config,
                             const vocabulary *model, const step_list *normalizer);
void added_tokens_free(added_tokens *self);

uint64_t added_tokens_hash(const added_tokens *self, uint64_t hash);

slice added_token_form(const added_tokens *self, int32_t index);

/* Appends the tokens of `which` trie that are in `text` to `out`, and gives `visit` what is before,
 * between and after them, each in its turn. */
amp_status added_tokens_split(const added_tokens *self, const trie *which, slice text,
                              token_list *out, piece_visitor visit, void *context);

#endif
