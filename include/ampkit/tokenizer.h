/* Hugging Face's tokenizer.json. Threads may share a tokenizer. */
#ifndef AMPKIT_TOKENIZER_H
#define AMPKIT_TOKENIZER_H

#include <ampkit/tensor.h>
#include <ampkit/text.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amp_tokenizer amp_tokenizer; /* turns text into token ids, and back */

/* A new reference to the tokenizer in `folder`: tokenizer.json, with tokenizer_config.json,
 * special_tokens_map.json, chat_template.jinja and the model's config.json if they are there.
 * AMP_ERR_IO or AMP_ERR_FORMAT names the file; AMP_ERR_UNSUPPORTED names a part that is not
 * supported. */
AMP_API amp_tokenizer *amp_tokenizer_open(const char *folder);

/* The same from the texts that amp_tokenizer_json() and amp_tokenizer_config() give. `config` may
 * be NULL. */
AMP_API amp_tokenizer *amp_tokenizer_new(const char *json, const char *config);

/* Stands for "no tokenizer", since NULL means that a call failed. One static handle. Its info has a
 * vocabulary of 0, and the other calls give AMP_ERR_STATE for it. */
AMP_API amp_tokenizer *amp_tokenizer_none(void);

/* tokenizer.json; and tokenizer_config.json, with the special tokens and "chat_template" of the
 * other files merged in. A special token there is a string, or an object with "content". Borrowed
 * from the tokenizer. */
AMP_API const char *amp_tokenizer_json(const amp_tokenizer *tokenizer);
AMP_API const char *amp_tokenizer_config(const amp_tokenizer *tokenizer);

typedef struct amp_tokenizer_info {
    size_t size;
    int64_t vocabulary;    /* the largest id, plus 1 */
    int64_t bos, eos, pad; /* -1 for one that it lacks */
    uint64_t fingerprint;  /* of what decides the ids, however the files were formatted */
    bool has_chat_template;
} amp_tokenizer_info;

/* Fills in `info`, of `size` bytes. */
AMP_API amp_status amp_tokenizer_get_info(const amp_tokenizer *tokenizer, amp_tokenizer_info *info,
                                          size_t size);

typedef struct amp_encode_options {
    size_t size;
    bool add_special_tokens; /* true: add the post-processor's special tokens */
    bool with_offsets;       /* false */
} amp_encode_options;

/* Fills in the defaults. */
AMP_API void amp_encode_options_init(amp_encode_options *options, size_t size);

/* A new reference to a list with "tokens", int64 [n], for `bytes` of UTF-8. With offsets it also
 * has "offsets", int64 [n, 2]: the bytes of `text` at which each token starts and ends, widened to
 * whole characters. Those of the post-processor's tokens are empty. The text may hold NUL.
 * AMP_ERR_FORMAT gives the offset of invalid UTF-8, or says that the tokenizer's patterns take more
 * than linear time on this text. */
AMP_API amp_list *amp_tokenizer_encode(const amp_tokenizer *tokenizer, const char *text,
                                       int64_t bytes, const amp_encode_options *options);

/* A new reference to the UTF-8 text of `count` tokens. Bytes that make no character become
 * U+FFFD, and an id that no token has gives no text. AMP_ERR_INDEX for a negative one. */
AMP_API amp_text *amp_tokenizer_decode(const amp_tokenizer *tokenizer, const int64_t *tokens,
                                       int64_t count, bool skip_special_tokens);

/* ---- Decoding a token at a time, in linear time. The pieces add up to the text above. ---- */

typedef struct amp_decoder amp_decoder;

/* A new reference to a decoder, which retains the tokenizer. For one thread at a time. */
AMP_API amp_decoder *amp_decoder_new(amp_tokenizer *tokenizer, bool skip_special_tokens);

/* A new reference to the text that `token` completes: whole characters, or nothing.
 * AMP_ERR_INDEX for a negative token. */
AMP_API amp_text *amp_decoder_push(amp_decoder *decoder, int64_t token);

/* A new reference to what is left at the end. The decoder can then start another text. */
AMP_API amp_text *amp_decoder_finish(amp_decoder *decoder);

#ifdef __cplusplus
}
#endif

#endif
