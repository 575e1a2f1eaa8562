#include "graph/subgraph.h"

#include "base/memory.h"
#include "graph/conditions.h"
#include "graph/passes.h"

#include <inttypes.h>

static void destroy_subgraph(void *handle)
{
    subgraph *self = handle;
    ir_graph_destroy(&self->key);
    ir_graph_destroy(&self->prepared);
}

subgraph *subgraph_new(const ir_graph *recorded, table_cache *tables)
{
    subgraph *self = object_new(sizeof *self, destroy_subgraph);
    if (self && ir_graph_copy(&self->key, recorded) == AMP_OK &&
        ir_graph_copy(&self->prepared, recorded) == AMP_OK &&
        ir_graph_prepare(&self->prepared, tables) == AMP_OK)
        return self;
    amp_release(self);
    return NULL;
}

/* ---- Timelines ---- */

static void destroy_entry(timeline_entry entry)
{
    amp_release(entry.part);
    free(entry.storage_ids);
}

static void destroy_timeline(void *handle)
{
    timeline *self = handle;
    for (int64_t i = 0; i < self->count; i++)
        destroy_entry(self->entries[i]);
    free(self->entries);
    amp_release(self->forward);
}

timeline *timeline_new(amp_tensor *const *arguments, int32_t count)
{
    timeline *self = object_new(sizeof *self + (size_t)count * sizeof(uint64_t), destroy_timeline);
    if (!self)
        return NULL;
    self->argument_count = count;
    for (int32_t i = 0; i < count; i++)
        self->argument_ids[i] = amp_is_none(arguments[i]) ? 0 : arguments[i]->storage->id;
    return self;
}

amp_status timeline_append(timeline *self, timeline_entry entry)
{
    if (!entry.part || !entry.storage_ids ||
        RESERVE(self->entries, self->capacity, self->count + 1) != AMP_OK) {
        destroy_entry(entry);
        return error_last();
    }
    self->entries[self->count++] = entry;
    return AMP_OK;
}

static int64_t count_ops(const ir_graph *graph, int64_t end)
{
    int64_t ops = 0;
    for (int64_t i = 0; i < end; i++)
        ops += graph->nodes[i].kind != IR_INPUT && graph->nodes[i].kind != IR_RETURN;
    return ops;
}

bool timelines_differ(const timeline *then, const timeline *now, char *why)
{
    int64_t same_ops = 0;
    for (int64_t i = 0; i < then->count && i < now->count; i++) {
        const ir_graph *old = &then->entries[i].part->key, *key = &now->entries[i].part->key;
        int64_t place = old == key ? -1 : ir_graph_first_difference(old, key);
        same_ops += why ? count_ops(key, place < 0 ? key->node_count : place) : 0;
        if (place >= 0)
            return explain_change(why, "its work differs after op %" PRId64, same_ops);
    }
    return then->count != now->count &&
           explain_change(why, "its work differs after op %" PRId64, same_ops);
}

int32_t timeline_set_find(const timeline_set *self, const timeline *wanted)
{
    for (int32_t i = 0; i < self->count; i++)
        if (!timelines_differ(self->items[i], wanted, NULL))
            return i;
    return -1;
}

subgraph *timeline_set_find_part(const timeline_set *self, int64_t position,
                                 const ir_graph *recorded)
{
    for (int32_t i = 0; i < self->count; i++) {
        const timeline *earlier = self->items[i];
        if (position < earlier->count &&
            ir_graph_first_difference(&earlier->entries[position].part->key, recorded) < 0)
            return earlier->entries[position].part;
    }
    return NULL;
}
