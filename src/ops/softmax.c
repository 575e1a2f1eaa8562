/* softmax and log_softmax. */
#include "ops/rules.h"

#include <ampkit/transformer.h>

typedef struct softmax_attributes {
    int32_t dim;
    bool logarithm;
} softmax_attributes;

enum { RESULT, GRAD }; /* the inputs of the backward op */

static const op_def softmax_backward_op;

static amp_softmax_launch describe_launch(const softmax_attributes *how, const amp_tensor *y)
{
    const tensor_shape *shape = tensor_shape_of(y);
    amp_softmax_launch launch = {.size = sizeof launch,
                                 .outer = 1,
                                 .length = 1,
                                 .inner = 1,
                                 .logarithm = how->logarithm,
                                 .y = tensor_buffer(y)};
    for (int32_t d = 0; d < shape->ndim; d++) {
        int64_t *side = d < how->dim ? &launch.outer : &launch.inner;
        *(d == how->dim ? &launch.length : side) *= shape->dims[d];
    }
    return launch;
}

/* ---- For back ends with no fused kernel ---- */

static amp_tensor *reduce_along(amp_tensor *x, amp_reducer reducer, int32_t dim)
{
    return tensor_reduced(x, reducer, (dim_set)1 << dim, 1);
}

static amp_status compose_forward(const softmax_attributes *how, amp_tensor *x, amp_tensor *y)
{
    enum { X, LARGEST, SUM };
    amp_dtype compute = dtype_compute(y->dtype);
    amp_tensor *largest = reduce_along(x, AMP_REDUCE_MAX, how->dim);
    amp_tensor *exps = tensor_new(tensor_device(x), tensor_shape_of(x), compute);
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_unary(&p, AMP_OP_EXP, emit_sub(&p, X, LARGEST)));
    TRY(tensor_run(&p, compute, TENSORS(x, largest), &exps));

    program_begin(&p, 3);
    if (how->logarithm)
        program_output(&p, emit_sub(&p, emit_sub(&p, X, LARGEST), emit_unary(&p, AMP_OP_LOG, SUM)));
    else
        program_output(&p, emit_div(&p, X, SUM));
    amp_tensor *sums = reduce_along(exps, AMP_REDUCE_SUM, how->dim);
    return tensor_run(&p, compute, TENSORS(how->logarithm ? x : exps, largest, sums), &y);
}

static amp_status compose_backward(const softmax_attributes *how, amp_tensor *y, amp_tensor *grad,
                                   amp_tensor *grad_x)
{
    enum { SUM = GRAD + 1 };
    amp_tensor *sums =
        reduce_along(how->logarithm ? grad : tensor_times(y, grad), AMP_REDUCE_SUM, how->dim);
    program p;
    program_begin(&p, 3);
    if (how->logarithm)
        program_output(&p,
                       emit_sub(&p, GRAD, emit_mul(&p, emit_unary(&p, AMP_OP_EXP, RESULT), SUM)));
    else
        program_output(&p, emit_mul(&p, RESULT, emit_sub(&p, GRAD, SUM)));
    return tensor_run(&p, dtype_compute(y->dtype), TENSORS(y, grad, sums), &grad_x);
}

/* ---- The ops ---- */

static amp_status softmax_infer(const op_call *call, op_output *output)
{
    const amp_tensor *x = call->inputs[0];
    output->layout.shape = *tensor_shape_of(x);
    output->dtype = call->dtype == AMP_DTYPE_DEFAULT ? x->dtype : call->dtype;
    return require_floating(call, "x", x->dtype);
}

static amp_status softmax_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *x = tensor_contiguous(call->inputs[0]);
    if (!x || tensor_numel(x) == 0)
        return error_stuck();
    amp_softmax_launch launch = describe_launch(call->attributes, outputs[0]);
    launch.x = tensor_buffer(x);
    amp_status status = DEVICE_CALL_FUSED(call->device, softmax, &launch);
    return status == AMP_ERR_UNSUPPORTED ? compose_forward(call->attributes, x, outputs[0])
                                         : status;
}

static void softmax_backward(const backward_call *call)
{
    call->grads[0] = DISPATCH(&softmax_backward_op, {call->outputs[0], call->grad_outputs[0]},
                              call->attributes, call->edges[0].dtype);
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *y = call->inputs[RESULT], *grad = tensor_contiguous(call->inputs[GRAD]);
    if (!grad || tensor_numel(y) == 0)
        return error_stuck();
    amp_softmax_launch launch = describe_launch(call->attributes, y);
    launch.grad_y = tensor_buffer(grad);
    launch.grad_x = tensor_buffer(outputs[0]);
    amp_status status = DEVICE_CALL_FUSED(call->device, softmax_backward, &launch);
    return status == AMP_ERR_UNSUPPORTED ? compose_backward(call->attributes, y, grad, outputs[0])
                                         : status;
}

#define ALONG(dim, logarithm) (&(const softmax_attributes){dim, logarithm})
#define SOFTMAX_OP(op_name, logarithm)                                                             \
    {                                                                                              \
        .name = (op_name), .input_count = 1, .attribute_bytes = sizeof(softmax_attributes),        \
        .traits.kind = OP_PURE, .infer = softmax_infer, .launch = softmax_launch,                  \
        .reads_low_precision = true, .backward = softmax_backward, .saves = {OUTPUT(0)},           \
        .samples = SAMPLES({"3x11", ALONG(1, logarithm)}, {"2x16", ALONG(1, logarithm)},           \
                           {"2x3x5", ALONG(1, logarithm)}, {".", ALONG(0, logarithm)},             \
                           {"2x0", ALONG(1, logarithm)}),                                          \
    }

static const op_def softmax_op = SOFTMAX_OP("softmax", false);
static const op_def log_softmax_op = SOFTMAX_OP("log_softmax", true);

/* It has no samples: its inputs must come from the forward ops, whose tests run it. */
static const op_def softmax_backward_op = {
    .name = "softmax_backward",
    .input_count = 2,
    .attribute_bytes = sizeof(softmax_attributes),
    .infer = softmax_infer,
    .launch = backward_launch,
    .traits.kind = OP_PURE,
};

const op_def *const softmax_ops[] = {&softmax_op, &log_softmax_op, NULL};

static amp_tensor *softmax_along(const op_def *op, amp_tensor *x, int64_t dim, amp_dtype dtype)
{
    softmax_attributes how = {.logarithm = op == &log_softmax_op};
    if (tensor_require(x, op->name, "x") != AMP_OK ||
        shape_find_dim(op->name, tensor_shape_of(x), dim, &how.dim) != AMP_OK)
        return NULL;
    if (dtype == AMP_DTYPE_DEFAULT || (dtype == AMP_FLOAT32 && dtype_is_low(x->dtype)))
        return DISPATCH(op, {x}, &how, dtype);
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, DISPATCH(op, {amp_cast(x, dtype)}, &how, dtype));
}

amp_tensor *amp_softmax(amp_tensor *x, int64_t dim, amp_dtype dtype)
{
    return softmax_along(&softmax_op, x, dim, dtype);
}

amp_tensor *amp_log_softmax(amp_tensor *x, int64_t dim, amp_dtype dtype)
{
    return softmax_along(&log_softmax_op, x, dim, dtype);
}
