/* The call that makes a trace. It is an eager call in all that the caller can see. */
#include "base/memory.h"
#include "base/warning.h"
#include "graph/passes.h"
#include "graph/tracer.h"

amp_status report_eager(const capture_options *options, const char *obstacle)
{
    const char *name = options->function->name;
    if (options->must_succeed)
        return FAIL(AMP_ERR_STATE, "\"%s\" cannot be captured, and fullgraph is set: %s", name,
                    obstacle);
    if (!atomic_exchange(options->has_warned, true))
        warning_emit(AMP_WARNING_USAGE, "the compiled function \"%.64s\" runs eagerly: %s", name,
                     obstacle);
    return AMP_OK;
}

amp_list *call_eagerly(const user_function *function, amp_tensor *const *arguments, int32_t count)
{
    amp_context context = {.function = function, .phase = "call"};
    context_call(&context, function->def.forward, arguments, count);
    amp_list *outputs = context_list_results(&context);
    context_destroy(&context);
    return outputs;
}

static void clear_steps(trace *self)
{
    for (int64_t i = 0; i < self->stage_count; i++)
        amp_release(self->stages[i]);
    for (int64_t i = 0; i < self->call_count; i++) {
        amp_release(self->calls[i].function);
        amp_release(self->calls[i].autocast);
        free(self->calls[i].inputs);
    }
    self->stage_count = self->call_count = 0;
    routine_destroy(&self->forward);
}

void trace_destroy(trace *self)
{
    clear_steps(self);
    guards_destroy(&self->guards);
    free(self->input_ports);
    free(self->outputs);
    free((void *)self->stages);
    free(self->calls);
}

/* ---- Arguments ---- */

/* The function may also reach an argument by itself, as a global, and would go on doing so when it
 * is given another. So it gets a tensor that it can have from nowhere else. */
static amp_tensor *stand_in_for(amp_tensor *argument)
{
    if (amp_is_none(argument))
        return argument;
    amp_scope scope = amp_scope_begin();
    amp_tensor *stand_in = tensor_alias(argument, NULL);
    if (stand_in) {
        /* In place, a leaf that requires a gradient is refused as a view is. */
        stand_in->is_view = argument->is_view || (argument->requires_grad && !argument->node);
        if (argument->is_view)
            stand_in->rewrites_seen = argument->rewrites_seen;
        node_forward_grad(stand_in, argument);
    }
    amp_retain(stand_in);
    scope_close(scope);
    return stand_in;
}

/* What the function did to a stand-in in place, it meant for the argument. */
static void carry_changes_over(const traced_input *input)
{
    amp_tensor *stand_in = input->tensor, *argument = input->original;
    if (!argument)
        return;
    if (stand_in->storage != argument->storage) {
        bool is_view = argument->is_view;
        tensor_rebind(argument, stand_in);
        argument->is_view = is_view;
    }
    const node *history = stand_in->node;
    if (history && history != input->producer && history->edges[0].leaf != argument) {
        node_attach(stand_in->node, stand_in->output, argument);
        argument->rewrites_seen = stand_in->rewrites_seen;
    }
}

/* ---- What only the end can show ---- */

static int64_t times_among(const tensor_array *list, const amp_tensor *tensor)
{
    int64_t count = 0;
    for (int64_t i = 0; i < list->count; i++)
        count += list->items[i] == tensor;
    return count;
}

static void excuse_checkpoints(const tracer *self)
{
    for (const section *part = self->sections; part < self->sections + self->section_count; part++)
        for (int64_t s = part->first_step; part->in_checkpoint && s < part->save_step; s++)
            for (int32_t i = 0; i < self->steps->steps[s].input_count; i++)
                if (self->steps->steps[s].operands[i].buffer >= 0)
                    self->buffers[self->steps->steps[s].operands[i].buffer].may_outlive = true;
}

/* Whether the function has put one of this call's tensors somewhere, which no replay would. */
static bool keeps_a_tensor(const tracer *self, const tensor_array *stand_ins,
                           const tensor_array *results)
{
    excuse_checkpoints(self);
    for (const known_tensor *next = self->tensors; next < self->tensors + self->tensor_count;
         next++) {
        const traced_buffer *memory = &self->buffers[next->buffer];
        const traced_input *input = memory->input != ABSENT ? &self->inputs[memory->input] : NULL;
        bool is_same_each_call =
            input ? !input->original : memory->origin == FROM_CONSTANT && memory->last_write < 0;
        if (!next->handle || !next->is_users || memory->may_outlive || is_same_each_call)
            continue;
        int64_t ours = times_among(results, next->handle) + times_among(stand_ins, next->handle);
        if (ours == 0 || atomic_load(&next->handle->object.references) > ours)
            return true;
    }
    return false;
}

static const char *find_obstacle(const tracer *self, amp_tensor *const *arguments,
                                 const tensor_array *stand_ins, const tensor_array *results)
{
    for (const traced_input *next = self->inputs; next < self->inputs + self->input_count; next++)
        if (next->tensor && next->tensor->node != next->producer)
            return "it gives a tensor from outside a new history in place";
    for (int64_t i = 0; i < self->steps->buffer_count; i++) {
        const traced_buffer *memory = &self->buffers[i];
        const step *constant =
            memory->constant_step >= 0 ? &self->steps->steps[memory->constant_step] : NULL;
        if (constant && !constant->is_private &&
            tensor_stamp_of(constant->held).version != memory->version)
            return "it lets the host write to a tensor that ops use";
    }
    if (observer_has_other(&self->observer))
        return "it switches a monitor on";
    if (!guards_match_thread(&self->trace->guards))
        return "it leaves grad mode or autocast's state changed";
    if (guards_see_aliasing(&self->trace->guards, arguments))
        return "it changes in place a tensor that shares memory with another that it uses";
    return keeps_a_tensor(self, stand_ins, results) ? "it keeps a tensor that it does not return"
                                                    : NULL;
}

static void finish_tracing(tracer *self, amp_tensor *const *arguments,
                           const tensor_array *stand_ins, const tensor_array *results)
{
    if (self->status == AMP_ERR_CALLBACK) {
        self->status = AMP_OK;
        tracer_refuse(self, "it goes on after an op has failed");
    }
    if (self->status != AMP_OK)
        return;
    self->trace->outputs = tracer_describe(self, results->items, (int32_t)results->count);
    tracer_end_section(self);
    tracer_return(self, results->items, (int32_t)results->count);
    const char *obstacle =
        self->status == AMP_OK ? find_obstacle(self, arguments, stand_ins, results) : NULL;
    if (obstacle)
        tracer_refuse(self, obstacle);
    if (self->status == AMP_OK)
        tracer_build_stages(self);
}

/* ---- From a trace to what a replay needs ---- */

static amp_status prepare_replays(trace *self, const tracer *from, bool optimizes)
{
    if (!(self->input_ports = memory_new((size_t)from->input_count, sizeof(int32_t))))
        return AMP_ERR_MEMORY;
    for (int64_t i = 0; i < from->input_count; i++)
        self->input_ports[i] = from->inputs[i].port;
    table_shelf *tables = optimizes ? scope_adopt(table_shelf_new()) : NULL;
    TRY(error_stuck());
    TRY(routine_prepare(&self->forward, tables));
    for (int64_t i = 0; i < self->stage_count; i++) {
        self->stages[i]->tables = amp_retain(tables);
        if (self->stages[i]->recompute.step_count > 0)
            TRY(routine_prepare(&self->stages[i]->recompute, tables));
        TRY(stage_derive_usual(self->stages[i]));
    }
    return AMP_OK;
}

static void conclude(trace *self, const tracer *from, const capture_options *options)
{
    /* A user's function runs under the whole state of the traced call. */
    guards_add_dtypes(&self->guards,
                      self->call_count > 0 ? UINT32_MAX : autocast_take_dtypes_read());
    if (from->status == AMP_OK) {
        prepare_replays(self, from, options->optimizes);
    } else if (from->status == AMP_ERR_MEMORY) {
        error_record(AMP_ERR_MEMORY, "out of memory while tracing \"%s\"", options->function->name);
    } else {
        report_eager(options, self->obstacle); /* the function may have swallowed the error */
        clear_steps(self);
        for (int64_t i = 0; i < self->guards.tensor_count; i++)
            self->guards.tensors[i].is_written = false;
    }
}

/* ---- The call ---- */

static void run_traced(tracer *self, amp_context *context, amp_tensor *const *arguments,
                       const tensor_array *stand_ins)
{
    for (int32_t i = 0; i < stand_ins->count; i++) {
        tracer_check(self, guards_add_argument(&self->trace->guards, arguments) == AMP_OK);
        tracer_add_input(self, repeated_argument(arguments, i) < 0 ? stand_ins->items[i] : NULL);
        if (i < self->input_count && self->inputs[i].tensor)
            self->inputs[i].original = arguments[i];
    }
    tracer_start_section(self);
    autocast_take_dtypes_read();
    if (context_call(context, context->function->def.forward, stand_ins->items,
                     (int32_t)stand_ins->count) == AMP_OK)
        finish_tracing(self, arguments, stand_ins, &context->results);
}

amp_list *trace_capture(trace *self, const capture_options *options, amp_tensor *const *arguments,
                        int32_t count)
{
    tensor_array stand_ins = {0};
    for (int32_t i = 0; i < count && error_stuck() == AMP_OK; i++) {
        int32_t earlier = repeated_argument(arguments, i);
        bool has_one = earlier >= 0 && earlier < stand_ins.count;
        amp_tensor *stand_in =
            has_one ? amp_retain(stand_ins.items[earlier]) : stand_in_for(arguments[i]);
        tensor_array_append(&stand_ins, stand_in);
        amp_release(stand_in);
    }
    guards_begin(&self->guards);
    amp_context context = {.function = options->function, .phase = "trace"};
    tracer watcher;
    tracer_begin(&watcher, &self->forward, self);
    watcher.options = options;
    policy_reads_begin(&self->guards.policies);
    if (error_stuck() == AMP_OK)
        run_traced(&watcher, &context, arguments, &stand_ins);
    policy_reads_end();
    tracer_end(&watcher);

    for (int64_t i = 0; i < watcher.input_count; i++)
        carry_changes_over(&watcher.inputs[i]);
    for (int64_t r = 0; r < context.results.count; r++)
        for (int64_t i = 0; i < stand_ins.count; i++)
            if (context.results.items[r] == stand_ins.items[i])
                tensor_assign(&context.results.items[r], arguments[i]);
    amp_list *outputs = context_list_results(&context);
    if (error_stuck() == AMP_OK)
        conclude(self, &watcher, options);
    if (error_stuck() != AMP_OK)
        guards_restore_thread(&self->guards);
    tracer_destroy(&watcher);
    context_destroy(&context);
    tensor_array_clear(&stand_ins);
    return outputs;
}
