/* From ids to text, whole or a token at a time. */
#include "tokenizer/tokenizer.h"

struct amp_decoder {
    amp_handle handle;
    amp_tokenizer *tokenizer;
    bool skips_special_tokens;
    decoding state;
};

static void destroy(void *handle)
{
    amp_decoder *self = handle;
    decoding_free(&self->state);
    amp_release(self->tokenizer);
}

amp_decoder *amp_decoder_new(amp_tokenizer *tokenizer, bool skip_special_tokens)
{
    amp_decoder *self =
        CHECK_TOKENIZER(tokenizer) == AMP_OK ? amp_handle_new(sizeof *self, destroy) : NULL;
    if (!self)
        return NULL;
    self->tokenizer = amp_retain(tokenizer);
    self->skips_special_tokens = skip_special_tokens;
    decoding_init(&self->state, &tokenizer->decoder);
    return self;
}

/* Many models have more logits than their tokenizer has tokens, so an unused id is no error. */
static amp_status push_token(amp_decoder *self, int64_t id)
{
    if (id < 0)
        return FAIL(AMP_ERR_INDEX, "the token %lld is negative", (long long)id);
    const added_tokens *added = &self->tokenizer->added;
    const vocabulary *vocab = &self->tokenizer->model.vocab;
    int32_t index = vocabulary_index_of_id(&added->vocab, id);
    if (index >= 0)
        return self->skips_special_tokens && added->tokens[index].special
                   ? AMP_OK
                   : decoding_push(&self->state, added_token_form(added, index));
    index = vocabulary_index_of_id(vocab, id);
    return index < 0 ? AMP_OK : decoding_push(&self->state, vocabulary_text(vocab, index));
}

static amp_text *decode(amp_decoder *self, const int64_t *tokens, int64_t count, bool finishes)
{
    amp_scope scope = amp_scope_begin();
    self->state.out = text_new(NULL, 0);
    amp_status status = self->state.out ? AMP_OK : last_error();
    for (int64_t i = 0; i < count && status == AMP_OK; i++)
        status = push_token(self, tokens[i]);
    if (finishes && status == AMP_OK)
        decoding_finish(&self->state);
    return amp_scope_return(scope, self->state.out);
}

amp_text *amp_decoder_push(amp_decoder *decoder, int64_t token)
{
    return CHECK_HANDLE(decoder) == AMP_OK ? decode(decoder, &token, 1, false) : NULL;
}

amp_text *amp_decoder_finish(amp_decoder *decoder)
{
    return CHECK_HANDLE(decoder) == AMP_OK ? decode(decoder, NULL, 0, true) : NULL;
}

amp_text *amp_tokenizer_decode(const amp_tokenizer *tokenizer, const int64_t *tokens, int64_t count,
                               bool skip_special_tokens)
{
    if (CHECK_TOKENIZER(tokenizer) != AMP_OK)
        return NULL;
    if (count < 0 || (!tokens && count > 0))
        return FAIL_NULL(AMP_ERR_ARGUMENT, "%s: tokens is NULL, or count is negative", __func__);
    amp_scope scope = amp_scope_begin();
    amp_decoder *decoder = amp_decoder_new((amp_tokenizer *)tokenizer, skip_special_tokens);
    return amp_scope_return(scope, decoder ? decode(decoder, tokens, count, true) : NULL);
}
