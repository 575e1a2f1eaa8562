#include "graph/execute.h"

#include "autocast/cast.h"
#include "base/memory.h"
#include "tensor/deferred.h"
#include "tensor/launch.h"

typedef struct executor {
    const ir_graph *graph, *recorded;
    binding *bindings;
    amp_tensor *views; /* room for any one launch's operands */
    amp_tensor **operands;
} executor;

/* ---- Buffers ---- */

/* Its handle is static, so it costs no allocation, and a launch may retain it to no effect. */
static amp_tensor view_of(const executor *self, const operand *which)
{
    const binding *bound = &self->bindings[which->buffer];
    amp_tensor view = {.storage = bound->memory,
                       .layout = which->layout,
                       .dtype = which->dtype,
                       .is_number = which->is_number};
    view.layout.offset += bound->base;
    return view;
}

/* Whether the input's memory has no other reference is known only at run time. */
static storage *donor_for(const executor *self, const ir_node *user, const operand *output)
{
    if (!output->donor)
        return NULL;
    const binding *donor = &self->bindings[user->operands[output->donor - 1].buffer];
    bool is_free = object_is_unique(donor->memory) && donor->base == 0 && donor->memory->block &&
                   donor->memory->bytes == operand_bytes(output);
    return is_free ? donor->memory : NULL;
}

static amp_status allocate_outputs(const executor *self, const ir_node *user)
{
    for (const operand *next = ir_node_outputs(user);
         next < ir_node_outputs(user) + user->output_count; next++) {
        storage *memory = self->bindings[next->buffer].memory, *donor = donor_for(self, user, next);
        if (donor)
            storage_take_block(memory, donor);
        else
            TRY(storage_allocate(memory, self->graph->buffers[next->buffer].bytes));
    }
    return AMP_OK;
}

static void release_last_uses(const executor *self, const ir_node *user)
{
    for (int32_t i = 0; i < ir_node_operand_count(user); i++) {
        if (!user->operands[i].is_last_use)
            continue;
        binding *bound = &self->bindings[user->operands[i].buffer];
        storage_let_go(bound->memory);
        bound->memory = NULL;
    }
}

/* Allocates the outputs, and lists all operands from entry `first` of the executor's room. */
static amp_tensor **prepare(const executor *self, const ir_node *user, int32_t first)
{
    if (allocate_outputs(self, user) != AMP_OK)
        return NULL;
    amp_tensor **tensors = self->operands + first;
    for (int32_t i = 0; i < ir_node_operand_count(user); i++) {
        const operand *which = &user->operands[i];
        tensors[i] = which->buffer == ABSENT ? amp_none() : &self->views[first + i];
        if (which->buffer != ABSENT)
            *tensors[i] = view_of(self, which);
    }
    return tensors;
}

/* ---- Nodes ---- */

static void run_op(const executor *self, const ir_node *user, amp_tensor **tensors)
{
    const ir_node *recorded = &self->recorded->nodes[user->position];
    op_call call = recorded->call;
    call.inputs = tensors;
    if (recorded->weight_key)
        call.weight = autocast_find_cast_again(recorded->weight_key, tensors[1]);
    op_epilogue epilogue;
    if (user->has_epilogue) {
        const ir_node *then = user + 1;
        amp_tensor **operands = prepare(self, then, ir_node_operand_count(user));
        if (!operands)
            return;
        epilogue = (op_epilogue){then->program, then->call.compute, operands,
                                 operands + then->input_count};
        call.epilogue = &epilogue;
    }
    call.op->launch(&call, tensors + user->input_count);
}

static void launch(const executor *self, const ir_node *user)
{
    amp_tensor **tensors = prepare(self, user, 0);
    if (!tensors)
        return;
    if (user->kind == IR_OP)
        run_op(self, user, tensors);
    else if (user->kind == IR_COPY)
        tensor_copy(tensors[1], tensors[0]);
    else
        tensor_run(user->program, user->call.compute, tensors, tensors + user->input_count);
}

static amp_status run_node(const executor *self, const ir_node *user)
{
    amp_scope scope = amp_scope_begin();
    if (user->kind == IR_TABLE)
        self->bindings[user->operands->buffer].memory = storage_hold(user->table->storage);
    else if (user->kind == IR_RETURN)
        for (int32_t i = 0; i < user->input_count; i++)
            self->bindings[user->operands[i].buffer].memory->state = STORAGE_READY;
    else if (user->kind != IR_INPUT && !user->is_epilogue)
        launch(self, user);
    TRY(scope_close(scope));
    release_last_uses(self, user);
    return AMP_OK;
}

amp_status ir_graph_execute(const ir_graph *graph, const ir_graph *recorded, binding *bindings)
{
    size_t most = (size_t)graph->most_operands;
    amp_tensor *room = memory_new(most, sizeof(amp_tensor) + sizeof(amp_tensor *));
    if (!room)
        return AMP_ERR_MEMORY;
    executor self = {graph, recorded, bindings, room, (amp_tensor **)(room + most)};
    amp_status status = AMP_OK;
    for (int64_t i = 0; i < graph->node_count && status == AMP_OK; i++)
        status = run_node(&self, &graph->nodes[i]);
    free(room);
    return status;
}
