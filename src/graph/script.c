#include "graph/script.h"

#include "base/memory.h"
#include "dispatch/dispatch.h"

#include <string.h>

static void destroy_script(void *handle)
{
    script *self = handle;
    for (int64_t i = 0; i < self->action_count; i++) {
        action *next = &self->actions[i];
        free((void *)next->call.attributes);
        free(next->inputs);
        thread_mode_release(&next->mode);
        amp_release(next->generator);
    }
    for (int64_t i = 0; i < self->captured_count; i++)
        amp_release(self->captured[i].tensor);
    free(self->actions);
    free(self->captured);
    free(self->results);
}

script *script_new(int32_t argument_count)
{
    script *self = object_new(sizeof *self, destroy_script);
    if (self)
        self->argument_count = self->slot_count = argument_count;
    return self;
}

bool script_is_outdated(const script *self, char *why)
{
    for (int64_t i = 0; i < self->captured_count; i++) {
        tensor_form now = form_of(self->captured[i].tensor);
        if (forms_differ(&self->captured[i].form, &now, "a parameter or other tensor", why))
            return true;
    }
    return false;
}

/* ---- Running ---- */

typedef struct player {
    amp_tensor **slots; /* retained */
    random_range last_draw;
} player;

static void dispatch_in_mode(const op_call *call, thread_mode mode, amp_tensor **slots)
{
    amp_tensor *outputs[OP_MAX_OUTPUTS];
    thread_mode_swap(&mode);
    dispatch_all(call, outputs);
    thread_mode_swap(&mode);
    for (int32_t i = 0; i <= call->op->extra_outputs; i++)
        slots[i] = amp_retain(outputs[i]);
}

static void call_op(const player *self, const action *next)
{
    op_call call = next->call;
    size_t rng_range = call.op->traits.rng_range;
    char *renewed = rng_range ? memory_new(1, call.op->attribute_bytes) : NULL;
    if (renewed) {
        call.attributes = memcpy(renewed, call.attributes, call.op->attribute_bytes);
        memcpy(renewed + rng_range - 1, &self->last_draw, sizeof self->last_draw);
    }
    call.inputs = (amp_tensor **)memory_new((size_t)call.input_count, sizeof(amp_tensor *));
    for (int32_t i = 0; call.inputs && i < call.input_count; i++)
        call.inputs[i] = next->inputs[i] < 0 ? amp_none() : self->slots[next->inputs[i]];
    if (error_stuck() == AMP_OK)
        dispatch_in_mode(&call, next->mode, self->slots + next->slot);
    free((void *)call.inputs);
    free(renewed);
}

static amp_tensor *alias_again(const amp_tensor *source, tensor_layout layout)
{
    layout.offset += source->layout.offset;
    return tensor_alias(source, source->is_number && layout.shape.ndim == 0 ? NULL : &layout);
}

static amp_status perform(player *self, const action *next)
{
    amp_scope scope = amp_scope_begin();
    switch (next->kind) {
    case ACTION_OP: call_op(self, next); break;
    case ACTION_ALIAS:
        self->slots[next->slot] = amp_retain(alias_again(self->slots[next->source], next->layout));
        break;
    case ACTION_DRAW: self->last_draw = generator_take(next->generator, next->words); break;
    case ACTION_RELEASE: tensor_assign(&self->slots[next->slot], NULL); break;
    }
    return scope_close(scope);
}

static amp_list *play(const script *self, player *state, amp_tensor *const *arguments)
{
    for (int32_t i = 0; i < self->argument_count; i++)
        state->slots[i] = amp_retain(arguments[i]);
    for (int64_t i = 0; i < self->captured_count; i++)
        state->slots[self->captured[i].slot] = amp_retain(self->captured[i].tensor);
    for (int64_t i = 0; i < self->action_count; i++)
        if (perform(state, &self->actions[i]) != AMP_OK)
            return NULL;
    amp_list *results = amp_list_new();
    for (int32_t i = 0; i < self->result_count; i++)
        amp_list_append(results, "",
                        self->results[i] < 0 ? amp_none() : state->slots[self->results[i]]);
    return results;
}

amp_list *script_run(const script *self, amp_tensor *const *arguments)
{
    player state = {(amp_tensor **)memory_new((size_t)self->slot_count, sizeof(amp_tensor *)), {0}};
    if (!state.slots)
        return NULL;
    autocast_hold_cache(); /* the function may have opened regions that a script does not */
    amp_list *results = play(self, &state, arguments);
    autocast_release_cache();
    for (int32_t i = 0; i < self->slot_count; i++)
        amp_release(state.slots[i]);
    free((void *)state.slots);
    return results;
}
