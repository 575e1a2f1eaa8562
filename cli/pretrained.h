/* --init: starting from a Hugging Face GPT-2, a file of weights, or the weights of a saved run. */
#ifndef AMPKIT_CLI_PRETRAINED_H
#define AMPKIT_CLI_PRETRAINED_H

#include "flags.h"

#include <ampkit/nn.h>

struct model_def;

/* Room for the values of flags that come from a file. */
typedef struct flag_texts {
    char of[FLAG_COUNT][24];
} flag_texts;

/* Adds the flags that describe the network, as far as the files tell them, and refuses those that
 * contradict them. They borrow from `texts`. */
bool pretrained_add_flags(flag_values *values, flag_texts *texts);

/* All or nothing. */
bool pretrained_load(const char *path, const struct model_def *model, amp_module *network);

#endif
