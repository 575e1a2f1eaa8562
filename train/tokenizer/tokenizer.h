/* What a tokenizer holds. Nothing in it changes once it is made. */
#ifndef AMPKIT_TRAIN_TOKENIZER_TOKENIZER_H
#define AMPKIT_TRAIN_TOKENIZER_TOKENIZER_H

#include "tokenizer/added_tokens.h"
#include "tokenizer/decoders.h"
#include "tokenizer/post_processors.h"

#include <ampkit/tokenizer.h>

struct amp_tokenizer {
    amp_handle handle;
    amp_text *json; /* NULL in amp_tokenizer_none() */
    char *config;
    amp_tokenizer_info info;
    added_tokens added;
    step_list normalizer, pre_tokenizer;
    bpe_model model;
    post_processor post;
    stage_list decoder;
};

/* As CHECK_HANDLE, and AMP_ERR_STATE for amp_tokenizer_none(). */
#define CHECK_TOKENIZER(tokenizer) check_tokenizer(tokenizer, __func__)

static inline amp_status check_tokenizer(const amp_tokenizer *tokenizer, const char *call)
{
    if (!tokenizer) {
        amp_handle_check(NULL, call, "tokenizer");
        return last_error();
    }
    return tokenizer->json ? AMP_OK : FAIL(AMP_ERR_STATE, "%s: there is no tokenizer", call);
}

#endif
