/* The "post_processor" of tokenizer.json: the special tokens that go round one text. */
#ifndef AMPKIT_TRAIN_TOKENIZER_POST_PROCESSORS_H
#define AMPKIT_TRAIN_TOKENIZER_POST_PROCESSORS_H

#include "tokenizer/bpe.h"

typedef struct post_processor {
    token_list before, after;
    int64_t id_count; /* the largest id, plus 1 */
    bool has_template;
} post_processor;

/* Fills in a zeroed struct, whose lists must be freed even after an error. */
amp_status read_post_processor(post_processor *self, const json_t *root);

#endif
