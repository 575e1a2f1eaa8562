/* Every op's samples replay exactly, so a new op is tested for that automatically. */
#include "dispatch/dispatch.h"
#include "graph/graphs.h"
#include "ops/samples.h"

#include <string.h>

static amp_tensor *run_sample(amp_tensor *const *inputs, void *sample)
{
    op_call again = *(const op_call *)sample;
    again.inputs = (amp_tensor **)inputs;
    return dispatch(&again);
}

static void check_sample(const op_def *op, const op_sample *sample, setting where)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *originals[OP_MAX_INPUTS], *inputs[OP_MAX_INPUTS];
    op_call on_cpu = sample_call(op, sample, originals), placed = call_in(&on_cpu, where, inputs);
    subject function = {run_sample, &placed, 0, NULL};
    assert_skips_exactly(&function, inputs, placed.input_count);
    assert_replays_exactly(&function, inputs, placed.input_count);
    if (amp_requires_grad(call(&function, inputs, placed.input_count)))
        assert_non_null(strstr(graph_text(&function), "backward:"));
    assert_ok(amp_scope_end(scope));
}

/* A sample's random numbers were drawn by no wrapper, so those ops are left to other suites. */
static void every_sample_replays_forward_and_backward(void **state)
{
    const setting settings[] = {{*state, AMP_FLOAT32, false}, {*state, AMP_BFLOAT16, true}};
    const op_def *op = NULL;
    for (int32_t number = 0; (op = op_number(number)); number++)
        for (const op_sample *sample = op->samples; sample->inputs && !op->traits.rng_range;
             sample++)
            for (int32_t i = 0; i < LENGTH(settings); i++)
                check_sample(op, sample, settings[i]);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        UNSCOPED_ON_EACH_DEVICE(every_sample_replays_forward_and_backward)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
