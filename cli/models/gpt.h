/* GPT-2's architecture. */
#ifndef AMPKIT_CLI_GPT_H
#define AMPKIT_CLI_GPT_H

#include "models/model.h"

#define GPT_NORM_EPS 1e-5
enum { GPT_MLP_WIDENING = 4 };

typedef struct gpt_config {
    int64_t vocabulary, positions, layers, width, heads; /* the heads divide the width */
    bool checkpoint_blocks;
} gpt_config;

/* From tokens [batch, up to positions] to logits [batch, that many, vocabulary]. Parameters have
 * the names and shapes of Hugging Face's GPT2Model, such as "h.0.attn.c_attn.weight" [in, out]. */
amp_module *gpt_new(const gpt_config *config);

extern const model_def gpt_model;

#endif
