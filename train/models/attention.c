/* What depends on the positions is computed by ops, never read, so that a graph does not break. */
#include "models/attention.h"

#include "models/kv_cache.h"

static amp_status check_tokens(const amp_tensor *tokens, const amp_tensor *positions)
{
    if (amp_tensor_ndim(tokens) != 2 || amp_tensor_numel(tokens) == 0)
        return FAIL(AMP_ERR_SHAPE, "a language model takes tokens [rows, length], at least one");
    if (amp_is_none(positions))
        return AMP_OK;
    if (amp_tensor_dtype(positions) != AMP_INT64)
        return FAIL(AMP_ERR_DTYPE, "\"positions\" must be int64, not %s",
                    amp_dtype_name(amp_tensor_dtype(positions)));
    if (amp_tensor_ndim(positions) != 2 || size_of(positions, 0) != size_of(tokens, 0) ||
        size_of(positions, 1) != size_of(tokens, 1))
        return FAIL(AMP_ERR_SHAPE, "\"positions\" must have the shape of the tokens");
    return AMP_OK;
}

/* int64 [1, length] */
static amp_tensor *token_indices(const amp_tensor *tokens)
{
    return counting_from(0, size_of(tokens, 1), amp_tensor_device(tokens));
}

amp_tensor *token_positions(amp_tensor *tokens, const amp_list *extras)
{
    amp_tensor *positions = amp_list_find_optional(extras, "positions");
    return amp_is_none(positions) ? token_indices(tokens) : positions;
}

amp_list *attention_extras(amp_tensor *tokens, const amp_list *extras, int64_t window)
{
    amp_tensor *positions = amp_list_find_optional(extras, "positions");
    if (check_tokens(tokens, positions) != AMP_OK)
        return NULL;
    amp_list *shared = amp_list_new();
    for (int64_t i = 0; i < amp_list_count(extras); i++)
        amp_list_append(shared, amp_list_name(extras, i), amp_list_tensor(extras, i));
    if (kv_cache_current())
        return shared;
    bool is_packed = !amp_is_none(positions);
    amp_tensor *first = is_packed ? amp_sub(token_indices(tokens), positions) : amp_none();
    if (is_packed)
        amp_list_append(shared, "first_key", first);
    if (window > 0 && window < size_of(tokens, 1)) {
        amp_tensor *edge = amp_sub(token_indices(tokens), amp_scalar_int(window - 1));
        first = is_packed ? amp_maximum(first, edge) : edge;
    }
    if (window > 0 && !amp_is_none(first))
        amp_list_append(shared, "first_key_in_window", first);
    return shared;
}

/* For queries that are the last of the keys. */
static amp_tensor *window_edges(const amp_tensor *q, const amp_tensor *k, int64_t window)
{
    int64_t queries = size_of(q, 2), keys = size_of(k, 2);
    if (window == 0 || keys <= window)
        return amp_none();
    return counting_from(keys - queries - (window - 1), queries, amp_tensor_device(q));
}

amp_tensor *attend(const amp_module *self, const attention_settings *settings, amp_tensor *q,
                   amp_tensor *k, amp_tensor *v, const amp_list *extras)
{
    amp_attention_options options;
    amp_attention_options_init(&options, sizeof options);
    options.causal = true;
    options.enable_gqa = settings->kv_heads != settings->heads;
    options.dropout = uses_dropout(self) ? settings->dropout : 0;
    options.first_key =
        amp_list_find_optional(extras, settings->window ? "first_key_in_window" : "first_key");
    kv_cache *cache = kv_cache_current();
    if (cache && kv_cache_update(cache, settings->layer, settings->window, &k, &v) == AMP_OK) {
        options.causal = size_of(q, 2) > 1;
        options.causal_variant = AMP_CAUSAL_LOWER_RIGHT;
        options.first_key = window_edges(q, k, settings->window);
    }
    amp_tensor *mixed = amp_scaled_dot_product_attention(q, k, v, &options);
    return amp_reshape(amp_transpose(mixed, 1, 2), AMP_DIMS(size_of(q, 0), size_of(q, 2), -1));
}
