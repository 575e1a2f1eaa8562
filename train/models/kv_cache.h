/* The keys and values of the tokens that a language model has seen, for decoding. */
#ifndef AMPKIT_TRAIN_MODELS_KV_CACHE_H
#define AMPKIT_TRAIN_MODELS_KV_CACHE_H

#include "models/layers.h"

/* All zeros is an empty one. */
typedef struct kv_cache {
    int64_t length; /* the tokens seen, which is the next one's position */
    struct kv_layer *layers;
    int64_t layer_count, layer_capacity;
} kv_cache;

/* Frees what it holds, and leaves it empty. */
void kv_cache_clear(kv_cache *cache);

/* Runs `model` on `count` more tokens, and gives the logits [1, 1, vocabulary] after the last.
 * It needs an open scope, and gradients off. */
amp_tensor *kv_cache_forward(kv_cache *cache, amp_module *model, const char *device,
                             const int64_t *tokens, int64_t count);

/* ---- For layers ---- */

/* The cache of the kv_cache_forward() that this thread is in, or NULL. */
kv_cache *kv_cache_current(void);

/* Appends *k and *v, [1, kv_heads, count, head_dim], to layer `index`, and replaces them by views
 * of all that the new tokens may attend to. `window` is 0 unless the layer slides. */
amp_status kv_cache_update(kv_cache *cache, int64_t index, int64_t window, amp_tensor **k,
                           amp_tensor **v);

#endif
