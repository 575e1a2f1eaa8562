/* From a prompt to tokens, and the tokens that start and end a model's texts. */
#ifndef AMPKIT_TRAIN_GENERATE_PROMPT_H
#define AMPKIT_TRAIN_GENERATE_PROMPT_H

#include <ampkit/generate.h>

/* Whether its tokens are bytes: it has no tokenizer, and a vocabulary of at most 256. */
bool model_reads_bytes(const amp_model *model);

/* Integers [n] on the CPU. It needs an open scope, which owns them. */
amp_tensor *prompt_encode(amp_model *model, const char *prompt,
                          const amp_generate_options *options);

/* What an empty prompt stands for; -1 if nothing says. */
int64_t first_token(const amp_model *model);

/* Whether generation_config.json, config.json or the tokenizer names it so. */
bool is_end_token(const amp_model *model, int64_t token);

#endif
