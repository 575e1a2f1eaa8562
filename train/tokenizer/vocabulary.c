#include "tokenizer/vocabulary.h"

#include "tokenizer/pair_map.h"

amp_status vocabulary_init(vocabulary *self, int64_t count)
{
    int64_t slots = slots_for(count);
    *self = (vocabulary){.entries = allocate(count, sizeof *self->entries),
                         .slots = allocate(slots, sizeof *self->slots),
                         .mask = (uint64_t)slots - 1,
                         .seed = unpredictable_seed()};
    return self->entries && self->slots ? AMP_OK : AMP_ERR_MEMORY;
}

void vocabulary_free(vocabulary *self)
{
    buffer_free(&self->texts);
    free(self->entries);
    free(self->slots);
    free(self->by_id);
}

slice vocabulary_text(const vocabulary *self, int32_t index)
{
    return slice_of(self->texts.bytes + self->entries[index].start, self->entries[index].size);
}

static int32_t *slot_of(const vocabulary *self, slice text)
{
    for (uint64_t hash = hash_bytes(self->seed, text.bytes, text.size);; hash++) {
        int32_t *slot = &self->slots[hash & self->mask];
        if (!*slot || slice_equals(vocabulary_text(self, *slot - 1), text))
            return slot;
    }
}

amp_status vocabulary_add(vocabulary *self, slice text, int32_t id)
{
    TRY(RESERVE(self->by_id, self->id_capacity, (int64_t)id + 1));
    TRY(buffer_copy(&self->texts, text));
    while (self->id_count <= id)
        self->by_id[self->id_count++] = 0;
    self->entries[self->count++] =
        (vocabulary_entry){(uint32_t)(self->texts.size - text.size), (uint32_t)text.size, id};
    *slot_of(self, text) = self->count;
    self->by_id[id] = self->count;
    self->longest = max_int(self->longest, text.size);
    return AMP_OK;
}

int32_t vocabulary_index(const vocabulary *self, slice text)
{
    return text.size > self->longest ? -1 : *slot_of(self, text) - 1;
}

int32_t vocabulary_index_of_id(const vocabulary *self, int64_t id)
{
    return id >= 0 && id < self->id_count ? self->by_id[id] - 1 : -1;
}

int32_t vocabulary_id(const vocabulary *self, slice text)
{
    int32_t index = vocabulary_index(self, text);
    return index < 0 ? -1 : self->entries[index].id;
}

uint64_t vocabulary_hash(const vocabulary *self)
{
    uint64_t sum = 0;
    for (int32_t i = 0; i < self->count; i++) {
        slice text = vocabulary_text(self, i);
        sum += hash_bytes((uint64_t)self->entries[i].id, text.bytes, text.size);
    }
    return sum;
}
