/* Activation checkpointing. The graph is recorded as usual, but what its nodes would save is
 * dropped, and the function is run again when backward first asks for any of it. */
#include "base/memory.h"
#include "engine/context.h"
#include "tensor/generator.h"

#include <ampkit/autocast.h>
#include <ampkit/autograd.h>

typedef struct checkpoint_input {
    saved_tensor saved; /* empty for amp_none(); an enclosing checkpoint drops this too */
    bool requires_grad;
} checkpoint_input;

typedef struct checkpoint {
    recomputation base;
    user_function *function;
    amp_autocast_state *autocast;
    draw_log draws;
    int32_t input_count;
    checkpoint_input inputs[];
} checkpoint;

static void destroy_checkpoint(void *handle)
{
    checkpoint *self = handle;
    recomputation_destroy(&self->base);
    for (int32_t i = 0; i < self->input_count; i++)
        saved_clear(&self->inputs[i].saved);
    amp_release(self->function);
    amp_release(self->autocast);
    free(self->draws.stretches);
}

/* Rebuilds the inputs so that the function saves the same tensors as in its first run. */
static amp_status unpack_inputs(checkpoint *self, tensor_array *inputs)
{
    for (int32_t i = 0; i < self->input_count; i++) {
        amp_tensor *input = amp_none();
        if (!saved_is_empty(&self->inputs[i].saved)) {
            if (!(input = saved_unpack(&self->inputs[i].saved, self->base.name, "an input")))
                return error_last();
            input->requires_grad = self->inputs[i].requires_grad;
            input->is_view = true; /* so that the weight cache does not take it for a weight */
        }
        TRY(tensor_array_append(inputs, input));
    }
    return AMP_OK;
}

static amp_status run_again(recomputation *base)
{
    checkpoint *self = (checkpoint *)base;
    amp_context context = {.function = self->function, .phase = "recomputation"};
    tensor_array inputs = {0};
    bool grad_was_enabled = amp_is_grad_enabled();
    amp_scope scope = amp_scope_begin();
    if (unpack_inputs(self, &inputs) == AMP_OK &&
        amp_autocast_begin_from(self->autocast) == AMP_OK) {
        draw_tap tap;
        amp_set_grad_enabled(true);
        generator_tap(&tap, &self->draws, true);
        context_call(&context, self->function->def.forward, inputs.items, self->input_count);
        generator_untap(&tap);
        amp_set_grad_enabled(grad_was_enabled);
    }
    context_destroy(&context);
    tensor_array_clear(&inputs);
    return scope_close(scope);
}

static checkpoint *checkpoint_new(user_function *function, amp_tensor *const *inputs, int32_t count)
{
    checkpoint *self = scope_adopt(
        object_new(sizeof *self + (size_t)count * sizeof(checkpoint_input), destroy_checkpoint));
    if (!self)
        return NULL;
    self->base.name = function->name;
    self->base.run = run_again;
    self->function = amp_retain(function);
    self->autocast = amp_retain(amp_autocast_capture(NULL));
    self->input_count = count;
    for (int32_t i = 0; i < count && error_stuck() == AMP_OK; i++) {
        self->inputs[i].requires_grad = inputs[i]->requires_grad;
        if (!amp_is_none(inputs[i]))
            saved_pack(&self->inputs[i].saved, inputs[i]);
    }
    return error_stuck() == AMP_OK ? self : NULL;
}

static void run_first(checkpoint *self, amp_context *context, amp_tensor *const *inputs)
{
    draw_tap tap;
    saving_mode before = saving_drop_into(&self->base);
    generator_tap(&tap, &self->draws, false);
    TRACE_HOOK(graph_break("it has a checkpoint"));
    context_call(context, self->function->def.forward, inputs, self->input_count);
    generator_untap(&tap);
    saving_restore(before);
    if (self->draws.incomplete)
        error_record(AMP_ERR_MEMORY,
                     "out of memory: checkpoint \"%s\" could not note its random numbers",
                     self->base.name);
}

amp_list *amp_checkpoint(const amp_function *function, amp_tensor *const *inputs, int32_t count)
{
    amp_scope scope = amp_scope_begin();
    user_function *copy = user_function_new("checkpoint", function, inputs, count);
    amp_context context = {.function = copy, .phase = "checkpoint"};
    checkpoint *self = copy && amp_is_grad_enabled() ? checkpoint_new(copy, inputs, count) : NULL;
    if (self)
        run_first(self, &context, inputs);
    else if (copy)
        context_call(&context, copy->def.forward, inputs, count);
    amp_list *outputs = context_list_results(&context);
    context_destroy(&context);
    return scope_return(scope, outputs);
}
