/* raw_layers.h. */
#include "base/memory.h"
#include "base/options.h"
#include "device/rope.h"
#include "ops/dropout.h"
#include "ops/gated.h"
#include "ops/rope.h"
#include "raw_ops/raw_call.h"
#include "tensor/launch.h"

#include <inttypes.h>

/* ---- Operands. Each is NULL after an error, which sticks. ---- */

typedef amp_tensor *(*borrower)(raw_call *call, raw_operand operand);

static amp_tensor *borrow_floats(raw_call *call, borrower borrow, raw_operand operand)
{
    amp_tensor *tensor = borrow(call, operand);
    if (tensor && tensor->dtype != AMP_FLOAT32 && !dtype_is_low(tensor->dtype))
        return FAIL_NULL(AMP_ERR_DTYPE, "%s: %s is %s; it must be float32, bfloat16 or float16",
                         call->name, operand.name, amp_dtype_name(tensor->dtype));
    return tensor;
}

/* Every matrix of a call has the shape of its first. A NULL one is absent. */
static amp_tensor *borrow_matrix(raw_call *call, borrower borrow, const char *name,
                                 const amp_matrix *matrix)
{
    if (!matrix)
        return NULL;
    const int64_t strides[] = {matrix->row_stride, matrix->col_stride};
    amp_tensor *tensor = borrow_floats(
        call, borrow,
        (raw_operand){
            name, matrix->data, matrix->dtype, {2, {matrix->rows, matrix->cols}}, strides});
    if (!tensor ||
        raw_call_require_shape(call, tensor, tensor_shape_of(call->operands[0])) != AMP_OK)
        return NULL;
    return tensor;
}

/* ---- Norms ---- */

static const amp_raw_norm_options norm_defaults = {.eps = 1e-5, .centered = true};

void amp_raw_norm_options_init(amp_raw_norm_options *options, size_t size)
{
    sized_init(options, size, &norm_defaults, sizeof norm_defaults);
}

static amp_tensor *borrow_dense_result(raw_call *call, const char *name, const amp_matrix *matrix)
{
    amp_tensor *result = borrow_matrix(call, raw_call_result, name, matrix);
    if (result && !layout_is_contiguous(&result->layout))
        return FAIL_NULL(AMP_ERR_ARGUMENT, "%s: %s must be dense and row-major", call->name, name);
    return result;
}

static raw_operand floats_named(const char *name, const float *data, tensor_shape shape)
{
    return (raw_operand){name, data, AMP_FLOAT32, shape, NULL};
}

/* The kernel writes all its results, so one that is not wanted gets memory of its own. */
static amp_tensor *result_or_scratch(raw_call *call, raw_operand operand)
{
    return operand.data ? raw_call_result(call, operand)
                        : tensor_new(device_host(), &operand.shape, operand.dtype);
}

static amp_tensor *input_or_filled(raw_call *call, raw_operand operand, double neutral)
{
    if (operand.data)
        return raw_call_input(call, operand);
    amp_tensor *filled = tensor_new(device_host(), &operand.shape, operand.dtype);
    return tensor_fill(filled, neutral) == AMP_OK ? filled : NULL;
}

/* Starts a launch with what forward and backward share, but for the statistics. */
static amp_status read_norm(raw_call *call, amp_layer_norm_launch *launch, amp_matrix x,
                            const amp_raw_norm_options *theirs)
{
    amp_raw_norm_options options = norm_defaults;
    TRY(sized_read(call->name, &options, sizeof options, theirs));
    if (!(options.eps >= 0))
        return FAIL(AMP_ERR_ARGUMENT, "%s: eps must be 0 or more, not %g", call->name, options.eps);
    amp_tensor *input = borrow_matrix(call, raw_call_input, "x", &x);
    TRY(error_stuck());
    if (x.cols == 0)
        return FAIL(AMP_ERR_SHAPE, "%s: x has no columns", call->name);
    const tensor_shape row = {1, {x.cols}};
    amp_tensor *weight = input_or_filled(call, floats_named("the weight", options.weight, row), 1);
    amp_tensor *bias = input_or_filled(call, floats_named("the bias", options.bias, row), 0);
    *launch = (amp_layer_norm_launch){.size = sizeof *launch,
                                      .rows = x.rows,
                                      .length = x.cols,
                                      .eps = options.eps,
                                      .centered = options.centered,
                                      .x = tensor_buffer(tensor_contiguous(input)),
                                      .weight = tensor_buffer(weight),
                                      .bias = tensor_buffer(bias)};
    return error_stuck();
}

static void set_statistics(amp_layer_norm_launch *launch, const amp_tensor *statistics)
{
    launch->mean = launch->inverse_std = tensor_buffer(statistics);
    launch->inverse_std.offset += launch->rows * (int64_t)sizeof(float);
}

static amp_status run_norm(raw_call *call, amp_layer_norm_launch *launch, amp_matrix y,
                           float *statistics)
{
    const tensor_shape two_rows = {2, {2, launch->rows}};
    launch->y = tensor_buffer(borrow_dense_result(call, "y", &y));
    set_statistics(launch,
                   result_or_scratch(call, floats_named("statistics", statistics, two_rows)));
    TRY(error_stuck());
    return launch->rows > 0 ? DEVICE_CALL(device_host(), layer_norm, launch) : AMP_OK;
}

amp_status amp_raw_norm(amp_matrix y, float *statistics, amp_matrix x,
                        const amp_raw_norm_options *options)
{
    raw_call call;
    amp_layer_norm_launch launch = {0};
    raw_call_begin(&call, "raw_norm");
    if (read_norm(&call, &launch, x, options) == AMP_OK)
        run_norm(&call, &launch, y, statistics);
    return raw_call_end(&call);
}

static amp_status run_norm_backward(raw_call *call, amp_layer_norm_launch *launch,
                                    amp_matrix grad_x, float *grad_weight, float *grad_bias)
{
    const tensor_shape row = {1, {launch->length}};
    launch->grad_x = tensor_buffer(borrow_dense_result(call, "grad_x", &grad_x));
    amp_tensor *of_weight = result_or_scratch(call, floats_named("grad_weight", grad_weight, row));
    amp_tensor *of_bias = result_or_scratch(call, floats_named("grad_bias", grad_bias, row));
    TRY(error_stuck());
    if (launch->rows == 0) {
        TRY(tensor_fill(of_weight, 0));
        return tensor_fill(of_bias, 0);
    }
    launch->grad_weight = tensor_buffer(of_weight);
    launch->grad_bias = tensor_buffer(of_bias);
    return DEVICE_CALL(device_host(), layer_norm_backward, launch);
}

amp_status amp_raw_norm_backward(amp_matrix grad_x, float *grad_weight, float *grad_bias,
                                 amp_matrix grad_y, const float *statistics, amp_matrix x,
                                 const amp_raw_norm_options *options)
{
    raw_call call;
    amp_layer_norm_launch launch = {0};
    raw_call_begin(&call, "raw_norm_backward");
    if (read_norm(&call, &launch, x, options) == AMP_OK) {
        const tensor_shape two_rows = {2, {2, x.rows}};
        set_statistics(&launch,
                       raw_call_input(&call, floats_named("statistics", statistics, two_rows)));
        launch.grad_y = tensor_buffer(
            tensor_contiguous(borrow_matrix(&call, raw_call_input, "grad_y", &grad_y)));
        run_norm_backward(&call, &launch, grad_x, grad_weight, grad_bias);
    }
    return raw_call_end(&call);
}

/* ---- Activations ---- */

static const unary_function *const activations[] = {[AMP_ACTIVATION_SILU] = &silu_function,
                                                    [AMP_ACTIVATION_GELU] = &gelu_function,
                                                    [AMP_ACTIVATION_GELU_TANH] =
                                                        &gelu_tanh_function};

static gated read_gated(raw_call *call, amp_matrix x, const amp_matrix *up,
                        amp_activation activation)
{
    gated problem = {0};
    if ((uint32_t)activation < (uint32_t)COUNT_OF(activations))
        problem.activation = activations[activation];
    else
        error_record(AMP_ERR_ARGUMENT, "%s: %d is not an activation", call->name, (int)activation);
    problem.x = borrow_matrix(call, raw_call_input, "x", &x);
    problem.up = borrow_matrix(call, raw_call_input, "up", up);
    return problem;
}

amp_status amp_raw_activation(amp_matrix y, amp_matrix x, const amp_matrix *up,
                              amp_activation activation)
{
    raw_call call;
    raw_call_begin(&call, "raw_activation");
    gated problem = read_gated(&call, x, up, activation);
    gated_forward(&problem, borrow_matrix(&call, raw_call_result, "y", &y));
    return raw_call_end(&call);
}

amp_status amp_raw_activation_backward(amp_matrix grad_x, const amp_matrix *grad_up,
                                       amp_matrix grad_y, amp_matrix x, const amp_matrix *up,
                                       amp_activation activation)
{
    raw_call call;
    raw_call_begin(&call, "raw_activation_backward");
    if (!up != !grad_up)
        error_record(AMP_ERR_ARGUMENT, "%s: give both up and grad_up, or neither", call.name);
    gated problem = read_gated(&call, x, up, activation);
    amp_tensor *of_y = borrow_matrix(&call, raw_call_input, "grad_y", &grad_y);
    amp_tensor *of_x = borrow_matrix(&call, raw_call_result, "grad_x", &grad_x);
    gated_backward(&problem, of_y, of_x, borrow_matrix(&call, raw_call_result, "grad_up", grad_up));
    return raw_call_end(&call);
}

/* ---- Dropout ---- */

amp_status amp_raw_dropout(amp_matrix y, amp_matrix x, const amp_matrix *residual, double p,
                           uint64_t seed)
{
    raw_call call;
    raw_call_begin(&call, "raw_dropout");
    dropout_check_probability(call.name, p);
    amp_tensor *input = borrow_matrix(&call, raw_call_input, "x", &x);
    amp_tensor *addend = borrow_matrix(&call, raw_call_input, "the residual", residual);
    dropout_run(&(dropout){p, {seed, 0}}, borrow_matrix(&call, raw_call_result, "y", &y), input,
                addend);
    return raw_call_end(&call);
}

/* ---- Rotary position embeddings ---- */

enum { HEAD_DIM = ROPE_OUTER_DIMS };

static amp_tensor *borrow_heads(raw_call *call, borrower borrow, const char *name,
                                const amp_heads *heads)
{
    const int64_t *dims = heads->shape;
    amp_tensor *tensor = borrow_floats(call, borrow,
                                       (raw_operand){name,
                                                     heads->data,
                                                     heads->dtype,
                                                     {4, {dims[0], dims[1], dims[2], dims[3]}},
                                                     heads->strides});
    if (tensor && tensor->layout.strides[HEAD_DIM] != 1 && tensor_numel(tensor) > 0)
        return FAIL_NULL(AMP_ERR_ARGUMENT, "%s: the last stride of %s is %" PRId64 "; it must be 1",
                         call->name, name, heads->strides[HEAD_DIM]);
    return tensor;
}

static amp_tensor *borrow_factors(raw_call *call, const char *name, const amp_heads *factors)
{
    amp_tensor *tensor = borrow_heads(call, raw_call_input, name, factors);
    if (!tensor)
        return NULL;
    tensor_shape wanted = *tensor_shape_of(call->operands[0]);
    for (int32_t d = 0; d < ROPE_OUTER_DIMS; d++)
        if (factors->shape[d] == 1)
            wanted.dims[d] = 1;
    return raw_call_require_shape(call, tensor, &wanted) == AMP_OK ? tensor : NULL;
}

static amp_status run_rope(raw_call *call, const amp_heads *out, const amp_heads *in,
                           const amp_heads *cos, const amp_heads *sin, bool backward)
{
    amp_tensor *input = borrow_heads(call, raw_call_input, backward ? "grad_y" : "x", in);
    amp_tensor *cosines = borrow_factors(call, "cos", cos);
    amp_tensor *sines = borrow_factors(call, "sin", sin);
    amp_tensor *result = borrow_heads(call, raw_call_result, backward ? "grad_x" : "y", out);
    if (!input || !cosines || !sines || !result)
        return error_last();
    TRY(raw_call_require_shape(call, result, tensor_shape_of(input)));
    if (in->shape[HEAD_DIM] % 2 != 0)
        return FAIL(AMP_ERR_SHAPE, "%s: head_dim is %" PRId64 "; it must be even", call->name,
                    in->shape[HEAD_DIM]);
    return rope_run(result, input, cosines, sines, backward);
}

amp_status amp_raw_rope(amp_heads y, amp_heads x, amp_heads cos, amp_heads sin)
{
    raw_call call;
    raw_call_begin(&call, "raw_rope");
    run_rope(&call, &y, &x, &cos, &sin, false);
    return raw_call_end(&call);
}

amp_status amp_raw_rope_backward(amp_heads grad_x, amp_heads grad_y, amp_heads cos, amp_heads sin)
{
    raw_call call;
    raw_call_begin(&call, "raw_rope_backward");
    run_rope(&call, &grad_x, &grad_y, &cos, &sin, true);
    return raw_call_end(&call);
}
