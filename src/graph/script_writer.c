/* Records a function's op calls, and detects anything else that it does with tensors. */
#include "base/memory.h"
#include "graph/script.h"

#include <string.h>

enum { NO_SLOT = -1 };

typedef struct known_tensor {
    int32_t slot;  /* NO_SLOT once it is destroyed */
    bool is_given; /* an argument, or captured */
} known_tensor;

static bool is_writing(const script_writer *self)
{
    return !self->break_reason && !self->is_out_of_memory && self->op_depth == 0;
}

static bool check(script_writer *self, bool has_memory)
{
    self->is_out_of_memory = self->is_out_of_memory || !has_memory;
    return has_memory;
}

void script_writer_graph_break(script_writer *self, const char *what)
{
    if (is_writing(self))
        self->break_reason = what;
}

/* ---- Tensors ---- */

/* Made during the call, and by no op: its elements came from the host. */
static bool is_constant(const script_writer *self, const amp_tensor *tensor)
{
    return tensor->storage->id > self->latest_old_storage && !tensor->storage->is_op_result;
}

/* The host may go on filling in a constant until an op has used it. */
static bool is_unused_constant(const script_writer *self, const amp_tensor *tensor)
{
    return is_constant(self, tensor) &&
           pointer_map_find(&self->used_constants, tensor->storage) < 0;
}

static known_tensor *find(const script_writer *self, const amp_tensor *tensor)
{
    int64_t index = pointer_map_find(&self->by_handle, tensor);
    return index >= 0 && self->known[index].slot != NO_SLOT ? &self->known[index] : NULL;
}

static void know(script_writer *self, const amp_tensor *tensor, known_tensor facts)
{
    int64_t index = pointer_map_find(&self->by_handle, tensor);
    if (index < 0 &&
        check(self, RESERVE(self->known, self->known_capacity, self->known_count + 1) == AMP_OK &&
                        pointer_map_add(&self->by_handle, tensor, self->known_count) == AMP_OK))
        index = self->known_count++;
    if (index >= 0)
        self->known[index] = facts;
}

static int32_t slot_of(script_writer *self, const amp_tensor *tensor)
{
    script *into = self->script;
    const known_tensor *known = find(self, tensor);
    if (known || amp_is_none(tensor))
        return known ? known->slot : NO_SLOT;
    if (tensor->storage->id > self->latest_old_storage && tensor->storage->is_op_result)
        script_writer_graph_break(self, "it uses a tensor from another thread");
    if (!check(self, RESERVE(into->captured, into->captured_capacity, into->captured_count + 1) ==
                         AMP_OK))
        return NO_SLOT;
    if (is_unused_constant(self, tensor))
        check(self, pointer_map_add(&self->used_constants, tensor->storage, 0) == AMP_OK);
    into->captured[into->captured_count++] =
        (captured_tensor){amp_retain((amp_tensor *)tensor), form_of(tensor), into->slot_count};
    know(self, tensor, (known_tensor){into->slot_count, true});
    return into->slot_count++;
}

/* Valid until the next is added. NULL if memory ran out. */
static action *add_action(script_writer *self, action_kind kind)
{
    script *into = self->script;
    if (!check(self,
               RESERVE(into->actions, into->action_capacity, into->action_count + 1) == AMP_OK))
        return NULL;
    into->actions[into->action_count] = (action){.kind = kind};
    return &into->actions[into->action_count++];
}

static void add_results(script_writer *self, action *producer, amp_tensor *const *results,
                        int32_t count)
{
    producer->slot = self->script->slot_count;
    for (int32_t i = 0; i < count; i++)
        know(self, results[i], (known_tensor){self->script->slot_count++, false});
}

void script_writer_aliased(script_writer *self, const amp_tensor *alias, const amp_tensor *source)
{
    bool is_repeated = is_writing(self) && !is_constant(self, source);
    action *added = is_repeated ? add_action(self, ACTION_ALIAS) : NULL;
    if (!added)
        return;
    added->source = slot_of(self, source);
    added->layout = alias->layout;
    added->layout.offset -= source->layout.offset;
    add_results(self, added, (amp_tensor *const *)&alias, 1);
}

/* A script releases each tensor where the function did, so that both leave the same ones alive
 * wherever a subgraph runs. */
void script_writer_destroyed(script_writer *self, const amp_tensor *tensor)
{
    known_tensor *known = self->break_reason ? NULL : find(self, tensor);
    action *added = known ? add_action(self, ACTION_RELEASE) : NULL;
    if (added)
        added->slot = known->slot;
    if (known)
        known->slot = NO_SLOT;
}

void script_writer_accessed(script_writer *self, const amp_tensor *tensor)
{
    if (!is_unused_constant(self, tensor))
        script_writer_graph_break(self,
                                  "it works on a tensor outside any op, as an optimizer does");
}

/* ---- Random numbers ---- */

static void refuse_unused_draw(script_writer *self)
{
    if (self->has_unused_draw)
        script_writer_graph_break(self, "it draws random numbers on the host, as randperm does");
}

void script_writer_drew(script_writer *self, amp_generator *generator, int64_t words,
                        random_range taken)
{
    refuse_unused_draw(self);
    action *added = is_writing(self) ? add_action(self, ACTION_DRAW) : NULL;
    if (!added)
        return;
    added->generator = amp_retain(generator);
    added->words = words;
    self->last_draw = taken;
    self->has_unused_draw = true;
}

static void use_draw(script_writer *self, const op_call *call)
{
    const char *used = (const char *)call->attributes + call->op->traits.rng_range - 1;
    if (!self->has_unused_draw || memcmp(used, &self->last_draw, sizeof self->last_draw) != 0)
        script_writer_graph_break(self, "it uses random numbers that were drawn before");
    self->has_unused_draw = false;
}

/* ---- Ops ---- */

/* The attributes keep their pointers to these, so each must be the same tensor in every call. */
static void capture_state(script_writer *self, const op_call *call)
{
    const size_t *places = call->op->traits.state;
    for (int32_t i = 0; i < OP_MAX_STATE && places[i]; i++) {
        const amp_tensor *state =
            *(amp_tensor *const *)((const char *)call->attributes + places[i] - 1);
        if (!state || amp_is_none(state))
            continue;
        int32_t slot = slot_of(self, state);
        const known_tensor *known = find(self, state);
        if (known &&
            (!known->is_given || slot < self->script->argument_count || is_constant(self, state)))
            script_writer_graph_break(self,
                                      "it updates statistics that are not a module's buffers");
    }
}

static void add_op(script_writer *self, const op_call *given, amp_tensor *const *outputs)
{
    action *added = add_action(self, ACTION_OP);
    if (!added)
        return;
    size_t bytes = given->attributes ? given->op->attribute_bytes : 0;
    void *attributes = bytes ? memory_new(1, bytes) : NULL;
    added->call = *given;
    added->call.inputs = NULL;
    added->call.attributes = attributes ? memcpy(attributes, given->attributes, bytes) : NULL;
    added->mode = thread_mode_capture();
    added->inputs = memory_new((size_t)given->input_count, sizeof(int32_t));
    if (!check(self, added->inputs && (attributes || !bytes)))
        return;
    for (int32_t i = 0; i < given->input_count; i++)
        added->inputs[i] = slot_of(self, given->inputs[i]);
    add_results(self, added, outputs, 1 + given->op->extra_outputs);
}

static bool fills_constant(const script_writer *self, const op_call *call)
{
    for (int32_t i = 0; i < call->input_count; i++)
        if (!is_constant(self, call->inputs[i]))
            return false;
    return is_unused_constant(self, call->into) && !call->op->traits.rng_range;
}

static void op_starts(op_observer *observer, const op_call *given)
{
    (void)given;
    ((script_writer *)observer)->op_depth++;
}

static void op_failed(op_observer *observer)
{
    script_writer *self = (script_writer *)observer;
    self->op_depth--;
    script_writer_graph_break(self, "it goes on after an op has failed");
}

static void op_ran(op_observer *observer, const op_event *event)
{
    script_writer *self = (script_writer *)observer;
    self->op_depth--;
    if (event->in_place && !fills_constant(self, event->given))
        script_writer_graph_break(self, "it changes a tensor in place");
    if (event->in_place || !is_writing(self))
        return;
    if (event->given->op->traits.rng_range)
        use_draw(self, event->given);
    capture_state(self, event->given);
    add_op(self, event->given, event->outputs);
}

/* ---- The whole ---- */

void script_writer_begin(script_writer *self, script *into, amp_tensor *const *arguments)
{
    *self = (script_writer){.observer = {.op_starts = op_starts,
                                         .op_ran = op_ran,
                                         .op_failed = op_failed,
                                         .ignores_values = true},
                            .script = into,
                            .latest_old_storage = storage_latest_id()};
    for (int32_t i = 0; i < into->argument_count; i++)
        if (!amp_is_none(arguments[i]))
            know(self, arguments[i], (known_tensor){i, true});
    observer_add(&self->observer);
}

static bool is_returned(const script *self, int32_t slot)
{
    for (int32_t i = 0; i < self->result_count; i++)
        if (self->results[i] == slot)
            return true;
    return false;
}

static void list_results(script_writer *self, const tensor_array *results)
{
    script *into = self->script;
    into->results = memory_new((size_t)results->count, sizeof(int32_t));
    check(self, into->results != NULL);
    if (!into->results)
        return;
    for (int64_t i = 0; i < results->count; i++) {
        const amp_tensor *result = results->items[i];
        into->results[into->result_count++] = slot_of(self, result);
        if (!amp_is_none(result) && is_constant(self, result))
            script_writer_graph_break(self, "it returns a tensor that no op made");
        else if (!amp_is_none(result) && result->storage->original)
            script_writer_graph_break(self, "it returns a copy that view() had to make");
    }
    for (int64_t i = 0; i < self->known_count; i++) {
        const known_tensor *next = &self->known[i];
        if (next->slot != NO_SLOT && !next->is_given && !is_returned(into, next->slot))
            script_writer_graph_break(self, "it keeps a tensor that it does not return");
    }
}

amp_status script_writer_end(script_writer *self, const tensor_array *results)
{
    observer_remove(&self->observer);
    refuse_unused_draw(self);
    if (is_writing(self))
        list_results(self, results);
    pointer_map_clear(&self->by_handle);
    pointer_map_clear(&self->used_constants);
    free(self->known);
    return self->is_out_of_memory ? FAIL(AMP_ERR_MEMORY, "out of memory while tracing") : AMP_OK;
}
