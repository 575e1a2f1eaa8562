/* The new text, as its tokens come. */
#ifndef AMPKIT_TRAIN_GENERATE_STREAM_H
#define AMPKIT_TRAIN_GENERATE_STREAM_H

#include <ampkit/generate.h>

typedef struct text_stream {
    amp_text *text;
    int64_t whole; /* the bytes of the text that end on a character */
    bool is_bytes;
    amp_decoder *decoder;  /* NULL without a tokenizer */
    amp_text *prompt_tail; /* what the decoder still owes of the prompt, or NULL */
} text_stream;

/* These need an open scope. The text continues that of the `count` tokens, so that a space at its
 * start is kept. A stream that failed, or is all zeros, can be freed too. */
amp_status stream_init(text_stream *self, const amp_model *model, const int64_t *tokens,
                       int64_t count);
amp_status stream_push(text_stream *self, int64_t token);
amp_status stream_finish(text_stream *self);

void stream_free(text_stream *self);

#endif
