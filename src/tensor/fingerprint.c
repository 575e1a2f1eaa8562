#include "tensor/fingerprint.h"

#include <xxhash.h>

static uint64_t hash_from(const tensor_layout *layout, const int32_t *order, int32_t depth,
                          const char *first, int64_t width, uint64_t seed)
{
    if (depth == layout->shape.ndim)
        return XXH3_64bits_withSeed(first, (size_t)width, seed);
    int64_t size = layout->shape.dims[order[depth]], stride = layout->strides[order[depth]];
    if (depth == layout->shape.ndim - 1 && stride == 1)
        return XXH3_64bits_withSeed(first, (size_t)(size * width), seed);
    for (int64_t i = 0; i < (stride == 0 ? 1 : size); i++)
        seed = hash_from(layout, order, depth + 1, first + i * stride * width, width, seed);
    return seed;
}

static uint64_t hash_of(const amp_tensor *tensor)
{
    int64_t width = dtype_bytes(tensor->dtype);
    const char *first = (const char *)tensor->storage->handle + tensor->layout.offset * width;
    if (layout_is_gapless(&tensor->layout))
        return XXH3_64bits(first, (size_t)(tensor_numel(tensor) * width));
    int32_t order[AMP_MAX_DIMS] = {0};
    layout_order(&tensor->layout, order);
    return hash_from(&tensor->layout, order, 0, first, width, 0);
}

write_watch write_watch_begin(const amp_tensor *tensor)
{
    storage *memory = tensor->storage;
    memory->watch.count++;
    if (tensor_can_change_unseen(tensor))
        return (write_watch){.is_hashed = true, .hash = hash_of(tensor)};
    atomic_store_explicit(&memory->watch.needs_hash, true, memory_order_relaxed);
    return (write_watch){.storage_id = memory->id};
}

void write_watch_note_loan(storage *memory)
{
    if (memory->watch.count == 0 || !atomic_exchange(&memory->watch.needs_hash, false))
        return;
    memory->watch.hash = XXH3_64bits(memory->handle, (size_t)memory->bytes);
    memory->watch.hashed_at = memory->id;
}

bool write_watch_sees_change(const write_watch *self, const amp_tensor *tensor)
{
    const storage *memory = tensor->storage;
    if (self->is_hashed)
        return hash_of(tensor) != self->hash;
    return memory->watch.hashed_at > self->storage_id &&
           XXH3_64bits(memory->handle, (size_t)memory->bytes) != memory->watch.hash;
}

void write_watch_end(const amp_tensor *tensor)
{
    if (tensor)
        tensor->storage->watch.count--;
}
