/* From text to ids: added tokens, the normalizer, normalized added tokens, the pre-tokenizer, BPE.
 */
#include "tokenizer/tokenizer.h"
#include "tokenizer/unicode.h"

static const amp_encode_options default_options = {.size = sizeof default_options,
                                                   .add_special_tokens = true};

void amp_encode_options_init(amp_encode_options *options, size_t size)
{
    WRITE_STRUCT(options, size, default_options);
}

typedef struct encoder {
    const amp_tokenizer *tokenizer;
    step_runner normalizer, pre_tokenizer;
    bpe_workspace work;
    token_list tokens;
} encoder;

static amp_status encode_word(void *context, const slice *word)
{
    encoder *self = context;
    return bpe_encode(&self->tokenizer->model, &self->work, word, &self->tokens);
}

static amp_status pre_tokenize(void *context, const slice *text)
{
    encoder *self = context;
    return run_steps(&self->pre_tokenizer, text, encode_word, self);
}

static amp_status encode_normalized(void *context, const slice *text)
{
    encoder *self = context;
    const added_tokens *added = &self->tokenizer->added;
    return added_tokens_split(added, &added->normalized, *text, &self->tokens, pre_tokenize, self);
}

static amp_status normalize(void *context, const slice *text)
{
    encoder *self = context;
    return run_steps(&self->normalizer, text, encode_normalized, self);
}

static amp_status add_special_tokens(token_list *tokens, const token_list *special,
                                     int64_t position)
{
    for (int64_t i = 0; i < special->count; i++)
        TRY(token_list_add(tokens, (int32_t)special->ids[i], (span){position, position}));
    return AMP_OK;
}

static amp_status encode_text(encoder *self, slice text, bool with_special_tokens)
{
    const amp_tokenizer *tokenizer = self->tokenizer;
    if (with_special_tokens)
        TRY(add_special_tokens(&self->tokens, &tokenizer->post.before, 0));
    TRY(added_tokens_split(&tokenizer->added, &tokenizer->added.raw, text, &self->tokens, normalize,
                           self));
    return with_special_tokens
               ? add_special_tokens(&self->tokens, &tokenizer->post.after, text.size)
               : AMP_OK;
}

/* Whether a Metaspace must tell the input's start after other steps, which may have moved it. */
static bool needs_origins(const amp_tokenizer *tokenizer)
{
    const step_list *steps = &tokenizer->pre_tokenizer;
    for (int32_t i = 0; i < steps->count; i++)
        if (steps->items[i].kind == &prepend_step &&
            steps->items[i].flags & PREPEND_AT_START_ONLY &&
            tokenizer->normalizer.count + i > 1) /* its own replacement is one of them */
            return true;
    return false;
}

static void widen_to_characters(token_list *tokens, slice text)
{
    for (int64_t i = 0; i < tokens->count; i++) {
        span *origin = &tokens->origins[i];
        while (origin->start < text.size && is_continuation(text.bytes[origin->start]))
            origin->start--;
        while (origin->end < text.size && is_continuation(text.bytes[origin->end]))
            origin->end++;
    }
}

static amp_list *list_tokens(token_list *tokens, slice text)
{
    amp_scope scope = amp_scope_begin();
    int64_t shape[] = {tokens->count, 2};
    amp_list *list = amp_list_new();
    amp_list_append(list, "tokens",
                    amp_from_data(tokens->count ? tokens->ids : shape, shape, 1, AMP_INT64, "cpu"));
    if (tokens->keeps_origins) {
        widen_to_characters(tokens, text);
        const void *origins = tokens->count ? (const void *)tokens->origins : shape;
        amp_list_append(list, "offsets", amp_from_data(origins, shape, 2, AMP_INT64, "cpu"));
    }
    return amp_scope_return(scope, list);
}

static amp_status check_text(const char *text, int64_t bytes)
{
    if (bytes < 0 || (!text && bytes > 0))
        return FAIL(AMP_ERR_ARGUMENT, "amp_tokenizer_encode: text is NULL, or bytes is negative");
    int64_t valid = valid_utf8_size(slice_of(text, bytes));
    return valid == bytes
               ? AMP_OK
               : FAIL(AMP_ERR_FORMAT, "the text is not valid UTF-8 at byte %lld", (long long)valid);
}

amp_list *amp_tokenizer_encode(const amp_tokenizer *tokenizer, const char *text, int64_t bytes,
                               const amp_encode_options *options)
{
    amp_encode_options chosen = default_options;
    if (CHECK_TOKENIZER(tokenizer) != AMP_OK || READ_OPTIONS(chosen, options) != AMP_OK ||
        check_text(text, bytes) != AMP_OK)
        return NULL;
    slice input = slice_of(text ? text : "", bytes);
    bool keeps_origins = chosen.with_offsets || needs_origins(tokenizer);
    encoder self = {.tokenizer = tokenizer, .tokens.keeps_origins = chosen.with_offsets};
    runner_init(&self.normalizer, &tokenizer->normalizer, bytes, keeps_origins);
    runner_init(&self.pre_tokenizer, &tokenizer->pre_tokenizer, bytes, keeps_origins);
    amp_status status = encode_text(&self, input, chosen.add_special_tokens);
    runner_free(&self.normalizer);
    runner_free(&self.pre_tokenizer);
    bpe_workspace_free(&self.work);
    amp_list *list = status == AMP_OK ? list_tokens(&self.tokens, input) : NULL;
    token_list_free(&self.tokens);
    return list;
}
