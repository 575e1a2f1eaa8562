#include "graph/recorder.h"

#include "autocast/cast.h"
#include "base/memory.h"

#include <string.h>

bool op_can_defer(const op_call *call)
{
    if (!call->op->expression && call->op->traits.kind == OP_OTHER)
        return false;
    for (int32_t i = 0; i < call->input_count; i++)
        if (!amp_is_none(call->inputs[i]) && !tensor_read_can_wait(call->inputs[i]))
            return false;
    return true;
}

/* ---- Operands ---- */

static operand operand_in(const recording *self, const amp_tensor *tensor, int32_t buffer)
{
    operand made = {buffer, tensor->dtype, tensor->layout, .is_number = tensor->is_number};
    made.layout.offset -= self->bindings[buffer].base;
    return made;
}

/* `bytes` is 0 for memory that exists already. */
static amp_status add_buffer(recording *self, pointer_map *by_storage, const amp_tensor *tensor,
                             int64_t bytes, operand *made)
{
    TRY(RESERVE(self->bindings, self->binding_capacity, self->ops.buffer_count + 1));
    int32_t buffer = ir_graph_add_buffer(&self->ops, tensor_device(tensor), bytes);
    if (buffer == ABSENT)
        return AMP_ERR_MEMORY;
    self->bindings[buffer] = (binding){storage_hold(tensor->storage), tensor->layout.offset};
    *made = operand_in(self, tensor, buffer);
    return pointer_map_find(by_storage, tensor->storage) < 0
               ? pointer_map_add(by_storage, tensor->storage, buffer)
               : AMP_OK;
}

/* An input's offset is no part of the key, since a batch may be any slice of the data. So each
 * slice is an input of its own. */
static amp_status find_operand(recording *self, pointer_map *by_storage, const amp_tensor *tensor,
                               operand *found)
{
    *found = (operand){.buffer = ABSENT};
    if (amp_is_none(tensor))
        return AMP_OK;
    int64_t buffer = self->bindings ? pointer_map_find(by_storage, tensor->storage) : -1;
    if (buffer >= 0 && (tensor->storage->state == STORAGE_DEFERRED ||
                        self->bindings[buffer].base == tensor->layout.offset)) {
        *found = operand_in(self, tensor, (int32_t)buffer);
        return AMP_OK;
    }
    TRY(add_buffer(self, by_storage, tensor, 0, found));
    ir_node *input = ir_graph_add_node(&self->ops, IR_INPUT, "input", 0, 1);
    if (!input)
        return AMP_ERR_MEMORY;
    input->operands[0] = *found;
    return AMP_OK;
}

/* ---- Nodes ---- */

static const char *name_of_copy(const amp_tensor *from, const amp_tensor *to)
{
    if (tensor_device(from) != tensor_device(to))
        return "move";
    return from->dtype != to->dtype ? "cast" : "copy";
}

static amp_status set_program(ir_node *added, const op_call *call)
{
    if (!(added->program = memory_new(1, sizeof(program))))
        return AMP_ERR_MEMORY;
    program_begin(added->program, call->input_count);
    program_output(added->program, call->op->expression(added->program, call->attributes));
    for (operand *input = added->operands; input < ir_node_outputs(added); input++)
        input->layout = layout_expanded(&input->layout, &ir_node_outputs(added)->layout.shape);
    added->call.compute = call->compute;
    return AMP_OK;
}

static amp_status set_op(ir_node *added, const op_call *call)
{
    added->call = *call;
    added->call.inputs = NULL;
    added->call.into = NULL;
    added->call.weight = NULL;
    added->weight_key = autocast_cast_key(call->weight);
    return ir_node_set_attributes(added, call->attributes);
}

static ir_node_kind kind_of(const op_def *op)
{
    if (!op || op->traits.kind == OP_COPY)
        return IR_COPY;
    return op->expression ? IR_PROGRAM : IR_OP;
}

static amp_status add_node(ir_graph *ops, const op_call *call, const amp_tensor *result,
                           const operand *operands, int32_t outputs)
{
    ir_node_kind kind = kind_of(call->op);
    const char *name = kind == IR_COPY ? name_of_copy(call->inputs[0], result) : call->op->name;
    ir_node *added = ir_graph_add_node(ops, kind, name, call->input_count, outputs);
    if (!added)
        return AMP_ERR_MEMORY;
    memcpy(added->operands, operands, (size_t)ir_node_operand_count(added) * sizeof *operands);
    added->position = ops->node_count - 1;
    added->in_place = call->into != NULL;
    if (kind == IR_COPY || (kind == IR_PROGRAM ? set_program : set_op)(added, call) == AMP_OK)
        return AMP_OK;
    ir_node_remove(&ops->nodes[--ops->node_count]);
    return AMP_ERR_MEMORY;
}

static amp_status record(recording *self, pointer_map *by_storage, const op_call *call,
                         amp_tensor *const *outputs)
{
    int32_t inputs = call->input_count, results = 1 + (call->op ? call->op->extra_outputs : 0);
    operand *operands = memory_new((size_t)inputs + (size_t)results, sizeof *operands);
    amp_status status = operands ? AMP_OK : AMP_ERR_MEMORY;
    for (int32_t i = 0; i < inputs && status == AMP_OK; i++)
        status = find_operand(self, by_storage, call->inputs[i], &operands[i]);
    for (int32_t i = 0; i < results && status == AMP_OK; i++)
        status = call->into ? find_operand(self, by_storage, outputs[i], &operands[inputs + i])
                            : add_buffer(self, by_storage, outputs[i], outputs[i]->storage->bytes,
                                         &operands[inputs + i]);
    if (status == AMP_OK)
        status = add_node(&self->ops, call, outputs[0], operands, results);
    for (int32_t i = 0; i < results && status != AMP_OK; i++)
        if (outputs[i]->storage->state == STORAGE_DEFERRED)
            outputs[i]->storage->state = STORAGE_FAILED;
    free(operands);
    return status;
}

/* ---- Running ---- */

/* A buffer that only the recorder references is a temporary, which the passes may eliminate. */
static amp_status add_return(recording *self)
{
    int32_t buffers = (int32_t)self->ops.buffer_count;
    ir_node *added = ir_graph_add_node(&self->ops, IR_RETURN, "return", buffers, 0);
    if (!added)
        return AMP_ERR_MEMORY;
    added->input_count = 0;
    for (int32_t i = 0; i < buffers; i++) {
        const storage *memory = self->bindings[i].memory;
        if (memory->state == STORAGE_DEFERRED && !object_is_unique(memory))
            added->operands[added->input_count++].buffer = i;
    }
    return AMP_OK;
}

/* Borrowed from the timeline, to which it is added. */
static const subgraph *add_subgraph(recorder *self, const recording *part, table_cache *tables)
{
    subgraph *found = timeline_set_find_part(self->known, self->done->count, &part->ops);
    timeline_entry entry = {found ? amp_retain(found) : subgraph_new(&part->ops, tables),
                            memory_new((size_t)part->ops.buffer_count, sizeof(uint64_t))};
    for (int64_t i = 0; entry.storage_ids && i < part->ops.buffer_count; i++)
        entry.storage_ids[i] = part->bindings[i].memory->id;
    return timeline_append(self->done, entry) == AMP_OK ? entry.part : NULL;
}

static void clear(recording *self, int64_t binding_count, pointer_map *by_storage)
{
    for (int64_t i = 0; i < binding_count; i++) {
        storage *memory = self->bindings[i].memory;
        if (memory && memory->state == STORAGE_DEFERRED)
            memory->state = STORAGE_FAILED;
        storage_let_go(memory);
    }
    ir_graph_destroy(&self->ops);
    free(self->bindings);
    *self = (recording){0};
    pointer_map_clear(by_storage);
}

static amp_status run_pending(launch_queue *queue)
{
    recorder *self = (recorder *)queue;
    recording *pending = &self->pending;
    int64_t bound = pending->ops.buffer_count;
    const subgraph *part =
        add_return(pending) == AMP_OK ? add_subgraph(self, pending, self->tables) : NULL;
    if (part && RESERVE(pending->bindings, pending->binding_capacity,
                        part->prepared.buffer_count) == AMP_OK) {
        while (bound < part->prepared.buffer_count)
            pending->bindings[bound++] = (binding){0};
        ir_graph_execute(&part->prepared, &pending->ops, pending->bindings);
    }
    clear(pending, bound, &queue->by_storage);
    if (self->status == AMP_OK)
        self->status = error_stuck();
    return error_stuck();
}

/* An op that cannot be deferred gets a subgraph of its own, which is only compared and printed. */
static amp_status note(recorder *self, const op_call *call, amp_tensor *const *outputs)
{
    recording alone = {0};
    pointer_map by_storage = {0};
    bool is_noted =
        record(&alone, &by_storage, call, outputs) == AMP_OK && add_subgraph(self, &alone, NULL);
    clear(&alone, alone.ops.buffer_count, &by_storage);
    return is_noted ? AMP_OK : error_last();
}

/* An input may be another thread's deferred result. */
static amp_status compute_foreign_inputs(recorder *self, const op_call *call)
{
    for (int32_t i = 0; i < call->input_count; i++) {
        const storage *memory = call->inputs[i]->storage;
        if (!memory || memory->state == STORAGE_READY)
            continue;
        pthread_mutex_lock(&self->queue.lock);
        bool is_own = pointer_map_find(&self->queue.by_storage, memory) >= 0;
        pthread_mutex_unlock(&self->queue.lock);
        if (!is_own)
            TRY(storage_compute(memory));
    }
    return AMP_OK;
}

/* Inputs that eager code would have freed by now stay alive for their readers. So that a loop
 * cannot pile them up, they are counted whenever an op brings a large one. */
static bool keeps_too_much(recorder *self, const op_call *call)
{
    enum { LARGE_BYTES = 1 << 20, MOST_KEPT_BYTES = 1 << 26 };
    bool has_large_input = false;
    for (int32_t i = 0; i < call->input_count; i++) {
        const storage *memory = call->inputs[i]->storage;
        has_large_input = has_large_input || (memory && memory->state == STORAGE_READY &&
                                              memory->bytes >= LARGE_BYTES);
    }
    if (!has_large_input)
        return false;
    int64_t kept = 0;
    pthread_mutex_lock(&self->queue.lock);
    for (int64_t i = 0; i < self->pending.ops.buffer_count; i++) {
        const storage *memory = self->pending.bindings[i].memory;
        if (memory->state == STORAGE_READY && memory->object.references == memory->holds)
            kept += memory->bytes;
    }
    pthread_mutex_unlock(&self->queue.lock);
    return kept > MOST_KEPT_BYTES;
}

amp_status recorder_add(recorder *self, const op_call *call, amp_tensor *const *outputs)
{
    TRY(compute_foreign_inputs(self, call));
    if (keeps_too_much(self, call))
        TRY(launch_queue_run(&self->queue, NULL));
    pthread_mutex_lock(&self->queue.lock);
    amp_status status = self->status;
    if (status != AMP_OK)
        error_record(status, "an earlier op of this compiled call has failed");
    else if (outputs[0]->storage->state == STORAGE_DEFERRED)
        status = record(&self->pending, &self->queue.by_storage, call, outputs);
    else
        status = note(self, call, outputs);
    pthread_mutex_unlock(&self->queue.lock);
    return status;
}

/* ---- The recorder ---- */

static void destroy_recorder(void *handle)
{
    recorder *self = handle;
    clear(&self->pending, self->pending.ops.buffer_count, &self->queue.by_storage);
    amp_release(self->done);
}

recorder *recorder_new(timeline *into, const timeline_set *known, table_cache *tables)
{
    recorder *self = object_new(sizeof *self, destroy_recorder);
    if (!self)
        return NULL;
    self->done = amp_retain(into);
    self->known = known;
    self->tables = tables;
    launch_queue_open(&self->queue, run_pending);
    return self;
}

amp_status recorder_finish(recorder *self)
{
    TRY(launch_queue_close(&self->queue));
    return self->status == AMP_OK
               ? AMP_OK
               : FAIL(self->status, "an earlier op of this compiled call has failed");
}
