/* max_pool2d and avg_pool2d. Their attribute is a `pooling`. */
#include "base/integer.h"
#include "base/options.h"
#include "ops/conv.h"
#include "ops/window.h"

#include <inttypes.h>
#include <math.h>

static const op_def pool_backward_op;

static int64_t count_outputs(const amp_window_axis *axis, bool ceil_mode)
{
    int64_t room = axis->inputs + 2 * axis->padding - axis_span(axis);
    room += ceil_mode ? axis->stride - 1 : 0;
    if (room < 0)
        return 0;
    /* No window starts in the padding at the end. */
    return min_int(room / axis->stride + 1, ceil_div(axis->inputs + axis->padding, axis->stride));
}

static amp_pool2d_launch describe_launch(const pooling *how, const tensor_shape *x)
{
    const amp_pool2d_options *options = &how->options;
    amp_pool2d_launch launch = {.size = sizeof launch,
                                .batch = x->dims[IMAGE_BATCH],
                                .channels = x->dims[IMAGE_CHANNELS],
                                .divisor = options->divisor_override,
                                .average = how->average,
                                .counts_padding = options->count_include_pad};
    for (int32_t d = 0; d < 2; d++) {
        amp_window_axis *axis = &launch.window.axes[d];
        *axis =
            (amp_window_axis){.inputs = x->dims[IMAGE_ROWS + d],
                              .taps = how->kernel[d],
                              .stride = options->stride[d] ? options->stride[d] : how->kernel[d],
                              .dilation = options->dilation[d],
                              .padding = options->padding[d]};
        axis->outputs = count_outputs(axis, options->ceil_mode);
    }
    return launch;
}

/* ---- For back ends with no fused kernel: a program for each tap, on pixels ---- */

/* The first `at_inputs` operands are shaped as the input, and the others as the output. The
 * program writes the operands that `written` lists. */
typedef struct tap_operands {
    amp_tensor *tensors[4];
    int32_t at_inputs, written[2];
} tap_operands;

static amp_status run_on_tap(const amp_window *window, int64_t tap, const program *p,
                             const tap_operands *operands)
{
    amp_tensor *views[4];
    for (int32_t i = 0; i < p->input_count; i++) {
        tensor_layout own = operands->tensors[i]->layout, other = own;
        bool at_input = i < operands->at_inputs;
        if (!window_align_tap(window, tap, at_input ? &own : &other, at_input ? &other : &own))
            return AMP_OK;
        views[i] = tensor_alias(operands->tensors[i], &own);
    }
    return tensor_run(p, dtype_compute(operands->tensors[0]->dtype), views,
                      TENSORS(views[operands->written[0]], views[operands->written[1]]));
}

static amp_status run_on_taps(const amp_window *window, const program *p, tap_operands operands)
{
    for (int64_t tap = 0; tap < window_taps(window) && error_stuck() == AMP_OK; tap++) {
        amp_scope scope = amp_scope_begin();
        run_on_tap(window, tap, p, &operands);
        scope_close(scope);
    }
    return error_stuck();
}

/* How many positions an average counts along one axis, for each output. */
static amp_tensor *axis_counts(const amp_pool2d_launch *launch, int32_t d, device *where)
{
    const amp_window_axis *axis = &launch->window.axes[d];
    amp_tensor *counts =
        tensor_new(where, &(tensor_shape){3 - d, {axis->outputs, 1, 1}}, AMP_INT64);
    double margin = launch->counts_padding ? (double)axis->padding : 0;
    program p;
    program_begin(&p, 0);
    value_id index = emit(&p, AMP_OP_INDEX, 0, 0, 0);
    value_id start = emit_mul(&p, index, emit_constant(&p, (double)axis->stride));
    start = emit_sub(&p, start, emit_constant(&p, (double)axis->padding));
    value_id end = emit_add(&p, start, emit_constant(&p, (double)axis->taps));
    end = emit_binary(&p, AMP_OP_MIN, end, emit_constant(&p, (double)axis->inputs + margin));
    start = emit_binary(&p, AMP_OP_MAX, start, emit_constant(&p, -margin));
    program_output(&p, emit_sub(&p, end, start));
    return tensor_run(&p, AMP_INT64, NULL, &counts) == AMP_OK ? counts : NULL;
}

static amp_status divide_by_counts(const amp_pool2d_launch *launch, amp_tensor *dst,
                                   amp_tensor *src)
{
    TRY(error_stuck());
    device *where = tensor_device(dst);
    program p;
    program_begin(&p, 3);
    value_id count =
        launch->divisor ? emit_constant(&p, (double)launch->divisor) : emit_mul(&p, 1, 2);
    program_output(&p, emit_div(&p, 0, count));
    return tensor_run(&p, dtype_compute(dst->dtype),
                      TENSORS(src, axis_counts(launch, 0, where), axis_counts(launch, 1, where)),
                      &dst);
}

static amp_tensor *upcast_like(const amp_tensor *like)
{
    return tensor_new(tensor_device(like), tensor_shape_of(like), dtype_compute(like->dtype));
}

static amp_status compose_forward(const amp_pool2d_launch *launch, amp_tensor *x, amp_tensor *y)
{
    amp_tensor *totals = launch->average ? upcast_like(y) : y;
    TRY(tensor_fill(totals, launch->average ? 0 : -INFINITY));
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_binary(&p, launch->average ? AMP_OP_ADD : AMP_OP_MAX, 0, 1));
    TRY(run_on_taps(&launch->window, &p, (tap_operands){{x, totals}, 1, {1}}));
    return launch->average ? divide_by_counts(launch, y, totals) : AMP_OK;
}

static amp_status spread_evenly(const amp_pool2d_launch *launch, amp_tensor *sums,
                                amp_tensor *grad_y)
{
    amp_tensor *shares = upcast_like(grad_y);
    TRY(divide_by_counts(launch, shares, grad_y));
    program p;
    program_begin(&p, 2);
    program_output(&p, emit_add(&p, 0, 1));
    return run_on_taps(&launch->window, &p, (tap_operands){{sums, shares}, 1, {0}});
}

/* The first tap that holds the largest value takes the gradient, and leaves none. */
static amp_status give_to_largest(const amp_pool2d_launch *launch, amp_tensor *sums, amp_tensor *x,
                                  amp_tensor *grad_y)
{
    amp_tensor *largest = upcast_like(grad_y), *left = upcast_like(grad_y);
    TRY(tensor_copy(left, grad_y));
    TRY(compose_forward(launch, x, largest));
    enum { SUM, VALUE, LARGEST, LEFT, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id wins =
        emit_select(&p, emit_binary(&p, AMP_OP_EQUAL, VALUE, VALUE),
                    emit_binary(&p, AMP_OP_EQUAL, VALUE, LARGEST), emit_constant(&p, 1));
    program_output(&p, emit_select(&p, wins, emit_add(&p, SUM, LEFT), SUM));
    program_output(&p, emit_select(&p, wins, emit_constant(&p, 0), LEFT));
    return run_on_taps(&launch->window, &p,
                       (tap_operands){{sums, x, largest, left}, 2, {SUM, LEFT}});
}

static amp_status compose_backward(const amp_pool2d_launch *launch, amp_tensor *x,
                                   amp_tensor *grad_y, amp_tensor *grad_x)
{
    amp_tensor *sums = upcast_like(grad_x);
    TRY(tensor_fill(sums, 0));
    TRY(launch->average ? spread_evenly(launch, sums, grad_y)
                        : give_to_largest(launch, sums, x, grad_y));
    return tensor_copy(grad_x, sums);
}

/* ---- Forward ---- */

static amp_status pool_infer(const op_call *call, op_output *output)
{
    tensor_shape shape = *tensor_shape_of(call->inputs[0]);
    TRY(window_check_images(call->op->name, &shape));
    TRY(require_floating(call, "x", call->inputs[0]->dtype));
    amp_window window = describe_launch(call->attributes, &shape).window;
    TRY(window_check_fits(call->op->name, &window));
    shape.dims[IMAGE_ROWS] = window.axes[0].outputs;
    shape.dims[IMAGE_COLS] = window.axes[1].outputs;
    return describe_images(call, output, shape);
}

static amp_status pool_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_pool2d_launch launch = describe_launch(call->attributes, tensor_shape_of(call->inputs[0]));
    amp_tensor *x = tensor_contiguous(pixels_of(call->inputs[0])), *y = pixels_of(outputs[0]);
    TRY(error_stuck());
    launch.x = tensor_buffer(x);
    launch.y = tensor_buffer(y);
    amp_status status =
        launch.batch > 0 ? DEVICE_CALL_FUSED(call->device, pool2d, &launch) : AMP_OK;
    return status == AMP_ERR_UNSUPPORTED ? compose_forward(&launch, x, y) : status;
}

/* ---- Backward. Its op takes the result's gradient and, for a maximum, x. ---- */

typedef struct backward_attributes {
    pooling how;
    tensor_shape x;
} backward_attributes;

static void pool_backward(const backward_call *call)
{
    backward_attributes attributes = {*(const pooling *)call->attributes, call->edges[0].shape};
    amp_tensor *x = attributes.how.average ? amp_none() : call->inputs[0];
    call->grads[0] = DISPATCH(&pool_backward_op, {call->grad_outputs[0], x}, &attributes);
}

static amp_status backward_infer(const op_call *call, op_output *output)
{
    return describe_images(call, output, ((const backward_attributes *)call->attributes)->x);
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_pool2d_launch launch = describe_launch(call->attributes, tensor_shape_of(outputs[0]));
    amp_tensor *x = launch.average ? NULL : tensor_contiguous(pixels_of(call->inputs[1]));
    amp_tensor *grad_y = tensor_contiguous(pixels_of(call->inputs[0]));
    amp_tensor *grad_x = pixels_of(outputs[0]);
    TRY(error_stuck());
    launch.x = tensor_buffer(x);
    launch.grad_y = tensor_buffer(grad_y);
    launch.grad_x = tensor_buffer(grad_x);
    amp_status status =
        launch.batch > 0 ? DEVICE_CALL_FUSED(call->device, pool2d_backward, &launch) : AMP_OK;
    return status == AMP_ERR_UNSUPPORTED ? compose_backward(&launch, x, grad_y, grad_x) : status;
}

/* It has no samples: the forward ops' tests run it. */
static const op_def pool_backward_op = {
    .name = "pool2d_backward",
    .input_count = 2,
    .optional = INPUT(1),
    .attribute_bytes = sizeof(backward_attributes),
    .infer = backward_infer,
    .launch = backward_launch,
};

#define POOLING(average, rows, cols, ...)                                                          \
    (&(const pooling){average, {rows, cols}, {.stride = __VA_ARGS__}})

/* It saves x, which the ReLU before it keeps anyway, and finds the largest again: positions would
 * take more memory than a 16-bit result. */
static const op_def max_pool2d_op = {
    .name = "max_pool2d",
    .input_count = 1,
    .attribute_bytes = sizeof(pooling),
    .infer = pool_infer,
    .launch = pool_launch,
    .backward = pool_backward,
    .saves = {INPUT(0)},
    .samples = SAMPLES({"1x2x4x5!", POOLING(false, 2, 2, {0, 0}, {0, 0}, {1, 1})},
                       {"2x9x3x3!", POOLING(false, 3, 2, {2, 1}, {1, 1}, {1, 2}, 0, true)},
                       {"0x1x2x2", POOLING(false, 2, 2, {0, 0}, {0, 0}, {1, 1})}),
};

static const op_def avg_pool2d_op = {
    .name = "avg_pool2d",
    .input_count = 1,
    .attribute_bytes = sizeof(pooling),
    .infer = pool_infer,
    .launch = pool_launch,
    .backward = pool_backward,
    .samples = SAMPLES({"1x2x4x5", POOLING(true, 2, 2, {0, 0}, {0, 0}, {1, 1}, 3)},
                       {"2x9x4x3", POOLING(true, 3, 2, {2, 1}, {1, 1}, {1, 1}, 0, true, true)},
                       {"1x1x4x3", POOLING(true, 3, 2, {2, 1}, {1, 1}, {1, 1}, 0, true, false)}),
};

const op_def *const pool_ops[] = {&max_pool2d_op, &avg_pool2d_op, NULL};

static const amp_pool2d_options defaults = {
    .size = sizeof defaults, .dilation = {1, 1}, .count_include_pad = true};

void amp_pool2d_options_init(amp_pool2d_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

amp_status pool_options_read(const char *call, pooling *ours, const amp_pool2d_options *theirs)
{
    amp_pool2d_options *options = &ours->options;
    *options = defaults;
    TRY(sized_read(call, options, sizeof *options, theirs));
    TRY(window_check_pair(call, "kernel's size", ours->kernel, 1));
    TRY(window_check_pair(call, "stride", options->stride, 0));
    TRY(window_check_pair(call, "padding", options->padding, 0));
    TRY(window_check_pair(call, "dilation", options->dilation, 1));
    for (int32_t d = 0; d < 2; d++) {
        if (options->padding[d] > ours->kernel[d] / 2)
            return FAIL(AMP_ERR_ARGUMENT,
                        "%s: a padding of %" PRId64 " is more than half of a kernel of %" PRId64,
                        call, options->padding[d], ours->kernel[d]);
        if (ours->average && options->dilation[d] != 1)
            return FAIL(AMP_ERR_ARGUMENT, "%s: an average has no dilation", call);
    }
    return AMP_OK;
}

static amp_tensor *pool_images(const op_def *op, amp_tensor *x, pooling how,
                               const amp_pool2d_options *options)
{
    if (pool_options_read(op->name, &how, options) != AMP_OK)
        return NULL;
    return dispatch_on_images(OP_CALL(op, {x}, &how));
}

amp_tensor *amp_max_pool2d(amp_tensor *x, int64_t kernel_height, int64_t kernel_width,
                           const amp_pool2d_options *options)
{
    pooling how = {.kernel = {kernel_height, kernel_width}};
    return pool_images(&max_pool2d_op, x, how, options);
}

amp_tensor *amp_avg_pool2d(amp_tensor *x, int64_t kernel_height, int64_t kernel_width,
                           const amp_pool2d_options *options)
{
    pooling how = {.average = true, .kernel = {kernel_height, kernel_width}};
    return pool_images(&avg_pool2d_op, x, how, options);
}
