/* Byte-pair encoding: the "model" of tokenizer.json. */
#ifndef AMPKIT_TRAIN_TOKENIZER_BPE_H
#define AMPKIT_TRAIN_TOKENIZER_BPE_H

#include "tokenizer/pair_map.h"
#include "tokenizer/tokenizer_file.h"
#include "tokenizer/vocabulary.h"

enum { BYTE_LEVEL_CODES = 0x144 };

/* An id of -1 means that the vocabulary lacks that token. */
typedef struct bpe_model {
    vocabulary vocab;
    pair_map merges;
    int32_t code_ids[BYTE_LEVEL_CODES]; /* of the first characters, to spare the hashing */
    int32_t byte_ids[256];              /* of <0x00> to <0xFF>, under byte_fallback */
    int32_t unk_id;
    bool has_unk, fuse_unk, ignore_merges;
    uint64_t hash;
} bpe_model;

/* Fills in a zeroed model, which must be freed even after an error. */
amp_status bpe_read(bpe_model *self, tokenizer_file *file);
void bpe_free(bpe_model *self);

/* Ids and, if it keeps them, the input's bytes behind each. */
typedef struct token_list {
    int64_t *ids;
    span *origins;
    int64_t count, capacity, origins_capacity;
    bool keeps_origins;
} token_list;

amp_status token_list_add(token_list *self, int32_t id, span origin);
void token_list_free(token_list *self);

/* Memory that one word after another is merged in. Zeros make a new one. */
typedef struct bpe_workspace {
    token_list symbols; /* the word before any merge */
    struct merge_node *nodes;
    uint64_t *tree;
    struct merged_token *merged;
    int64_t nodes_capacity, tree_capacity, merged_count, merged_capacity;
    struct cached_word *cache;
    int64_t word_count;
} bpe_workspace;

/* Appends a word's tokens to `out`, which must be the same list for all of a workspace's words. */
amp_status bpe_encode(const bpe_model *self, bpe_workspace *work, const slice *word,
                      token_list *out);
void bpe_workspace_free(bpe_workspace *work);

#endif
