#include "autocast/cast.h"

#include "base/memory.h"
#include "base/pointer_map.h"
#include "base/thread.h"
#include "tensor/launch.h"

#include <ampkit/autocast.h>

enum { LOW_DTYPES = 2 };

typedef struct cached_weight {
    amp_tensor *weight; /* retained, so that its address stays its own */
    tensor_stamp stamps[LOW_DTYPES];
    amp_tensor *casts[LOW_DTYPES];
} cached_weight;

typedef struct weight_cache {
    pointer_map by_weight;
    cached_weight *entries;
    int64_t count, capacity;
} weight_cache;

static _Thread_local weight_cache cache;

void amp_clear_autocast_cache(void)
{
    weight_cache old = cache;
    cache = (weight_cache){0};
    for (int64_t i = 0; i < old.count; i++) {
        amp_release(old.entries[i].weight);
        for (int32_t slot = 0; slot < LOW_DTYPES; slot++)
            amp_release(old.entries[i].casts[slot]);
    }
    free(old.entries);
    pointer_map_clear(&old.by_weight);
}

static amp_tensor *cast_afresh(amp_tensor *tensor, amp_dtype dtype)
{
    tensor_layout layout = tensor_layout_for_cast(tensor);
    amp_tensor *cast = tensor_new_strided(tensor_device(tensor), &layout, dtype);
    return tensor_copy(cast, tensor) == AMP_OK ? cast : NULL;
}

static bool is_cacheable(const amp_tensor *tensor, amp_dtype dtype)
{
    return dtype_is_low(dtype) && tensor->dtype == AMP_FLOAT32 && tensor->requires_grad &&
           !tensor->node && !tensor->is_view && !tensor_can_change_unseen(tensor) &&
           amp_is_autocast_cache_enabled();
}

static cached_weight *entry_for(amp_tensor *weight)
{
    int64_t index = pointer_map_find(&cache.by_weight, weight);
    if (index >= 0)
        return &cache.entries[index];
    thread_on_exit(amp_clear_autocast_cache);
    if (RESERVE(cache.entries, cache.capacity, cache.count + 1) != AMP_OK ||
        pointer_map_add(&cache.by_weight, weight, cache.count) != AMP_OK)
        return NULL;
    cache.entries[cache.count] = (cached_weight){.weight = amp_retain(weight)};
    return &cache.entries[cache.count++];
}

amp_tensor *autocast_cast(amp_tensor *tensor, amp_dtype dtype)
{
    if (!is_cacheable(tensor, dtype))
        return cast_afresh(tensor, dtype);
    cached_weight *entry = entry_for(tensor);
    if (!entry)
        return NULL;
    int32_t slot = dtype == AMP_FLOAT16;
    if (!entry->casts[slot] || !tensor_is_unchanged(tensor, entry->stamps[slot])) {
        tensor_assign(&entry->casts[slot], NULL); /* first, so that its memory can be reused */
        entry->stamps[slot] = tensor_stamp_of(tensor);
        tensor_assign(&entry->casts[slot], cast_afresh(tensor, dtype));
    }
    return scope_adopt(amp_retain(entry->casts[slot]));
}
