/* Scaled dot-product attention. */
#include "ops/attention.h"

#include "base/options.h"
#include "ops/rules.h"

#include <ampkit/autograd.h>
#include <ampkit/random.h>
#include <ampkit/transformer.h>

#include <math.h>

#define NAME "scaled_dot_product_attention"

/* The inputs of the backward op, which outputs a gradient for each of the first four. The forward
 * one has those, and outputs the next three. */
enum { Q, K, V, MASK, OUT, ROW_MAX, INVERSE_SUM, GRAD };

static const op_def attention_backward_op;

/* ---- Shapes ---- */

typedef struct attention_shapes {
    tensor_shape stack; /* the leading dimensions, broadcast */
    int64_t queries, keys, depth, value_depth;
} attention_shapes;

static int64_t size_from_end(const amp_tensor *x, int32_t back)
{
    return x->layout.shape.dims[x->layout.shape.ndim - back];
}

static tensor_shape stacked(const attention_shapes *shapes, int64_t rows, int64_t cols)
{
    tensor_shape shape = shapes->stack;
    shape.dims[shape.ndim++] = rows;
    shape.dims[shape.ndim++] = cols;
    return shape;
}

static bool match_shapes(attention_shapes *shapes, amp_tensor *const *inputs)
{
    *shapes = (attention_shapes){0};
    for (int32_t i = Q; i <= V; i++) {
        tensor_shape leading = *tensor_shape_of(inputs[i]);
        leading.ndim -= 2;
        if (leading.ndim < 0 || !shape_broadcast(&shapes->stack, &leading))
            return false;
    }
    shapes->queries = size_from_end(inputs[Q], 2);
    shapes->keys = size_from_end(inputs[K], 2);
    shapes->depth = size_from_end(inputs[Q], 1);
    shapes->value_depth = size_from_end(inputs[V], 1);
    return size_from_end(inputs[K], 1) == shapes->depth &&
           size_from_end(inputs[V], 2) == shapes->keys;
}

/* A result that lies in memory as `like` does, if that has its heads inside its positions. Heads
 * are then joined again with no copy. */
static void describe_output(op_output *output, tensor_shape shape, const amp_tensor *like)
{
    int32_t heads = shape.ndim - 3, positions = shape.ndim - 2;
    output->dtype = like->dtype;
    output->layout.shape = shape;
    output->has_strides = heads >= 0 && like->layout.shape.ndim == shape.ndim &&
                          like->layout.strides[heads] < like->layout.strides[positions] &&
                          shape_check(NAME, &shape) == AMP_OK;
    if (!output->has_strides)
        return;
    shape.dims[heads] = output->layout.shape.dims[positions];
    shape.dims[positions] = output->layout.shape.dims[heads];
    tensor_layout dense = layout_dense(&shape);
    output->layout = layout_transposed(&dense, heads, positions);
}

static amp_status check_shapes(attention_shapes *shapes, amp_tensor *const *inputs)
{
    if (!match_shapes(shapes, inputs))
        return FAIL(AMP_ERR_SHAPE,
                    NAME ": q, k and v have shapes %s, %s and %s; they must be [..., queries, "
                         "depth], [..., keys, depth] and [..., keys, n]",
                    SHAPE_TEXT(tensor_shape_of(inputs[Q])), SHAPE_TEXT(tensor_shape_of(inputs[K])),
                    SHAPE_TEXT(tensor_shape_of(inputs[V])));
    tensor_shape scores = stacked(shapes, shapes->queries, shapes->keys);
    if (!amp_is_none(inputs[MASK]) && !shape_expands_to(tensor_shape_of(inputs[MASK]), &scores))
        return FAIL(AMP_ERR_SHAPE, NAME ": the mask has shape %s, which does not broadcast to %s",
                    SHAPE_TEXT(tensor_shape_of(inputs[MASK])), SHAPE_TEXT(&scores));
    return AMP_OK;
}

static amp_status check_mask_dtype(const amp_tensor *mask, amp_dtype dtype)
{
    if (amp_is_none(mask) || mask->dtype == AMP_BOOL || mask->dtype == AMP_FLOAT32 ||
        mask->dtype == dtype)
        return AMP_OK;
    return FAIL(AMP_ERR_DTYPE, NAME ": the mask must be bool, float32 or q's type (%s), not %s",
                amp_dtype_name(dtype), amp_dtype_name(mask->dtype));
}

static amp_status attention_infer(const op_call *call, op_output *outputs)
{
    const amp_tensor *q = call->inputs[Q], *k = call->inputs[K], *v = call->inputs[V];
    attention_shapes shapes;
    TRY(check_shapes(&shapes, call->inputs));
    TRY(require_floating(call, "q", q->dtype));
    if (k->dtype != q->dtype || v->dtype != q->dtype)
        return FAIL(AMP_ERR_DTYPE, NAME ": q, k and v are %s, %s and %s; cast them to one type",
                    amp_dtype_name(q->dtype), amp_dtype_name(k->dtype), amp_dtype_name(v->dtype));
    TRY(check_mask_dtype(call->inputs[MASK], q->dtype));
    describe_output(&outputs[0], stacked(&shapes, shapes.queries, shapes.value_depth), q);
    outputs[1].layout.shape = stacked(&shapes, shapes.queries, 1);
    outputs[1].dtype = dtype_compute(q->dtype);
    outputs[2] = outputs[1];
    return error_stuck();
}

/* ---- Launching ---- */

static amp_tensor *expanded(const amp_tensor *x, tensor_shape shape)
{
    if (!x || shape_check(NAME, &shape) != AMP_OK)
        return NULL;
    tensor_layout layout = layout_expanded(&x->layout, &shape);
    return tensor_alias(x, &layout);
}

static amp_tensor *additive_mask(amp_tensor *mask, amp_dtype dtype)
{
    if (mask->dtype != AMP_BOOL)
        return mask;
    amp_tensor *added = tensor_new(tensor_device(mask), tensor_shape_of(mask), dtype);
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_select(&p, 0, emit_constant(&p, 0), emit_constant(&p, -INFINITY)));
    return tensor_run(&p, AMP_FLOAT32, &mask, &added) == AMP_OK ? added : NULL;
}

static double scale_or_default(double scale, int64_t depth)
{
    return isnan(scale) ? 1 / sqrt(fmax(1, (double)depth)) : scale;
}

/* `results` are OUT to INVERSE_SUM. */
static attention_problem pose_problem(const op_call *call, amp_tensor *const *results)
{
    amp_tensor *const *inputs = call->inputs;
    attention_shapes shapes;
    match_shapes(&shapes, inputs);
    attention_problem problem = {
        .how = *(const attention_attributes *)call->attributes,
        .q = expanded(inputs[Q], stacked(&shapes, shapes.queries, shapes.depth)),
        .k = expanded(inputs[K], stacked(&shapes, shapes.keys, shapes.depth)),
        .v = expanded(inputs[V], stacked(&shapes, shapes.keys, shapes.value_depth)),
        .out = results[0],
        .row_max = results[1],
        .inverse_sum = results[2]};
    if (!amp_is_none(inputs[MASK]))
        problem.mask = expanded(additive_mask(inputs[MASK], inputs[Q]->dtype),
                                stacked(&shapes, shapes.queries, shapes.keys));
    problem.how.scale = scale_or_default(problem.how.scale, shapes.depth);
    return problem;
}

static amp_strided operand_of(const amp_tensor *x)
{
    return (amp_strided){tensor_buffer(x), x ? x->layout.strides : NULL};
}

static amp_attention_launch describe_launch(const op_call *call, const attention_problem *problem)
{
    return (amp_attention_launch){.size = sizeof(amp_attention_launch),
                                  .stack = problem->out->layout.shape.dims,
                                  .stack_ndim = problem->out->layout.shape.ndim - 2,
                                  .causal = problem->how.causal,
                                  .queries = size_from_end(problem->out, 2),
                                  .keys = size_from_end(call->inputs[K], 2),
                                  .depth = size_from_end(call->inputs[K], 1),
                                  .value_depth = size_from_end(problem->out, 1),
                                  .scale = problem->how.scale,
                                  .q = operand_of(problem->q),
                                  .k = operand_of(problem->k),
                                  .v = operand_of(problem->v),
                                  .mask = operand_of(problem->mask),
                                  .out = operand_of(problem->out),
                                  .row_max = tensor_buffer(problem->row_max),
                                  .inverse_sum = tensor_buffer(problem->inverse_sum),
                                  .grad_out = operand_of(problem->grad_out),
                                  .grad_q = operand_of(problem->grad_q),
                                  .grad_k = operand_of(problem->grad_k),
                                  .grad_v = operand_of(problem->grad_v)};
}

static bool is_trivial(const op_call *call, const amp_tensor *out)
{
    return tensor_numel(out) == 0 || size_from_end(call->inputs[K], 2) == 0;
}

/* ---- Forward ---- */

static amp_status attention_launch(const op_call *call, amp_tensor *const *outputs)
{
    if (is_trivial(call, outputs[0]))
        return tensor_fill(outputs[0], 0);
    attention_problem problem = pose_problem(call, outputs);
    TRY(error_stuck());
    amp_attention_launch launch = describe_launch(call, &problem);
    amp_status status = DEVICE_CALL_FUSED(call->device, attention, &launch);
    return status == AMP_ERR_UNSUPPORTED ? attention_compose_forward(&problem) : status;
}

static void attention_backward(const backward_call *call)
{
    attention_attributes how = *(const attention_attributes *)call->attributes;
    how.wants_mask_grad = wants_grad(call, MASK);
    amp_tensor *const *in = call->inputs, *const *out = call->outputs;
    amp_tensor *mask = in[MASK] ? in[MASK] : amp_none(), *grad = call->grad_outputs[0];
    dispatch_all(&OP_CALL(&attention_backward_op,
                          {in[Q], in[K], in[V], mask, out[0], out[1], out[2], grad}, &how),
                 call->grads);
}

#define NEEDED (INPUT(Q) | INPUT(K) | INPUT(V) | INPUT(MASK) | OUTPUT(0) | OUTPUT(1) | OUTPUT(2))
#define HOW(...) (&(const attention_attributes){__VA_ARGS__})

static const op_def attention_op = {
    .name = NAME,
    .input_count = 4,
    .extra_outputs = 2,
    .attribute_bytes = sizeof(attention_attributes),
    .optional = INPUT(MASK),
    .infer = attention_infer,
    .launch = attention_launch,
    .backward = attention_backward,
    .saves = {NEEDED, NEEDED, NEEDED, NEEDED},
    .samples = SAMPLES({"2x2x5x4 2x2x7x4 2x2x7x3 -", HOW(.scale = NAN)},
                       {"19x3 19x3 19x9 -", HOW(.scale = 0.4, .causal = true)},
                       {"2x3x4 5x4 1x5x2 3x5", HOW(.scale = NAN)},
                       {"5x2 3x2 3x2 3", HOW(.scale = NAN, .causal = true)},
                       {"2x4x3 2x4x3 2x4x3 4x4?", HOW(.scale = NAN)},
                       {"3x4 0x4 0x2 -", HOW(.scale = NAN)}, {"3x0 2x0 2x2 -", HOW(.scale = NAN)}),
};

const op_def *const attention_ops[] = {&attention_op, NULL};

/* ---- Backward ---- */

static amp_status backward_infer(const op_call *call, op_output *outputs)
{
    const attention_attributes *how = call->attributes;
    attention_shapes shapes;
    match_shapes(&shapes, call->inputs);
    describe_output(&outputs[Q], stacked(&shapes, shapes.queries, shapes.depth), call->inputs[Q]);
    describe_output(&outputs[K], stacked(&shapes, shapes.keys, shapes.depth), call->inputs[K]);
    describe_output(&outputs[V], stacked(&shapes, shapes.keys, shapes.value_depth),
                    call->inputs[V]);
    outputs[MASK].layout.shape =
        stacked(&shapes, shapes.queries, how->wants_mask_grad ? shapes.keys : 0);
    outputs[MASK].dtype = call->inputs[ROW_MAX]->dtype;
    return error_stuck();
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    if (is_trivial(call, call->inputs[OUT])) {
        for (int32_t i = Q; i <= MASK; i++)
            TRY(tensor_fill(outputs[i], 0));
        return AMP_OK;
    }
    attention_problem problem = pose_problem(call, &call->inputs[OUT]);
    TRY(error_stuck());
    problem.grad_out = call->inputs[GRAD];
    problem.grad_q = outputs[Q];
    problem.grad_k = outputs[K];
    problem.grad_v = outputs[V];
    /* That gradient is as large as the scores, which leaves a fused kernel nothing to save. */
    if (problem.how.wants_mask_grad) {
        problem.grad_mask = outputs[MASK];
        return attention_compose_backward(&problem);
    }
    amp_attention_launch launch = describe_launch(call, &problem);
    amp_status status = DEVICE_CALL_FUSED(call->device, attention_backward, &launch);
    return status == AMP_ERR_UNSUPPORTED ? attention_compose_backward(&problem) : status;
}

/* It has no samples: its inputs must come from the forward op, whose tests run it. */
static const op_def attention_backward_op = {
    .name = NAME "_backward",
    .input_count = 8,
    .extra_outputs = 3,
    .attribute_bytes = sizeof(attention_attributes),
    .optional = INPUT(MASK),
    .infer = backward_infer,
    .launch = backward_launch,
    .traits.any_strides = OUTPUT(Q) | OUTPUT(K) | OUTPUT(V),
};

/* ---- The wrapper ---- */

void amp_attention_options_init(amp_attention_options *options, size_t size)
{
    amp_attention_options defaults = {.mask = amp_none(), .scale = NAN};
    sized_init(options, size, &defaults, sizeof defaults);
}

/* Repeats each head of `x` for its group of q's heads. */
static amp_tensor *shared_among_groups(amp_tensor *x, const amp_tensor *q)
{
    if (tensor_require(q, NAME, "q") != AMP_OK || tensor_require(x, NAME, "k or v") != AMP_OK)
        return NULL;
    tensor_shape shape = *tensor_shape_of(x);
    bool has_heads = shape.ndim >= 3 && q->layout.shape.ndim >= 3;
    int64_t own = has_heads ? size_from_end(x, 3) : 0;
    if (own == 0 || size_from_end(q, 3) % own != 0)
        return FAIL_NULL(AMP_ERR_SHAPE,
                         NAME ": with enable_gqa, the heads (dimension -3) of %s must divide those "
                              "of q %s",
                         SHAPE_TEXT(&shape), SHAPE_TEXT(tensor_shape_of(q)));
    int64_t group = size_from_end(q, 3) / own;
    if (group == 1 || own == 1)
        return x;
    int64_t rows = size_from_end(x, 2), cols = size_from_end(x, 1);
    tensor_shape heads = shape;
    heads.ndim -= 2;
    amp_tensor *apart = amp_reshape(x, AMP_DIMS(shape_numel(&heads), 1, rows, cols));
    shape.dims[shape.ndim - 3] = own * group;
    return reshape_to(amp_expand(apart, AMP_DIMS(-1, group, rows, cols)), &shape);
}

static amp_tensor *all_scores(amp_tensor *const *inputs, const attention_shapes *shapes,
                              const attention_attributes *how)
{
    amp_tensor *q = amp_mul(inputs[Q], amp_scalar(scale_or_default(how->scale, shapes->depth)));
    amp_tensor *scores = amp_matmul(q, amp_transpose(inputs[K], -1, -2));
    amp_tensor *mask = inputs[MASK], *hidden = amp_scalar(-INFINITY);
    if (!amp_is_none(mask))
        scores = mask->dtype == AMP_BOOL ? amp_where(mask, scores, hidden) : amp_add(scores, mask);
    if (!how->causal)
        return scores;
    device *where = tensor_device(inputs[Q]);
    amp_tensor *queries =
        amp_reshape(tensor_counting(where, shapes->queries), AMP_DIMS(shapes->queries, 1));
    return amp_where(amp_le(tensor_counting(where, shapes->keys), queries), scores, hidden);
}

static amp_status check_operands(attention_shapes *shapes, amp_tensor *const *inputs)
{
    for (int32_t i = Q; i <= V; i++)
        TRY(tensor_require(inputs[i], NAME, "an operand"));
    TRY(require_handle(inputs[MASK], NAME, "the mask (amp_none() leaves it out)"));
    return check_shapes(shapes, inputs);
}

static amp_tensor *attend_with_dropout(const op_call *call, double dropout)
{
    attention_shapes shapes;
    if (check_operands(&shapes, call->inputs) != AMP_OK)
        return NULL;
    if (shapes.keys == 0)
        return dispatch(call);
    amp_tensor *scores = all_scores(call->inputs, &shapes, call->attributes), *v = call->inputs[V];
    amp_tensor *largest = amp_max_dims(amp_detach(scores), AMP_DIMS(-1), true);
    amp_tensor *sees_no_key = amp_eq(largest, amp_scalar(-INFINITY)), *zero = amp_scalar(0);
    amp_tensor *weights = amp_softmax(amp_where(sees_no_key, zero, scores), -1, AMP_DTYPE_DEFAULT);
    weights = amp_dropout(amp_cast(weights, v->dtype), dropout, amp_default_generator());
    return amp_where(sees_no_key, zero, amp_matmul(weights, v));
}

amp_tensor *amp_scaled_dot_product_attention(amp_tensor *q, amp_tensor *k, amp_tensor *v,
                                             const amp_attention_options *options)
{
    amp_attention_options ours;
    amp_attention_options_init(&ours, sizeof ours);
    if (sized_read(NAME, &ours, sizeof ours, options) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    if (ours.enable_gqa) {
        k = shared_among_groups(k, q);
        v = shared_among_groups(v, q);
    }
    attention_attributes how = {.scale = ours.scale, .causal = ours.causal};
    op_call call = OP_CALL(&attention_op, {q, k, v, ours.mask}, &how);
    return scope_return(scope, ours.dropout == 0 ? dispatch(&call)
                                                 : attend_with_dropout(&call, ours.dropout));
}
