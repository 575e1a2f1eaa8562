/* layer_norm, and rms_norm, which is the same with the mean taken as 0. */
#include "ops/layer_norm.h"

#include "ops/rules.h"

#include <ampkit/transformer.h>

typedef struct norm_attributes {
    double eps;
    int32_t ndim; /* the last so many dimensions are normalised together */
    bool centered;
} norm_attributes;

/* Each input's gradient is the backward op's output of the same number. */
enum { X, WEIGHT, BIAS };
/* The backward op's inputs after X and WEIGHT. The first two are the forward's extra outputs. */
enum { MEAN = WEIGHT + 1, INVERSE_STD, GRAD };

static const op_def norm_backward_op;

static dim_set normalised_dims(const op_call *call)
{
    const norm_attributes *how = call->attributes;
    return ALL_DIMS << (call->inputs[X]->layout.shape.ndim - how->ndim);
}

static tensor_shape normalised_shape(const op_call *call)
{
    return shape_reduced(tensor_shape_of(call->inputs[X]), ~normalised_dims(call), false);
}

static double row_length(const op_call *call)
{
    tensor_shape shape = normalised_shape(call);
    return (double)shape_numel(&shape);
}

/* A weight or bias, dense and in the type of the arithmetic. An absent one is all `neutral`. */
static amp_tensor *dense_parameter(const op_call *call, int32_t input, double neutral)
{
    amp_tensor *given = call->inputs[input];
    amp_dtype compute = dtype_compute(call->inputs[X]->dtype);
    if (!amp_is_none(given))
        return tensor_contiguous(tensor_as(given, compute));
    tensor_shape shape = normalised_shape(call);
    amp_tensor *filled = tensor_new(call->device, &shape, compute);
    return tensor_fill(filled, neutral) == AMP_OK ? filled : NULL;
}

/* `operands` are X to INVERSE_STD. */
static amp_layer_norm_launch describe_launch(const op_call *call, amp_tensor *const *operands)
{
    const norm_attributes *how = call->attributes;
    return (amp_layer_norm_launch){.size = sizeof(amp_layer_norm_launch),
                                   .rows = tensor_numel(operands[MEAN]),
                                   .length = tensor_numel(operands[WEIGHT]),
                                   .eps = how->eps,
                                   .centered = how->centered,
                                   .x = tensor_buffer(operands[X]),
                                   .weight = tensor_buffer(operands[WEIGHT]),
                                   .mean = tensor_buffer(operands[MEAN]),
                                   .inverse_std = tensor_buffer(operands[INVERSE_STD])};
}

/* ---- For back ends with no fused kernel ---- */

static value_id emit_normalised(program *p)
{
    return emit_mul(p, emit_sub(p, X, MEAN), INVERSE_STD);
}

static amp_status compose_statistics(const op_call *call, amp_tensor *x, amp_tensor *mean,
                                     amp_tensor *inverse_std)
{
    const norm_attributes *how = call->attributes;
    dim_set dims = normalised_dims(call);
    TRY(how->centered ? tensor_reduce(mean, x, AMP_REDUCE_SUM, dims, row_length(call))
                      : tensor_fill(mean, 0));
    amp_tensor *centered = tensor_new(call->device, tensor_shape_of(x), mean->dtype);
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_sub(&p, 0, 1));
    TRY(tensor_run(&p, mean->dtype, TENSORS(x, mean), &centered));
    TRY(tensor_reduce(inverse_std, centered, AMP_REDUCE_SUM_SQUARES, dims, row_length(call)));

    program_begin(&p, 1);
    value_id std = emit_unary(&p, AMP_OP_SQRT, emit_add(&p, 0, emit_constant(&p, how->eps)));
    program_output(&p, emit_div(&p, emit_constant(&p, 1), std));
    return tensor_run(&p, mean->dtype, &inverse_std, &inverse_std);
}

static amp_status compose_forward(const op_call *call, amp_tensor *const *operands,
                                  amp_tensor *bias, amp_tensor *y)
{
    enum { SHIFT = INVERSE_STD + 1, INPUTS };
    TRY(compose_statistics(call, operands[X], operands[MEAN], operands[INVERSE_STD]));
    program p;
    program_begin(&p, INPUTS);
    program_output(&p, emit_mul_add(&p, emit_normalised(&p), WEIGHT, SHIFT));
    return tensor_run(
        &p, bias->dtype,
        TENSORS(operands[X], operands[WEIGHT], operands[MEAN], operands[INVERSE_STD], bias), &y);
}

/* Takes out of the weighted gradient what would move a row's mean or its spread. */
static amp_status compose_grad_x(const op_call *call, amp_tensor *const *operands,
                                 amp_tensor *normalised, amp_tensor *grad_x)
{
    const norm_attributes *how = call->attributes;
    dim_set dims = normalised_dims(call);
    amp_tensor *weighted = tensor_times(operands[GRAD], operands[WEIGHT]);
    amp_tensor *along =
        tensor_reduced(tensor_times(weighted, normalised), AMP_REDUCE_SUM, dims, row_length(call));
    amp_tensor *level = how->centered
                            ? tensor_reduced(weighted, AMP_REDUCE_SUM, dims, row_length(call))
                            : operands[MEAN];
    enum { WEIGHTED, NORMALISED, ALONG, LEVEL, FACTOR, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id rest = emit_sub(&p, WEIGHTED, emit_mul_add(&p, NORMALISED, ALONG, LEVEL));
    program_output(&p, emit_mul(&p, rest, FACTOR));
    return tensor_run(&p, normalised->dtype,
                      TENSORS(weighted, normalised, along, level, operands[INVERSE_STD]), &grad_x);
}

static amp_status compose_backward(const op_call *call, amp_tensor *const *operands,
                                   amp_tensor *const *grads)
{
    amp_dtype compute = operands[MEAN]->dtype;
    amp_tensor *normalised = tensor_new(call->device, tensor_shape_of(operands[X]), compute);
    program p;
    program_begin(&p, INVERSE_STD + 1);
    program_output(&p, emit_normalised(&p));
    TRY(tensor_run(&p, compute, operands, &normalised));
    dim_set rows = ~normalised_dims(call);
    TRY(tensor_reduce(grads[WEIGHT], tensor_times(operands[GRAD], normalised), AMP_REDUCE_SUM, rows,
                      1));
    TRY(tensor_reduce(grads[BIAS], operands[GRAD], AMP_REDUCE_SUM, rows, 1));
    return compose_grad_x(call, operands, normalised, grads[X]);
}

/* ---- Forward ---- */

static amp_status check_parameter(const op_call *call, int32_t input, const char *name)
{
    const amp_tensor *x = call->inputs[X], *parameter = call->inputs[input];
    if (amp_is_none(parameter))
        return AMP_OK;
    tensor_shape expected = normalised_shape(call);
    if (!shape_equal(tensor_shape_of(parameter), &expected))
        return FAIL(AMP_ERR_SHAPE, "%s: the %s has shape %s, not the normalised shape %s",
                    call->op->name, name, SHAPE_TEXT(tensor_shape_of(parameter)),
                    SHAPE_TEXT(&expected));
    /* Under the fp32 policy all count as converted. */
    amp_dtype dtype = parameter->dtype;
    amp_dtype upcast = call->dtype == AMP_FLOAT32 ? dtype_compute(dtype) : dtype;
    if (dtype != x->dtype && upcast != dtype_compute(x->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: x is %s and the %s is %s; cast one", call->op->name,
                    amp_dtype_name(x->dtype), name, amp_dtype_name(dtype));
    return AMP_OK;
}

static const op_def rms_norm_op;

static amp_status norm_infer(const op_call *call, op_output *outputs)
{
    const amp_tensor *x = call->inputs[X];
    TRY(require_floating(call, "x", x->dtype));
    TRY(check_parameter(call, WEIGHT, "weight"));
    TRY(check_parameter(call, BIAS, "bias"));
    outputs[0].layout.shape = *tensor_shape_of(x);
    outputs[0].dtype = dtype_promote(x->dtype, call->dtype);
    outputs[0].torch_layout = call->op == &rms_norm_op ? like_images : NULL;
    for (int32_t i = 1; i <= 2; i++) {
        outputs[i].layout.shape = shape_reduced(tensor_shape_of(x), normalised_dims(call), true);
        outputs[i].dtype = dtype_compute(x->dtype);
    }
    return AMP_OK;
}

static amp_status norm_launch(const op_call *call, amp_tensor *const *outputs)
{
    if (tensor_numel(outputs[0]) == 0)
        return AMP_OK;
    amp_tensor *operands[] = {tensor_contiguous(call->inputs[X]), dense_parameter(call, WEIGHT, 1),
                              outputs[1], outputs[2]};
    amp_tensor *bias = dense_parameter(call, BIAS, 0);
    TRY(error_stuck());
    amp_layer_norm_launch launch = describe_launch(call, operands);
    launch.bias = tensor_buffer(bias);
    launch.y = tensor_buffer(outputs[0]);
    amp_status status = DEVICE_CALL_FUSED(call->device, layer_norm, &launch);
    return status == AMP_ERR_UNSUPPORTED ? compose_forward(call, operands, bias, outputs[0])
                                         : status;
}

static void norm_backward(const backward_call *call)
{
    if (!wants_grad(call, X) && !wants_grad(call, WEIGHT)) {
        call->grads[BIAS] = call->grad_outputs[0];
        return;
    }
    amp_tensor *weight = call->inputs[WEIGHT] ? call->inputs[WEIGHT] : amp_none();
    dispatch_all(&OP_CALL(&norm_backward_op,
                          {call->inputs[X], weight, call->outputs[1], call->outputs[2],
                           call->grad_outputs[0]},
                          call->attributes),
                 call->grads);
}

#define NEEDED (INPUT(X) | INPUT(WEIGHT) | OUTPUT(1) | OUTPUT(2))
#define OVER(ndim, centered) (&(const norm_attributes){1e-5, ndim, centered})
#define NORM_OP(op_name, ...)                                                                      \
    {                                                                                              \
        .name = (op_name), .input_count = 3, .extra_outputs = 2,                                   \
        .attribute_bytes = sizeof(norm_attributes), .optional = INPUT(WEIGHT) | INPUT(BIAS),       \
        .infer = norm_infer, .launch = norm_launch, .reads_low_precision = true,                   \
        .traits.kind = OP_PURE, .traits.converts = INPUT(X) | OUTPUT(0),                           \
        .backward = norm_backward, .saves = {NEEDED, NEEDED}, .samples = SAMPLES(__VA_ARGS__),     \
    }

static const op_def layer_norm_op =
    NORM_OP("layer_norm", {"3x11 11 11", OVER(1, true)}, {"2x2x4x4 4x4 -", OVER(2, true)},
            {"9 - 9", OVER(1, true)}, {"0x4 4 4", OVER(1, true)});
static const op_def rms_norm_op =
    NORM_OP("rms_norm", {"3x11 11 -", OVER(1, false)}, {"2x4x4 - -", OVER(2, false)});

const op_def *const layer_norm_ops[] = {&layer_norm_op, &rms_norm_op, NULL};

/* ---- Backward ---- */

static amp_status backward_infer(const op_call *call, op_output *outputs)
{
    outputs[X].layout.shape = *tensor_shape_of(call->inputs[X]);
    outputs[X].dtype = call->inputs[X]->dtype;
    outputs[WEIGHT].layout.shape = normalised_shape(call);
    outputs[WEIGHT].dtype = call->inputs[MEAN]->dtype;
    outputs[BIAS] = outputs[WEIGHT];
    return AMP_OK;
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    if (tensor_numel(outputs[X]) == 0) {
        TRY(tensor_fill(outputs[WEIGHT], 0));
        return tensor_fill(outputs[BIAS], 0);
    }
    amp_tensor *operands[] = {tensor_contiguous(call->inputs[X]), dense_parameter(call, WEIGHT, 1),
                              call->inputs[MEAN], call->inputs[INVERSE_STD],
                              tensor_contiguous(call->inputs[GRAD])};
    TRY(error_stuck());
    amp_layer_norm_launch launch = describe_launch(call, operands);
    launch.grad_y = tensor_buffer(operands[GRAD]);
    launch.grad_x = tensor_buffer(outputs[X]);
    launch.grad_weight = tensor_buffer(outputs[WEIGHT]);
    launch.grad_bias = tensor_buffer(outputs[BIAS]);
    amp_status status = DEVICE_CALL_FUSED(call->device, layer_norm_backward, &launch);
    return status == AMP_ERR_UNSUPPORTED ? compose_backward(call, operands, outputs) : status;
}

/* It has no samples: its inputs must come from the forward ops, whose tests run it. */
static const op_def norm_backward_op = {
    .name = "layer_norm_backward",
    .input_count = 5,
    .extra_outputs = 2,
    .attribute_bytes = sizeof(norm_attributes),
    .optional = INPUT(WEIGHT),
    .infer = backward_infer,
    .launch = backward_launch,
    .traits.kind = OP_PURE,
    .traits.converts = INPUT(GRAD) | OUTPUT(X),
};

/* ---- The wrappers ---- */

amp_status norm_read_arguments(const char *call, tensor_shape *shape, const int64_t *dims,
                               int32_t ndim, double eps)
{
    TRY(shape_read(call, shape, dims, ndim));
    if (ndim == 0)
        return FAIL(AMP_ERR_SHAPE, "%s: the normalised shape has no dimensions", call);
    if (!(eps >= 0))
        return FAIL(AMP_ERR_ARGUMENT, "%s: eps must be 0 or more, not %g", call, eps);
    return shape_check(call, shape);
}

static amp_tensor *normalise(op_call call, const int64_t *dims, int32_t ndim, double eps)
{
    const char *name = call.op->name;
    tensor_shape asked;
    if (tensor_require(call.inputs[X], name, "x") != AMP_OK ||
        norm_read_arguments(name, &asked, dims, ndim, eps) != AMP_OK)
        return NULL;
    const tensor_shape *shape = tensor_shape_of(call.inputs[X]);
    norm_attributes how = {eps, ndim < shape->ndim ? ndim : shape->ndim, call.op == &layer_norm_op};
    call.attributes = &how;
    tensor_shape last = normalised_shape(&call);
    if (!shape_equal(&last, &asked))
        return FAIL_NULL(AMP_ERR_SHAPE, "%s: x has shape %s, which does not end in %s", name,
                         SHAPE_TEXT(shape), SHAPE_TEXT(&asked));
    return dispatch(&call);
}

amp_tensor *amp_layer_norm(amp_tensor *x, const int64_t *shape, int32_t ndim, amp_tensor *weight,
                           amp_tensor *bias, double eps)
{
    return normalise(OP_CALL(&layer_norm_op, {x, weight, bias}), shape, ndim, eps);
}

amp_tensor *amp_rms_norm(amp_tensor *x, const int64_t *shape, int32_t ndim, amp_tensor *weight,
                         double eps)
{
    return normalise(OP_CALL(&rms_norm_op, {x, weight, amp_none()}), shape, ndim, eps);
}
