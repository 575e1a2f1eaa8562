#include "graph/graphs.h"

static amp_status forward(amp_context *context, amp_tensor *const *inputs, int32_t count,
                          void *data)
{
    (void)count;
    subject *self = data;
    self->calls++;
    amp_scope scope = amp_scope_begin();
    amp_context_return(context, self->compute(inputs, self->data));
    return amp_scope_end(scope);
}

void compile(subject *self, const amp_graph_options *options)
{
    amp_function function;
    amp_function_init(&function, sizeof function);
    function.name = "subject";
    function.forward = forward;
    function.user_data = self;
    self->calls = 0;
    self->graph = amp_compile(&function, options);
}

amp_tensor *call(const subject *self, amp_tensor *const *inputs, int32_t count)
{
    return amp_list_tensor(amp_graph_call(self->graph, inputs, count), 0);
}

uint64_t outcome(const subject *self, bool compiled, amp_tensor *const *inputs, int32_t count)
{
    amp_scope scope = amp_scope_begin();
    amp_manual_seed(7);
    amp_tensor *result = compiled ? call(self, inputs, count) : self->compute(inputs, self->data);
    amp_list *all = LIST(result);
    if (result && amp_requires_grad(result)) {
        amp_backward_options options;
        amp_backward_options_init(&options, sizeof options);
        options.gradient = amp_randn(amp_tensor_shape(result), amp_tensor_ndim(result),
                                     amp_tensor_dtype(result), amp_tensor_device(result));
        amp_backward_with(result, &options);
    }
    for (int32_t i = 0; i < count; i++) {
        if (amp_is_none(inputs[i]) || amp_is_none(amp_get_grad(inputs[i])))
            continue;
        amp_list_append(all, "", amp_get_grad(inputs[i]));
        amp_set_grad(inputs[i], amp_none());
    }
    uint64_t hash = amp_error_code() == AMP_OK ? fingerprint(all) : 0;
    return amp_scope_end(scope) == AMP_OK ? hash : 0;
}

static void assert_two_calls_are_exact(subject *self, bool assume_static, amp_tensor *const *inputs,
                                       int32_t count)
{
    amp_graph_options options;
    amp_graph_options_init(&options, sizeof options);
    options.fullgraph = true;
    options.assume_static = assume_static;
    compile(self, &options);
    uint64_t expected = outcome(self, false, inputs, count);
    for (int32_t turn = 0; turn < 2; turn++) {
        uint64_t found = outcome(self, true, inputs, count);
        assert_ok(amp_error_code());
        if (found != expected)
            fail_msg("call %d differs from the eager one:\n%s", turn, graph_text(self));
    }
    assert_int_equal(amp_graph_trace_count(self->graph), 1);
    assert_int_equal(self->calls, assume_static ? 1 : 2);
}

void assert_replays_exactly(subject *self, amp_tensor *const *inputs, int32_t count)
{
    assert_two_calls_are_exact(self, false, inputs, count);
}

void assert_skips_exactly(subject *self, amp_tensor *const *inputs, int32_t count)
{
    assert_two_calls_are_exact(self, true, inputs, count);
}

amp_trace_info trace_info(const subject *self, int32_t trace)
{
    amp_trace_info info = {0};
    assert_ok(amp_graph_get_trace(self->graph, trace, &info, sizeof info));
    return info;
}

const char *graph_text(const subject *self)
{
    static char text[1 << 14];
    int64_t length = amp_graph_print(self->graph, amp_graph_trace_count(self->graph) - 1,
                                     AMP_GRAPH_TEXT, text, sizeof text);
    assert_in_range(length, 1, sizeof text - 1);
    return text;
}
