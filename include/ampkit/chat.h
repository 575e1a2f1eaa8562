/* A model's chat template: from messages to the text and the tokens that it was trained on.
 * docs/data.md lists the subset of Jinja, and the limits on a template. */
#ifndef AMPKIT_CHAT_H
#define AMPKIT_CHAT_H

#include <ampkit/tokenizer.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amp_chat_template amp_chat_template; /* a parsed Jinja template */

/* A new reference to the tokenizer's template, parsed; or to `source`, if that is not NULL, with
 * the tokenizer's special tokens. It retains the tokenizer, and threads may share it. AMP_ERR_STATE
 * if there is neither; AMP_ERR_FORMAT, with the line, for bad syntax; AMP_ERR_UNSUPPORTED names a
 * part of Jinja that is not supported. */
AMP_API amp_chat_template *amp_chat_template_new(amp_tokenizer *tokenizer, const char *source);

typedef struct amp_chat_options {
    size_t size;
    bool add_generation_prompt; /* false */
    const char *variables;      /* NULL; or a JSON object with more of them, such as "tools" */
} amp_chat_options;

/* Fills in the defaults. */
AMP_API void amp_chat_options_init(amp_chat_options *options, size_t size);

/* A new reference to the text for `messages`, a JSON array of objects with "role" and "content".
 * AMP_ERR_FORMAT for a bad message, with its index, and for a template that fails, rejects the
 * messages or passes a limit, with its line. AMP_ERR_UNSUPPORTED names a method or a function that
 * is not supported. */
AMP_API amp_text *amp_chat_render(const amp_chat_template *chat, const char *messages,
                                  const amp_chat_options *options);

/* A new reference to a list with that text's "tokens", int64 [n], and "trained", bool [n]: true for
 * the assistant's answers, its tool calls and the token that ends each turn; or, if the template
 * has {% generation %}, for what is inside that. An answer with "weight": 0 is not trained on. It
 * fails as amp_chat_render() does; with AMP_ERR_FORMAT for a weight other than 0 or 1, or if the
 * template does not take a message's tool calls or list of parts; and with AMP_ERR_UNSUPPORTED if
 * it cannot tell where an answer is. */
AMP_API amp_list *amp_chat_encode(const amp_chat_template *chat, const char *messages,
                                  const amp_chat_options *options);

#ifdef __cplusplus
}
#endif

#endif
