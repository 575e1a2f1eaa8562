/* Hugging Face's config.json for a GPT-2. */
#ifndef AMPKIT_CLI_GPT_CONFIG_H
#define AMPKIT_CLI_GPT_CONFIG_H

#include "models/gpt.h"

/* Refuses a model that gpt_new() would not compute as transformers does. */
bool gpt_config_read(const char *path, gpt_config *config);

#endif
