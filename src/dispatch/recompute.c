#include "dispatch/recompute.h"

#include "dispatch/dispatch.h"
#include "dispatch/observer.h"

/* An activation checkpoint of one op. */
typedef struct op_checkpoint {
    recomputation base;
    const op_def *op;
    saved_tensor inputs[OP_MAX_INPUTS];
} op_checkpoint;

static void destroy_op_checkpoint(void *handle)
{
    op_checkpoint *self = handle;
    recomputation_destroy(&self->base);
    for (int32_t i = 0; i < self->op->input_count; i++)
        saved_clear(&self->inputs[i]);
}

static amp_status run_again(recomputation *base)
{
    op_checkpoint *self = (op_checkpoint *)base;
    amp_tensor *inputs[OP_MAX_INPUTS] = {NULL};
    amp_scope scope = amp_scope_begin();
    for (int32_t i = 0; i < self->op->input_count; i++)
        inputs[i] = saved_unpack(&self->inputs[i], base->name, "an input");
    const amp_tensor *result = dispatch(&(op_call){.op = self->op, .inputs = inputs});
    saved_tensor handed_over = {0};
    if (result)
        saved_pack(&handed_over, result);
    saved_clear(&handed_over);
    return scope_close(scope);
}

/* Checkpoints count what is saved, and graphs and observers the ops that run. */
static bool can_recompute(const amp_tensor *tensor)
{
    const node *maker = tensor->node;
    if (!maker || !maker->cheap_op || !tensor_is_unchanged(tensor, maker->result_stamp) ||
        saving_is_checkpointed() || thread_trace_hooks || observer_is_watching())
        return false;
    for (int32_t i = 0; i < maker->input_count; i++) {
        const saved_tensor *input = &maker->slots[i].saved;
        if (!input->value || tensor_stamp_of(input->value).version != input->version ||
            tensor_can_change_unseen(input->value))
            return false;
    }
    return true;
}

amp_status save_input(node *grad_fn, int32_t index, const amp_tensor *tensor)
{
    if (!can_recompute(tensor))
        return node_save(grad_fn, index, index, tensor);
    op_checkpoint *self = object_new(sizeof *self, destroy_op_checkpoint);
    if (!self)
        return error_last();
    self->op = tensor->node->cheap_op;
    self->base.name = self->op->name;
    self->base.run = run_again;
    if (!scope_adopt(self))
        return error_last();
    for (int32_t i = 0; i < self->op->input_count; i++)
        TRY(saved_keep(&self->inputs[i], tensor->node->slots[i].saved.value));
    saving_mode before = saving_drop_into(&self->base);
    amp_status status = node_save(grad_fn, index, index, tensor);
    saving_restore(before);
    return status;
}
