/* Causal self-attention, over packed examples and sliding windows. The rules at the top of layers.h
 * hold here too. */
#ifndef AMPKIT_TRAIN_MODELS_ATTENTION_H
#define AMPKIT_TRAIN_MODELS_ATTENTION_H

#include "models/layers.h"

typedef struct attention_settings {
    int64_t layer; /* the block's index */
    int64_t heads, kv_heads, head_dim;
    double dropout;
    int64_t window; /* 0 unless the layer slides */
} attention_settings;

/* Checks a language model's tokens and extras, and gives the extras for its blocks: those, with
 * what attend() needs. `window` is that of the sliding layers, or 0. */
amp_list *attention_extras(amp_tensor *tokens, const amp_list *extras, int64_t window);

/* The extras' "positions", or else 0, 1, ... as int64 [1, length]. */
amp_tensor *token_positions(amp_tensor *tokens, const amp_list *extras);

/* From q [rows, heads, length, head_dim], and k and v with kv_heads, to
 * [rows, length, heads * head_dim]. Under kv_cache_forward() it sees the earlier tokens too. */
amp_tensor *attend(const amp_module *self, const attention_settings *settings, amp_tensor *q,
                   amp_tensor *k, amp_tensor *v, const amp_list *extras);

#endif
