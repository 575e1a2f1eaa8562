/* Every op, forward and backward, on the samples in its descriptor. */
#include "conformance/suite.h"

#include "base/memory.h"
#include "dispatch/dispatch.h"

#include <stdio.h>
#include <string.h>

/* The descriptors' samples are tiny. These take a sample's attributes to sizes that fill several
 * work groups and leave a remainder. */
static const struct {
    const char *op;
    int32_t sample;
    const char *inputs;
} larger[] = {
    {"add", 0, "3x1x1031 70x1"},
    {"transpose", 0, "3x67x130"},
    {"matmul", 0, "67x259 259x131"},
    {"matmul", 0, "1x2051 2051x3"},
    {"bmm", 0, "5x33x70 5x70x65"},
    {"linear", 0, "3x43x96 80x96 80"},
    {"sum", 0, "3x4099x5"},
    {"sum", 1, "3x70x1031"},
    {"mean", 0, "301x70x3"},
    {"max", 0, "3x1031x5"},
    {"argmax", 0, "3x1031x70"},
    {"softmax", 0, "70x1031"},
    {"log_softmax", 0, "3x4099"},
    {"cross_entropy", 0, "300x1031 300<1031"},
    {"layer_norm", 0, "300x1031 1031 1031"},
    {"rms_norm", 0, "300x1031 1031 -"},
    {"embedding", 0, "3x300<70 70x131"},
    {"scaled_dot_product_attention", 0, "2x3x70x16 2x3x131x16 2x3x131x24 - -"},
    {"scaled_dot_product_attention", 1, "131x16 131x16 131x16 - -"},
    {"conv2d", 0, "3x8x19x17 12x8x3x3 12"},
    {"avg_pool2d", 0, "3x19x20x17"},
    {"batch_norm", 0, "9x19x11x13 19 19"},
    {"mse_loss", 0, "70x1031 70x1031"},
};

typedef struct op_case {
    const op_def *op;
    op_sample sample;
} op_case;

static void run_sample(const check *self, amp_list *results)
{
    const op_case *subject = self->subject;
    amp_tensor *values[OP_MAX_INPUTS] = {NULL}, *inputs[OP_MAX_INPUTS] = {NULL};
    op_call sample = sample_call(subject->op, &subject->sample, values);
    op_call call = call_in(&sample, self->where, inputs);
    amp_tensor *result = dispatch(&call);
    keep(results, "the result", result);
    if (!result || !result->requires_grad)
        return;
    amp_backward(weighted_sum(result, random_floats(tensor_shape_of(result))));
    for (int32_t i = 0; i < call.input_count; i++) {
        char name[48];
        snprintf(name, sizeof name, "the gradient of input %d", i);
        if (inputs[i]->grad)
            keep(results, name, inputs[i]->grad);
    }
}

static void check_sample(suite *self, const op_def *op, const op_sample *sample, bool is_large)
{
    static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_FLOAT16, AMP_BFLOAT16, AMP_FLOAT64};
    op_case subject = {op, *sample};
    check what = {
        .name = op->name, .run = run_sample, .subject = &subject, .against_float64 = true};
    snprintf(what.detail, sizeof what.detail, "%s", sample->inputs);
    for (int32_t i = 0; i < 2 * COUNT_OF(dtypes); i++) {
        what.where = (setting){.dtype = dtypes[i / 2], .scattered = i % 2};
        what.relative = what.absolute = sample_tolerance(what.where.dtype);
        /* The error of a long sum goes with the size of its terms, even if they cancel. */
        what.overall = is_large ? what.relative : 0;
        what.is_basic =
            sample == op->samples && what.where.dtype == AMP_FLOAT16 && !what.where.scattered;
        suite_run(self, &what);
    }
}

void check_ops(suite *self)
{
    for (int32_t number = 0; op_number(number); number++) {
        const op_def *op = op_number(number);
        for (const op_sample *sample = op->samples; sample->inputs; sample++)
            check_sample(self, op, sample, false);
    }
    for (int32_t i = 0; i < COUNT_OF(larger); i++) {
        int32_t number = 0;
        while (op_number(number) && strcmp(op_number(number)->name, larger[i].op) != 0)
            number++;
        const op_def *op = op_number(number);
        if (!op) {
            self->failed++;
            printf("FAILED: there is no op called %s\n", larger[i].op);
            continue;
        }
        op_sample sample = {larger[i].inputs, op->samples[larger[i].sample].attributes};
        check_sample(self, op, &sample, true);
    }
}
