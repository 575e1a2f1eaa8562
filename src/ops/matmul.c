/* matmul, bmm and linear. */
#include "ops/matmul.h"

#include "autocast/cast.h"
#include "device/fused_matmul.h"
#include "device/matmul_mode.h"
#include "ops/rules.h"

#include <ampkit/autograd.h>

/* With fewer rows, a matmul takes an engine that reads the weight as it is. */
enum { MIN_ROWS_TO_PACK = 64 };

static const op_def matmul_op;

/* ---- Shapes ---- */

static int64_t last_dim(const tensor_shape *shape, int32_t back)
{
    return shape->dims[shape->ndim - back];
}

/* A vector is a row on the left of a matmul, and a column on the right. */
static tensor_shape as_matrix(const tensor_shape *shape, bool on_the_left)
{
    if (shape->ndim != 1)
        return *shape;
    return on_the_left ? (tensor_shape){2, {1, shape->dims[0]}}
                       : (tensor_shape){2, {shape->dims[0], 1}};
}

static tensor_shape with_matrix(tensor_shape stack, int64_t rows, int64_t cols)
{
    stack.dims[stack.ndim++] = rows;
    stack.dims[stack.ndim++] = cols;
    return stack;
}

/* A matmul's shapes, with vectors made into matrices. */
typedef struct matmul_shapes {
    tensor_shape a, b;
    tensor_shape stack; /* the leading dimensions, broadcast */
    int64_t m, n, k;
} matmul_shapes;

static bool match_shapes(matmul_shapes *shapes, const tensor_shape *a, const tensor_shape *b)
{
    shapes->a = shapes->stack = as_matrix(a, true);
    shapes->b = as_matrix(b, false);
    shapes->m = last_dim(&shapes->a, 2);
    shapes->k = last_dim(&shapes->a, 1);
    shapes->n = last_dim(&shapes->b, 1);
    tensor_shape b_stack = shapes->b;
    b_stack.ndim -= 2;
    shapes->stack.ndim -= 2;
    return shape_broadcast(&shapes->stack, &b_stack) && shapes->k == last_dim(&shapes->b, 2);
}

/* The type that the operands have, or are rounded to as they are read. */
static amp_dtype matmul_dtype(const op_call *call)
{
    return call->autocast_dtype ? call->autocast_dtype : call->inputs[0]->dtype;
}

static amp_status check_operand_dtypes(const op_call *call)
{
    return call->autocast_dtype ? AMP_OK : require_one_floating_type(call);
}

/* ---- Launching ---- */

/* For a tensor of 1 to 3 dimensions: a row, a matrix or a stack. NULL gives an absent operand. */
static amp_matmul_operand operand_of(const amp_tensor *tensor)
{
    amp_matmul_operand operand = {.buffer = tensor_buffer(tensor)};
    int64_t *strides[] = {&operand.col_stride, &operand.row_stride, &operand.batch_stride};
    for (int32_t back = 1; tensor && back <= tensor->layout.shape.ndim && back <= 3; back++)
        *strides[back - 1] = tensor->layout.strides[tensor->layout.shape.ndim - back];
    return operand;
}

/* Sees `count` tensors as stacks of matrices. False if their strides do not allow that. */
static bool stack_operands(amp_strided *operands, tensor_layout *layouts,
                           amp_tensor *const *tensors, int32_t count, const tensor_shape *stack)
{
    for (int32_t i = 0; i < count; i++) {
        layouts[i] = tensors[i]->layout;
        if (!layout_reshape(&layouts[i], stack))
            return false;
        operands[i] = (amp_strided){tensor_buffer(tensors[i]), layouts[i].strides};
    }
    return true;
}

static amp_status multiply_with_epilogue(const op_epilogue *then, device *where,
                                         amp_matmul_launch product)
{
    const program *p = then->program;
    tensor_shape stack = {3, {product.batch, product.m, product.n}};
    tensor_layout layouts[2][AMP_MAX_PROGRAM_OPERANDS];
    amp_strided read[AMP_MAX_PROGRAM_OPERANDS], written[AMP_MAX_PROGRAM_OPERANDS];
    if (!stack_operands(read, layouts[0], then->inputs, p->input_count, &stack) ||
        !stack_operands(written, layouts[1], then->outputs, p->output_count, &stack)) {
        TRY(device_matmul(where, &product));
        return tensor_run(p, then->compute, then->inputs, then->outputs);
    }
    amp_pointwise_launch epilogue = {.shape = stack.dims,
                                     .ndim = stack.ndim,
                                     .compute = then->compute,
                                     .inputs = read,
                                     .outputs = written};
    TRY(program_describe(p, &epilogue));
    product.epilogue = &epilogue;
    return device_fused_matmul(where, &product);
}

/* A weight that autocast keeps a cast of is packed once for all its later matmuls. */
static amp_status reuse_packed_weight(const op_call *call, amp_matmul_launch *launch)
{
    if (!call->weight || call->inputs[1]->layout.shape.ndim != 2 || launch->m < MIN_ROWS_TO_PACK ||
        launch->mode != AMP_MATMUL_FAST)
        return AMP_OK;
    const amp_matmul_operand *b = &launch->b;
    amp_matrix matrix = {.data = (char *)b->buffer.handle + b->buffer.offset,
                         .dtype = b->buffer.dtype,
                         .rows = launch->k,
                         .cols = launch->n,
                         .row_stride = b->row_stride,
                         .col_stride = b->col_stride};
    return autocast_pack(call->weight, matrix, launch->mode, &launch->packed_b);
}

/* out = a b + bias, rounded to `precision`, for matrices or for stacks of equal height. */
static amp_status multiply(const op_call *call, amp_tensor *out, const amp_tensor *a,
                           const amp_tensor *b, const amp_tensor *bias, amp_dtype precision)
{
    TRY(error_stuck());
    if (tensor_numel(out) == 0)
        return AMP_OK;
    const tensor_shape *shape = tensor_shape_of(out);
    amp_matmul_launch launch = {
        .size = sizeof launch,
        .batch = shape->ndim == 3 ? shape->dims[0] : 1,
        .m = last_dim(shape, 2),
        .n = last_dim(shape, 1),
        .k = last_dim(tensor_shape_of(a), 1),
        .out = operand_of(out),
        .a = operand_of(a),
        .b = operand_of(b),
        .addend = operand_of(bias),
        .alpha = 1,
        .beta = bias ? 1 : 0,
        .precision = precision,
        .mode = matmul_mode_on(call->device, call->matmul, call->role),
        .role = call->role,
        .autocast_dtype = call->autocast_dtype,
    };
    TRY(reuse_packed_weight(call, &launch));
    return call->epilogue ? multiply_with_epilogue(call->epilogue, call->device, launch)
                          : device_matmul(call->device, &launch);
}

/* [..., k] times one matrix [k, n] is a single matmul with many rows. */
amp_status multiply_rows(const op_call *call, amp_tensor *out, amp_tensor *a, const amp_tensor *b,
                         const amp_tensor *bias)
{
    TRY(error_stuck());
    tensor_shape rows = shape_as_rows(tensor_shape_of(a));
    tensor_shape result = {2, {rows.dims[0], last_dim(tensor_shape_of(b), 1)}};
    return multiply(call, tensor_reshaped(out, &result), tensor_reshaped(a, &rows), b, bias,
                    matmul_dtype(call));
}

/* `tensor`, seen as `own`, broadcast to `stack`, and with that as one dimension. */
static amp_tensor *as_stack(amp_tensor *tensor, const tensor_shape *own, const tensor_shape *stack)
{
    tensor = tensor_reshaped(tensor, own);
    tensor_shape full = with_matrix(*stack, last_dim(own, 2), last_dim(own, 1));
    if (!tensor || shape_check("matmul", &full) != AMP_OK)
        return NULL;
    tensor_layout expanded = layout_expanded(&tensor->layout, &full);
    tensor_shape flat = {3, {shape_numel(stack), last_dim(own, 2), last_dim(own, 1)}};
    return tensor_reshaped(tensor_alias(tensor, &expanded), &flat);
}

static amp_status multiply_stacks(const op_call *call, amp_tensor *out, const matmul_shapes *shapes,
                                  amp_dtype precision)
{
    tensor_shape result = {3, {shape_numel(&shapes->stack), shapes->m, shapes->n}};
    return multiply(call, tensor_reshaped(out, &result),
                    as_stack(call->inputs[0], &shapes->a, &shapes->stack),
                    as_stack(call->inputs[1], &shapes->b, &shapes->stack), NULL, precision);
}

/* ---- Backward's matmuls ---- */

amp_matmul_role gradient_role(amp_matmul_role role)
{
    return amp_is_grad_enabled() ? AMP_MATMUL_FORWARD : role;
}

/* The gradient a b for `input`, in the forward's mode. It is rounded to the operands' type, and
 * stored at once in the type and order that the input wants, which saves a pass over a weight. */
static amp_tensor *grad_matmul(const backward_call *call, int32_t input, amp_tensor *a,
                               amp_tensor *b)
{
    const edge *target = &call->edges[input];
    amp_dtype dtype = target->dtype == AMP_FLOAT32 ? AMP_FLOAT32 : AMP_DTYPE_DEFAULT;
    if (!target->column_major || amp_tensor_ndim(a) != target->shape.ndim)
        return DISPATCH(&matmul_op, {a, b}, NULL, dtype, call->matmul,
                        gradient_role(input == 0 ? AMP_MATMUL_GRAD_INPUT : AMP_MATMUL_GRAD_WEIGHT));
    /* Only this role treats both operands alike. */
    amp_tensor *swapped =
        DISPATCH(&matmul_op, {amp_transpose(b, -1, -2), amp_transpose(a, -1, -2)}, NULL, dtype,
                 call->matmul, gradient_role(AMP_MATMUL_GRAD_WEIGHT));
    return amp_transpose(swapped, -1, -2);
}

/* ---- matmul ---- */

static amp_status matmul_infer(const op_call *call, op_output *output)
{
    const tensor_shape *a = tensor_shape_of(call->inputs[0]), *b = tensor_shape_of(call->inputs[1]);
    matmul_shapes shapes;
    if (a->ndim == 0 || b->ndim == 0 || !match_shapes(&shapes, a, b))
        return FAIL(AMP_ERR_SHAPE,
                    "matmul: shapes %s and %s cannot be multiplied: the inner sizes must be equal, "
                    "and leading ones must broadcast",
                    SHAPE_TEXT(a), SHAPE_TEXT(b));
    tensor_shape full = with_matrix(shapes.stack, shapes.m, shapes.n);
    dim_set from_vectors = (dim_set)(a->ndim == 1) << (full.ndim - 2) | (dim_set)(b->ndim == 1)
                                                                            << (full.ndim - 1);
    output->layout.shape = shape_reduced(&full, from_vectors, false);
    output->dtype = dtype_promote(matmul_dtype(call), call->dtype);
    return check_operand_dtypes(call);
}

static amp_status matmul_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *a = call->inputs[0], *b = call->inputs[1];
    matmul_shapes shapes;
    match_shapes(&shapes, tensor_shape_of(a), tensor_shape_of(b));
    if (shapes.b.ndim == 2)
        return multiply_rows(call, outputs[0], a, tensor_reshaped(b, &shapes.b), NULL);
    return multiply_stacks(call, outputs[0], &shapes, matmul_dtype(call));
}

amp_tensor *launch_exact_matmul(amp_tensor *a, amp_tensor *b)
{
    if (error_stuck() != AMP_OK)
        return NULL;
    op_call call = OP_CALL(&matmul_op, {a, b}, .device = tensor_device(a), .input_count = 2);
    op_output described = {0};
    if (matmul_infer(&call, &described) != AMP_OK)
        return NULL;
    matmul_shapes shapes;
    match_shapes(&shapes, tensor_shape_of(a), tensor_shape_of(b));
    amp_dtype compute = dtype_compute(a->dtype);
    amp_tensor *product = tensor_new(call.device, &described.layout.shape, compute);
    return product && multiply_stacks(&call, product, &shapes, compute) == AMP_OK ? product : NULL;
}

/* A vector's gradient has lost no dimension yet; the edge sums over what is left. */
static amp_tensor *drop_unit_dim(amp_tensor *grad, int32_t back)
{
    if (!grad)
        return NULL;
    const tensor_shape *shape = tensor_shape_of(grad);
    tensor_shape dropped = shape_reduced(shape, (dim_set)1 << (shape->ndim - back), false);
    return reshape_to(grad, &dropped);
}

static void matmul_backward(const backward_call *call)
{
    matmul_shapes shapes;
    match_shapes(&shapes, &call->edges[0].shape, &call->edges[1].shape);
    tensor_shape full = with_matrix(shapes.stack, shapes.m, shapes.n);
    amp_dtype dtype = call->inputs[wants_grad(call, 0) ? 1 : 0]->dtype;
    amp_tensor *grad = reshape_to(amp_cast(call->grad_outputs[0], dtype), &full);
    if (wants_grad(call, 0)) {
        amp_tensor *b = reshape_to(call->inputs[1], &shapes.b);
        call->grads[0] = grad_matmul(call, 0, grad, amp_transpose(b, -1, -2));
    }
    if (wants_grad(call, 1)) {
        amp_tensor *a = reshape_to(call->inputs[0], &shapes.a);
        if (shapes.b.ndim == 2) {
            a = flattened_rows(a);
            grad = flattened_rows(grad);
        }
        amp_tensor *grad_b = grad_matmul(call, 1, amp_transpose(a, -1, -2), grad);
        call->grads[1] = call->edges[1].shape.ndim == 1 ? drop_unit_dim(grad_b, 1) : grad_b;
    }
}

static const op_def matmul_op = {
    .name = "matmul",
    .input_count = 2,
    .infer = matmul_infer,
    .launch = matmul_launch,
    .traits.kind = OP_MATMUL,
    .backward = matmul_backward,
    .saves = {INPUT(1), INPUT(0)},
    .samples = SAMPLES({"3x4 4x5", NULL}, {"4 4", NULL}, {"4 4x5", NULL}, {"2x3x4 4", NULL},
                       {"2x3x4 4x5", NULL}, {"4 2x4x5", NULL}, {"3x4 2x4x5", NULL},
                       {"2x1x3x4 3x4x2", NULL}, {"3x0 0x2", NULL}),
};

/* ---- bmm: a matmul that broadcasts nothing ---- */

static amp_status bmm_infer(const op_call *call, op_output *output)
{
    const tensor_shape *a = tensor_shape_of(call->inputs[0]), *b = tensor_shape_of(call->inputs[1]);
    if (a->ndim != 3 || b->ndim != 3 || a->dims[0] != b->dims[0] || a->dims[2] != b->dims[1])
        return FAIL(AMP_ERR_SHAPE,
                    "bmm: the shapes are %s and %s; they must be [batch, m, k] and [batch, k, n]",
                    SHAPE_TEXT(a), SHAPE_TEXT(b));
    return matmul_infer(call, output);
}

static const op_def bmm_op = {
    .name = "bmm",
    .input_count = 2,
    .infer = bmm_infer,
    .launch = matmul_launch,
    .traits.kind = OP_MATMUL,
    .backward = matmul_backward,
    .saves = {INPUT(1), INPUT(0)},
    .samples = SAMPLES({"2x3x4 2x4x5", NULL}),
};

/* ---- linear ---- */

amp_status linear_check_shapes(const char *call, const amp_tensor *input, const amp_tensor *weights,
                               const amp_tensor *biases)
{
    const tensor_shape *x = tensor_shape_of(input), *weight = tensor_shape_of(weights);
    const tensor_shape *bias = tensor_shape_of(biases);
    if (x->ndim == 0 || weight->ndim != 2 || last_dim(x, 1) != weight->dims[1])
        return FAIL(AMP_ERR_SHAPE,
                    "%s: x has shape %s and the weight %s; they must be [..., in] and [out, in]",
                    call, SHAPE_TEXT(x), SHAPE_TEXT(weight));
    if (!amp_is_none(biases) && (bias->ndim != 1 || bias->dims[0] != weight->dims[0]))
        return FAIL(AMP_ERR_SHAPE,
                    "%s: the bias has shape %s and the weight %s; they must be [out] and [out, in]",
                    call, SHAPE_TEXT(bias), SHAPE_TEXT(weight));
    return AMP_OK;
}

static amp_status linear_infer(const op_call *call, op_output *output)
{
    TRY(linear_check_shapes(call->op->name, call->inputs[0], call->inputs[1], call->inputs[2]));
    const tensor_shape *x = tensor_shape_of(call->inputs[0]);
    const tensor_shape *weight = tensor_shape_of(call->inputs[1]);
    output->layout.shape = *x;
    output->layout.shape.dims[x->ndim - 1] = weight->dims[0];
    output->dtype = matmul_dtype(call);
    return check_operand_dtypes(call);
}

static amp_status linear_launch(const op_call *call, amp_tensor *const *outputs)
{
    const amp_tensor *weight = call->inputs[1], *bias = call->inputs[2];
    tensor_layout transposed = layout_transposed(&weight->layout, 0, 1);
    return multiply_rows(call, outputs[0], call->inputs[0], tensor_alias(weight, &transposed),
                         amp_is_none(bias) ? NULL : bias);
}

static void linear_backward(const backward_call *call)
{
    amp_tensor *grad = flattened_rows(call->grad_outputs[0]);
    if (wants_grad(call, 0))
        call->grads[0] =
            reshape_to(grad_matmul(call, 0, grad, call->inputs[1]), &call->edges[0].shape);
    if (wants_grad(call, 1))
        call->grads[1] =
            grad_matmul(call, 1, amp_transpose(grad, 0, 1), flattened_rows(call->inputs[0]));
    call->grads[2] = grad;
}

static const op_def linear_op = {
    .name = "linear",
    .input_count = 3,
    .optional = INPUT(2),
    .infer = linear_infer,
    .launch = linear_launch,
    .traits.kind = OP_MATMUL,
    .backward = linear_backward,
    .saves = {INPUT(1), INPUT(0)},
    .samples =
        SAMPLES({"3x4 5x4 5", NULL}, {"2x3x4 5x4 -", NULL}, {"4 5x4 5", NULL}, {"0x4 5x4 5", NULL}),
};

const op_def *const matmul_ops[] = {&matmul_op, &bmm_op, &linear_op, NULL};

amp_tensor *amp_matmul(amp_tensor *a, amp_tensor *b)
{
    return DISPATCH(&matmul_op, {a, b});
}

amp_tensor *amp_bmm(amp_tensor *a, amp_tensor *b)
{
    return DISPATCH(&bmm_op, {a, b});
}

amp_tensor *amp_linear(amp_tensor *x, amp_tensor *weight, amp_tensor *bias)
{
    return DISPATCH(&linear_op, {x, weight, bias});
}
