#include "autocast/cast.h"

#include "base/memory.h"
#include "base/pointer_map.h"
#include "base/thread.h"
#include "device/packed_matrix.h"
#include "tensor/launch.h"

#include <ampkit/autocast.h>

enum { LOW_DTYPES = 2 };

struct cached_cast {
    const amp_tensor *weight;
    amp_tensor *cast;
    tensor_stamp stamp; /* the weight's */
    amp_matrix first_use;
    amp_packed_matrix *packed;
};

typedef struct cached_weight {
    amp_tensor *weight; /* retained, so that its address is not reused */
    cached_cast casts[LOW_DTYPES];
} cached_weight;

typedef struct weight_cache {
    pointer_map by_weight;
    cached_weight *entries;
    int64_t count, capacity;
} weight_cache;

static _Thread_local weight_cache cache;

static void forget_cast(cached_cast *self)
{
    amp_release(self->packed);
    amp_release(self->cast);
    *self = (cached_cast){0};
}

void amp_clear_autocast_cache(void)
{
    weight_cache old = cache;
    cache = (weight_cache){0};
    for (int64_t i = 0; i < old.count; i++) {
        amp_release(old.entries[i].weight);
        for (int32_t slot = 0; slot < LOW_DTYPES; slot++)
            forget_cast(&old.entries[i].casts[slot]);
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

bool autocast_caches(const amp_tensor *tensor, amp_dtype dtype)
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

static amp_tensor *cast_through_cache(amp_tensor *tensor, amp_dtype dtype)
{
    cached_weight *entry = entry_for(tensor);
    if (!entry)
        return NULL;
    cached_cast *slot = &entry->casts[dtype == AMP_FLOAT16];
    if (!slot->cast || !tensor_is_unchanged(tensor, slot->stamp)) {
        forget_cast(slot); /* first, so that its memory can be reused */
        slot->weight = tensor;
        slot->stamp = tensor_stamp_of(tensor);
        tensor_assign(&slot->cast, cast_afresh(tensor, dtype));
    }
    return scope_adopt(amp_retain(slot->cast));
}

cached_cast *autocast_find_cast(const amp_tensor *tensor, amp_dtype dtype)
{
    int64_t index =
        autocast_caches(tensor, dtype) ? pointer_map_find(&cache.by_weight, tensor) : -1;
    return index < 0 ? NULL : &cache.entries[index].casts[dtype == AMP_FLOAT16];
}

const void *autocast_cast_key(const cached_cast *self)
{
    return self ? self->weight : NULL;
}

cached_cast *autocast_find_cast_again(const void *key, const amp_tensor *cast)
{
    int64_t index = key ? pointer_map_find(&cache.by_weight, key) : -1;
    cached_cast *slot = index < 0 ? NULL : &cache.entries[index].casts[cast->dtype == AMP_FLOAT16];
    return slot && slot->cast && slot->cast->storage == cast->storage ? slot : NULL;
}

static bool is_same_view(const amp_matrix *a, const amp_matrix *b)
{
    return a->data == b->data && a->rows == b->rows && a->cols == b->cols &&
           a->row_stride == b->row_stride && a->col_stride == b->col_stride;
}

amp_status autocast_pack(cached_cast *self, amp_matrix matrix, amp_matmul_mode mode,
                         const amp_packed_matrix **packed)
{
    *packed = NULL;
    if (!self->first_use.data)
        self->first_use = matrix;
    else if (is_same_view(&self->first_use, &matrix)) {
        if (!self->packed && !(self->packed = packed_matrix_new(matrix, mode, NULL)))
            return error_last();
        *packed = self->packed->mode == mode ? self->packed : NULL;
    }
    return AMP_OK;
}

/* A weight's cast is never deferred, so a graph is the same whether or not the cache had it. */
amp_tensor *autocast_cast(amp_tensor *tensor, amp_dtype dtype)
{
    amp_tensor *cast = NULL;
    if (autocast_caches(tensor, dtype)) {
        cast = cast_through_cache(tensor, dtype);
    } else if (thread_trace_hooks && tensor_read_can_wait(tensor)) {
        tensor_layout layout = tensor_layout_for_cast(tensor);
        cast = tensor_new_deferred(tensor_device(tensor), &layout, dtype);
    } else {
        cast = cast_afresh(tensor, dtype);
    }
    return cast && thread_trace_hooks && thread_trace_hooks->cast(tensor, cast) != AMP_OK ? NULL
                                                                                          : cast;
}
