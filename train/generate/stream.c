#include "generate/stream.h"

#include "base/text.h"
#include "generate/prompt.h"
#include "models/model.h"

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* The size less a last character that still lacks bytes. */
static int64_t whole_size(const amp_text *text)
{
    for (int64_t back = 1; back <= min_int(3, text->size); back++) {
        unsigned char byte = (unsigned char)text->data[text->size - back];
        if (is_continuation((char)byte))
            continue;
        int64_t length = 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
        return length > back ? text->size - back : text->size;
    }
    return text->size;
}

static amp_decoder *decoder_after(amp_tokenizer *tokenizer, const int64_t *tokens, int64_t count)
{
    amp_decoder *decoder = amp_decoder_new(tokenizer, true);
    for (int64_t i = 0; i < count; i++) {
        amp_scope scope = amp_scope_begin();
        amp_decoder_push(decoder, tokens[i]);
        if (amp_scope_end(scope) != AMP_OK)
            return NULL;
    }
    return decoder;
}

amp_status stream_init(text_stream *self, const amp_model *model, const int64_t *tokens,
                       int64_t count)
{
    *self = (text_stream){amp_retain(text_new("", 0)), .is_bytes = model_reads_bytes(model)};
    TRY(CHECK_HANDLE(self->text));
    amp_tokenizer *tokenizer = model->tokenizer;
    if (tokenizer == amp_tokenizer_none())
        return AMP_OK;
    self->decoder = amp_retain(decoder_after(tokenizer, tokens, count));
    self->prompt_tail = amp_retain(amp_decoder_finish(decoder_after(tokenizer, tokens, count)));
    return self->decoder && self->prompt_tail ? AMP_OK : last_error();
}

void stream_free(text_stream *self)
{
    amp_release(self->text);
    amp_release(self->decoder);
    amp_release(self->prompt_tail);
}

/* The bytes of the characters that both start with. */
static int64_t common_prefix(const amp_text *a, const amp_text *b)
{
    int64_t size = 0;
    while (size < min_int(a->size, b->size) && a->data[size] == b->data[size])
        size++;
    while (size > 0 && is_continuation(a->data[size]))
        size--;
    return size;
}

/* A decoder holds back a run of byte tokens, so its first piece may start in the prompt. */
static amp_status append_piece(text_stream *self, const amp_text *piece)
{
    TRY(CHECK_HANDLE(piece));
    int64_t skipped = 0;
    if (self->prompt_tail && piece->size > 0) {
        skipped = common_prefix(piece, self->prompt_tail);
        amp_release(self->prompt_tail);
        self->prompt_tail = NULL;
    }
    return text_append(self->text, piece->data + skipped, piece->size - skipped);
}

amp_status stream_push(text_stream *self, int64_t token)
{
    if (self->decoder)
        TRY(append_piece(self, amp_decoder_push(self->decoder, token)));
    else if (self->is_bytes)
        TRY(text_append(self->text, &(char){(char)token}, 1));
    self->whole = whole_size(self->text);
    return AMP_OK;
}

amp_status stream_finish(text_stream *self)
{
    if (self->decoder)
        TRY(append_piece(self, amp_decoder_finish(self->decoder)));
    self->whole = self->text->size;
    return AMP_OK;
}
