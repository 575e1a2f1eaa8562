/* tokenizer_config.json and the files beside it: what transformers adds to tokenizer.json. */
#ifndef AMPKIT_TRAIN_TOKENIZER_CONFIG_H
#define AMPKIT_TRAIN_TOKENIZER_CONFIG_H

#include "tokenizer/fields.h"

/* The folder's files as one object, which the caller must json_decref(). */
json_t *config_from_folder(const char *folder);

/* Does what the configuration's "tokenizer_class" stands for: gives `config` the class's special
 * tokens, and `root`, which is tokenizer.json, its components. Doing it again changes nothing. */
amp_status config_apply_class(json_t *config, json_t *root);

/* Arrays of tokens, which the caller must json_decref(): those of "added_tokens_decoder" in order
 * of their ids, and the special ones that "eos_token" and the like name. */
json_t *config_added_tokens(const json_t *config);
json_t *config_special_tokens(const json_t *config);

/* The text of a token, which is a string or an object with "content". NULL bytes for neither. */
slice token_content(const json_t *token);

#endif
