#include "models/kv_cache.h"

enum { KEYS, VALUES, MIN_CAPACITY = 64 };

typedef struct kv_layer {
    amp_tensor *stored[2]; /* [1, kv_heads, capacity, head_dim], retained */
    int64_t start, end, capacity;
} kv_layer;

/* Not among a forward's extras, since those are tensors, and this grows. */
static _Thread_local kv_cache *current;

kv_cache *kv_cache_current(void)
{
    return current;
}

void kv_cache_clear(kv_cache *cache)
{
    for (int64_t i = 0; i < cache->layer_count; i++) {
        amp_release(cache->layers[i].stored[KEYS]);
        amp_release(cache->layers[i].stored[VALUES]);
    }
    free(cache->layers);
    *cache = (kv_cache){0};
}

amp_tensor *kv_cache_forward(kv_cache *cache, amp_module *model, const char *device,
                             const int64_t *tokens, int64_t count)
{
    amp_list *extras = amp_list_new();
    amp_list_append(extras, "positions", counting_from(cache->length, count, device));
    amp_tensor *inputs = amp_from_data(tokens, AMP_DIMS(1, count), AMP_INT64, device);
    kv_cache *outer = current;
    current = cache;
    amp_tensor *logits = amp_forward_with(model, inputs, extras);
    current = outer;
    cache->length += count;
    return logits;
}

static kv_layer *layer_at(kv_cache *cache, int64_t index)
{
    if (RESERVE(cache->layers, cache->layer_capacity, index + 1) != AMP_OK)
        return NULL;
    while (cache->layer_count <= index)
        cache->layers[cache->layer_count++] = (kv_layer){0};
    return &cache->layers[index];
}

static amp_tensor *in_use(const kv_layer *layer, int which)
{
    return amp_narrow(layer->stored[which], 2, layer->start, layer->end - layer->start);
}

/* Moves what is in use to the start of twice the room that is needed. So a token is copied a
 * constant number of times, and a sliding layer stays the size of its window. Keys get the dtype of
 * the values, which is that of the matmuls, or attention would cast them all at every step. */
static amp_status make_room(kv_layer *layer, amp_tensor *const added[2])
{
    int64_t kept = layer->end - layer->start;
    int64_t capacity = max_int(MIN_CAPACITY, 2 * (kept + size_of(added[KEYS], 2)));
    for (int i = KEYS; i <= VALUES; i++) {
        amp_tensor *larger =
            amp_empty(AMP_DIMS(1, size_of(added[i], 1), capacity, size_of(added[i], 3)),
                      amp_tensor_dtype(added[VALUES]), amp_tensor_device(added[i]));
        TRY(CHECK_HANDLE(larger));
        if (kept > 0)
            TRY(amp_copy(amp_narrow(larger, 2, 0, kept), in_use(layer, i)));
        amp_release(layer->stored[i]);
        layer->stored[i] = amp_retain(larger);
    }
    layer->start = 0;
    layer->end = kept;
    layer->capacity = capacity;
    return AMP_OK;
}

amp_status kv_cache_update(kv_cache *cache, int64_t index, int64_t window, amp_tensor **k,
                           amp_tensor **v)
{
    amp_tensor *added[2] = {*k, *v};
    kv_layer *layer = *k && *v ? layer_at(cache, index) : NULL;
    if (!layer)
        return last_error();
    int64_t count = size_of(*k, 2);
    if (window > 0)
        layer->start = max_int(layer->start, layer->end - (window - 1));
    if (layer->end + count > layer->capacity)
        TRY(make_room(layer, added));
    for (int i = KEYS; i <= VALUES; i++)
        TRY(amp_copy(amp_narrow(layer->stored[i], 2, layer->end, count), added[i]));
    layer->end += count;
    *k = in_use(layer, KEYS);
    *v = in_use(layer, VALUES);
    return AMP_OK;
}
