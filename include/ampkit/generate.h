/* Generating text from a language model, with a KV cache. */
#ifndef AMPKIT_GENERATE_H
#define AMPKIT_GENERATE_H

#include <ampkit/model.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Gets each piece of the text as soon as it is complete UTF-8; it is borrowed. Return false to
 * stop. It runs with the caller's own scopes, autocast and grad mode. */
typedef bool (*amp_generate_callback)(const char *piece, int64_t bytes, void *user_data);

typedef struct amp_generate_options {
    size_t size;
    /* NULL, for the device's; a name of precision.h. Its recipe lasts for this call. */
    const char *precision;
    int64_t max_tokens; /* 256 */
    double temperature; /* 0, for greedy decoding */
    int64_t top_k;      /* 0, for all; tokens that tie with the last are kept too */
    /* 1; nucleus sampling: the fewest tokens with this probability. */
    double top_p;
    uint64_t seed;                 /* 0; the default generator is not used */
    bool chat;                     /* false; true treats the prompt as a user's message */
    const char *system;            /* NULL; with `chat`, a system message */
    bool ignore_eos;               /* false */
    amp_generate_callback on_text; /* NULL */
    void *user_data;
} amp_generate_options;

/* Fills in the defaults. */
AMP_API void amp_generate_options_init(amp_generate_options *options, size_t size);

/* The handles are new references, and NULL after a failure. */
typedef struct amp_generation {
    size_t size;
    amp_text *text;     /* the new text alone, without special tokens */
    amp_tensor *tokens; /* int64 [n] on the CPU, with the token that ended the text */
    int64_t prompt_tokens;
    double prompt_seconds, decode_seconds; /* up to the first new token, and after it */
    double tokens_per_second;              /* of decoding; of the prefill if nothing was decoded */
    const char *stop_reason; /* static: "eos", "max_tokens", "positions" or "callback" */
} amp_generation;

/* Continues `prompt`, which is UTF-8, up to an end token or the model's last position. An empty one
 * starts from the model's first token. It runs without dropout, and leaves the model as it was.
 * Unless the precision has a recipe, the model is only read.
 *
 * A model with no tokenizer reads and writes bytes, if its vocabulary is at most 256. Its text need
 * not be UTF-8, and it goes on past its last position by seeing only the latest bytes.
 *
 * AMP_ERR_UNSUPPORTED unless it is a language model; AMP_ERR_ARGUMENT for an option out of range;
 * AMP_ERR_SHAPE for a prompt that is longer than its positions; AMP_ERR_STATE if it lacks the
 * tokenizer or chat template that is needed, or if its logits are not finite. */
AMP_API amp_status amp_generate(amp_model *model, const char *prompt,
                                const amp_generate_options *options, amp_generation *result,
                                size_t size);

/* The same from `count` tokens, and so without `chat`; the text is empty if the model cannot decode
 * them. AMP_ERR_INDEX for a token outside the vocabulary. */
AMP_API amp_status amp_generate_from_tokens(amp_model *model, const int64_t *tokens, int64_t count,
                                            const amp_generate_options *options,
                                            amp_generation *result, size_t size);

#ifdef __cplusplus
}
#endif

#endif
