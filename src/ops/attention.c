/* Scaled dot-product attention. */
#include "ops/attention.h"

#include "base/integer.h"
#include "base/options.h"
#include "device/attention.h"
#include "device/matmul_mode.h"
#include "ops/rules.h"

#include <ampkit/autograd.h>
#include <ampkit/random.h>
#include <ampkit/transformer.h>

#include <math.h>

#define NAME "scaled_dot_product_attention"

/* The inputs of the backward op, which outputs a gradient for each of the first four. The forward
 * one has the first five, and outputs the next two. */
enum { Q, K, V, MASK, FIRST_KEY, OUT, STATISTICS, GRAD };

/* A graph renews the draws of an op that has any, so with dropout each is an op of its own. */
static const op_def attention_backward_op, dropout_attention_backward_op;

/* ---- Shapes ---- */

typedef struct attention_shapes {
    tensor_shape stack; /* the leading dimensions, broadcast */
    int64_t group, queries, keys, depth, value_depth;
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

/* The shape of k or v, and of its gradient: a group of heads has one matrix. */
static tensor_shape stacked_keys(const attention_shapes *shapes, int64_t cols)
{
    tensor_shape shape = stacked(shapes, shapes->keys, cols);
    if (shapes->group > 1)
        shape.dims[shape.ndim - 3] /= shapes->group;
    return shape;
}

static bool match_shapes(attention_shapes *shapes, const op_call *call)
{
    amp_tensor *const *inputs = call->inputs;
    *shapes = (attention_shapes){.group = ((const attention_attributes *)call->attributes)->group};
    for (int32_t i = Q; i <= V; i++) {
        tensor_shape leading = *tensor_shape_of(inputs[i]);
        leading.ndim -= 2;
        if (i != Q && shapes->group > 1) /* the wrapper has checked the heads */
            leading.dims[leading.ndim - 1] = 1;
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
 * are then concatenated again with no copy. */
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

static amp_status check_shapes(attention_shapes *shapes, const op_call *call)
{
    amp_tensor *const *inputs = call->inputs;
    if (!match_shapes(shapes, call))
        return FAIL(AMP_ERR_SHAPE,
                    NAME ": q, k and v have shapes %s, %s and %s; they must be [..., queries, "
                         "head_dim], [..., keys, head_dim] and [..., keys, n]",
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

static amp_status check_first_key(const amp_tensor *first_key, const attention_shapes *shapes)
{
    if (amp_is_none(first_key))
        return AMP_OK;
    if (first_key->dtype != AMP_INT64)
        return FAIL(AMP_ERR_DTYPE, NAME ": first_key must be int64, not %s",
                    amp_dtype_name(first_key->dtype));
    const tensor_shape *shape = tensor_shape_of(first_key);
    /* Grouped heads do not count as a batch. */
    int64_t batch = shapes->stack.ndim > (shapes->group > 1) ? shapes->stack.dims[0] : 1;
    if (shape->ndim != 2 || shape->dims[1] != shapes->queries ||
        (shape->dims[0] != 1 && shape->dims[0] != batch))
        return FAIL(AMP_ERR_SHAPE,
                    NAME ": first_key has shape %s; it must be [batch or 1, queries], here %s",
                    SHAPE_TEXT(shape), SHAPE_TEXT((&(tensor_shape){2, {batch, shapes->queries}})));
    return AMP_OK;
}

/* PyTorch's fused CPU kernel writes in q's order, and what that declines comes out contiguous. */
static tensor_layout like_q_if_fused(const op_call *given, const tensor_shape *shape)
{
    bool is_fused = shape->ndim == 4 && shape_equal(shape, tensor_shape_of(given->inputs[Q])) &&
                    ((const attention_attributes *)given->attributes)->dropout == 0 &&
                    !given->inputs[MASK]->requires_grad;
    for (int32_t i = Q; is_fused && i <= V; i++)
        is_fused = given->inputs[i]->layout.shape.ndim == 4 &&
                   torch_layout_of(given->inputs[i]).strides[3] == 1;
    return is_fused ? like_first_input(given, shape) : layout_dense(shape);
}

static amp_status attention_infer(const op_call *call, op_output *outputs)
{
    const amp_tensor *q = call->inputs[Q], *k = call->inputs[K], *v = call->inputs[V];
    attention_shapes shapes;
    TRY(check_shapes(&shapes, call));
    TRY(require_floating(call, "q", q->dtype));
    if (k->dtype != q->dtype || v->dtype != q->dtype)
        return FAIL(AMP_ERR_DTYPE, NAME ": q, k and v are %s, %s and %s; cast them to one type",
                    amp_dtype_name(q->dtype), amp_dtype_name(k->dtype), amp_dtype_name(v->dtype));
    TRY(check_mask_dtype(call->inputs[MASK], q->dtype));
    TRY(check_first_key(call->inputs[FIRST_KEY], &shapes));
    describe_output(&outputs[0], stacked(&shapes, shapes.queries, shapes.value_depth), q);
    outputs[0].torch_layout = like_q_if_fused;
    outputs[1].layout.shape = stacked(&shapes, shapes.queries, 2); /* only its size counts */
    outputs[1].dtype = dtype_compute(q->dtype);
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

amp_status attention_place_statistics(attention_problem *problem, const amp_tensor *room,
                                      int64_t offset)
{
    tensor_shape shape = *tensor_shape_of(problem->out);
    shape.dims[shape.ndim - 1] = 1;
    tensor_layout layout = layout_dense(&shape);
    layout.offset = room->layout.offset + offset;
    problem->row_max = tensor_alias(room, &layout);
    layout.offset += shape_numel(&shape);
    problem->inverse_sum = tensor_alias(room, &layout);
    return error_stuck();
}

/* `results` are OUT and STATISTICS. */
static attention_problem make_problem(const op_call *call, amp_tensor *const *results)
{
    amp_tensor *const *inputs = call->inputs;
    attention_shapes shapes;
    match_shapes(&shapes, call);
    attention_problem problem = {
        .how = *(const attention_attributes *)call->attributes,
        .q = expanded(inputs[Q], stacked(&shapes, shapes.queries, shapes.depth)),
        .k = expanded(inputs[K], stacked_keys(&shapes, shapes.depth)),
        .v = expanded(inputs[V], stacked_keys(&shapes, shapes.value_depth)),
        .mode = matmul_mode_without_int8(call->matmul),
        .first_key = amp_is_none(inputs[FIRST_KEY]) ? NULL : inputs[FIRST_KEY],
        .out = results[0]};
    attention_place_statistics(&problem, results[1], 0);
    if (!amp_is_none(inputs[MASK]))
        problem.mask = expanded(additive_mask(inputs[MASK], inputs[Q]->dtype),
                                stacked(&shapes, shapes.queries, shapes.keys));
    problem.how.scale = attention_scale(problem.how.scale, shapes.depth);
    problem.diagonal = attention_diagonal(problem.how.causal_variant, shapes.queries, shapes.keys);
    return problem;
}

static amp_strided operand_of(const amp_tensor *x)
{
    return (amp_strided){tensor_buffer(x), x ? x->layout.strides : NULL};
}

static amp_attention_launch describe_launch(const attention_problem *problem)
{
    return (amp_attention_launch){.size = sizeof(amp_attention_launch),
                                  .stack = problem->out->layout.shape.dims,
                                  .stack_ndim = problem->out->layout.shape.ndim - 2,
                                  .causal = problem->how.causal,
                                  .queries = size_from_end(problem->out, 2),
                                  .keys = size_from_end(problem->k, 2),
                                  .depth = size_from_end(problem->k, 1),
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
                                  .grad_v = operand_of(problem->grad_v),
                                  .mode = problem->mode,
                                  .group = problem->how.group,
                                  .diagonal = problem->diagonal,
                                  .dropout = problem->how.dropout,
                                  .seed = problem->how.rng_range.seed,
                                  .position = problem->how.rng_range.position};
}

/* AMP_ERR_UNSUPPORTED, with no error, means "compose it". */
static amp_status run_fused(const attention_problem *problem)
{
    /* That gradient is as large as the scores, which leaves a fused kernel nothing to save. */
    if (problem->grad_mask)
        return AMP_ERR_UNSUPPORTED;
    device *where = tensor_device(problem->q);
    amp_attention_launch launch = describe_launch(problem);
    if (!problem->first_key)
        return device_attention(where, launch);
    if (where != device_host())
        return AMP_ERR_UNSUPPORTED;
    const int64_t *first_key = tensor_host_elements(problem->first_key, AMP_INT64);
    TRY(error_stuck());
    return cpu_windowed_attention(&launch, first_key);
}

static amp_status run_pass(const attention_problem *problem)
{
    amp_status status = run_fused(problem);
    if (status != AMP_ERR_UNSUPPORTED)
        return status;
    return problem->grad_out ? attention_compose_backward(problem)
                             : attention_compose_forward(problem);
}

static amp_status run(const attention_problem *problem)
{
    TRY(error_stuck());
    if (!problem->q || !problem->k || !problem->out)
        return error_last();
    return problem->first_key ? attention_run_segments(problem, run_pass) : run_pass(problem);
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
    attention_problem problem = make_problem(call, outputs);
    return run(&problem);
}

static void attention_backward(const backward_call *call)
{
    attention_attributes how = *(const attention_attributes *)call->attributes;
    how.wants_mask_grad = wants_grad(call, MASK);
    amp_tensor *const *in = call->inputs, *const *out = call->outputs;
    amp_tensor *mask = in[MASK] ? in[MASK] : amp_none(), *grad = call->grad_outputs[0];
    amp_tensor *first_key = in[FIRST_KEY] ? in[FIRST_KEY] : amp_none();
    const op_def *op = how.dropout != 0 ? &dropout_attention_backward_op : &attention_backward_op;
    dispatch_all(&OP_CALL(op, {in[Q], in[K], in[V], mask, first_key, out[0], out[1], grad}, &how,
                          .matmul = call->matmul),
                 call->grads);
}

#define NEEDED                                                                                     \
    (INPUT(Q) | INPUT(K) | INPUT(V) | INPUT(MASK) | INPUT(FIRST_KEY) | OUTPUT(0) | OUTPUT(1))
#define HOW(...) (&(const attention_attributes){__VA_ARGS__})
#define LOWER_RIGHT .causal = true, .causal_variant = AMP_CAUSAL_LOWER_RIGHT
#define DROPOUT .dropout = 0.3, .rng_range = {1, 2}

#define FORWARD_OP                                                                                 \
    .name = NAME, .input_count = 5, .extra_outputs = 1,                                            \
    .attribute_bytes = sizeof(attention_attributes), .optional = INPUT(MASK) | INPUT(FIRST_KEY),   \
    .traits.kind = OP_PURE, .infer = attention_infer, .launch = attention_launch,                  \
    .backward = attention_backward, .saves = {NEEDED, NEEDED, NEEDED, NEEDED}

static const op_def attention_op = {
    FORWARD_OP,
    .samples =
        SAMPLES({"2x2x5x4 2x2x7x4 2x2x7x3 - -", HOW(.scale = NAN)},
                {"19x3 19x3 19x9 - -", HOW(.scale = 0.4, .causal = true)},
                {"2x3x4 5x4 1x5x2 3x5 -", HOW(.scale = NAN)},
                {"5x2 3x2 3x2 3 -", HOW(.scale = NAN, .causal = true)},
                {"2x4x3 2x4x3 2x4x3 4x4? -", HOW(.scale = NAN)},
                {"3x4 0x4 0x2 - -", HOW(.scale = NAN)}, {"3x0 2x0 2x2 - -", HOW(.scale = NAN)},
                {"2x6x5x3 2x2x4x3 1x4x2 6x1x4 -", HOW(.scale = NAN, .group = 3)},
                {"4x2x3 2x7x3 2x7x3 - -", HOW(.scale = NAN, .group = 2, LOWER_RIGHT)},
                {"7x3 4x3 4x2 - -", HOW(.scale = NAN, LOWER_RIGHT)},
                {"2x4x5x3 2x2x5x3 2x2x5x2 - 2x5<5", HOW(.scale = NAN, .group = 2, .causal = true)},
                {"6x3 7x3 7x2 6x7 1x6<8", HOW(.scale = NAN)}),
};

static const op_def dropout_attention_op = {
    FORWARD_OP,
    .traits.rng_range = PLACE_OF(attention_attributes, rng_range),
    .samples = SAMPLES({"2x4x5x3 2x2x7x3 2x2x7x2 - -", HOW(.scale = NAN, .group = 2, DROPOUT)},
                       {"3x2 6x2 6x2 3x6 -", HOW(.scale = NAN, LOWER_RIGHT, DROPOUT)},
                       {"2x5x2 6x2 6x2 - 2x5<6", HOW(.scale = NAN, LOWER_RIGHT, DROPOUT)}),
};

const op_def *const attention_ops[] = {&attention_op, &dropout_attention_op, NULL};

/* ---- Backward ---- */

static amp_status backward_infer(const op_call *call, op_output *outputs)
{
    const attention_attributes *how = call->attributes;
    attention_shapes shapes;
    match_shapes(&shapes, call);
    describe_output(&outputs[Q], stacked(&shapes, shapes.queries, shapes.depth), call->inputs[Q]);
    describe_output(&outputs[K], stacked_keys(&shapes, shapes.depth), call->inputs[K]);
    describe_output(&outputs[V], stacked_keys(&shapes, shapes.value_depth), call->inputs[V]);
    outputs[MASK].layout.shape =
        stacked(&shapes, shapes.queries, how->wants_mask_grad ? shapes.keys : 0);
    outputs[MASK].dtype = call->inputs[STATISTICS]->dtype;
    return error_stuck();
}

static amp_status backward_launch(const op_call *call, amp_tensor *const *outputs)
{
    if (is_trivial(call, call->inputs[OUT])) {
        for (int32_t i = Q; i <= MASK; i++)
            TRY(tensor_fill(outputs[i], 0));
        return AMP_OK;
    }
    attention_problem problem = make_problem(call, &call->inputs[OUT]);
    problem.grad_out = call->inputs[GRAD];
    problem.grad_q = outputs[Q];
    problem.grad_k = outputs[K];
    problem.grad_v = outputs[V];
    problem.grad_mask = problem.how.wants_mask_grad ? outputs[MASK] : NULL;
    return run(&problem);
}

/* These have no samples: their inputs must come from the forward ops, whose tests run them. */
#define BACKWARD_OP                                                                                \
    .name = NAME "_backward", .input_count = 8, .extra_outputs = 3,                                \
    .attribute_bytes = sizeof(attention_attributes), .optional = INPUT(MASK) | INPUT(FIRST_KEY),   \
    .traits.kind = OP_PURE, .infer = backward_infer, .launch = backward_launch

static const op_def attention_backward_op = {BACKWARD_OP};
static const op_def dropout_attention_backward_op = {
    BACKWARD_OP, .traits.rng_range = PLACE_OF(attention_attributes, rng_range)};

/* ---- The wrapper ---- */

void amp_attention_options_init(amp_attention_options *options, size_t size)
{
    amp_attention_options defaults = {.mask = amp_none(), .scale = NAN, .first_key = amp_none()};
    sized_init(options, size, &defaults, sizeof defaults);
}

static amp_status check_heads(const amp_tensor *x, const amp_tensor *q)
{
    bool has_heads = x->layout.shape.ndim >= 3 && q->layout.shape.ndim >= 3;
    if (has_heads && size_from_end(x, 3) > 0 && size_from_end(q, 3) % size_from_end(x, 3) == 0)
        return AMP_OK;
    return FAIL(AMP_ERR_SHAPE,
                NAME ": with enable_gqa, the heads (dimension -3) of %s must divide those of q %s",
                SHAPE_TEXT(tensor_shape_of(x)), SHAPE_TEXT(tensor_shape_of(q)));
}

/* Repeats each head of `x`, unless it has `heads` or broadcasts to them. */
static amp_tensor *with_heads(amp_tensor *x, int64_t heads)
{
    tensor_shape shape = *tensor_shape_of(x), leading = shape;
    int64_t own = size_from_end(x, 3), rows = size_from_end(x, 2), cols = size_from_end(x, 1);
    if (own == heads || own == 1)
        return x;
    leading.ndim -= 2;
    amp_tensor *apart = amp_reshape(x, AMP_DIMS(shape_numel(&leading), 1, rows, cols));
    shape.dims[shape.ndim - 3] = heads;
    return reshape_to(amp_expand(apart, AMP_DIMS(-1, heads / own, rows, cols)), &shape);
}

/* Finds the size of a group. k and v are copied only if they differ in their heads, to the fewest
 * that both divide. */
static amp_status group_heads(amp_tensor **inputs, int64_t *group)
{
    TRY(check_heads(inputs[K], inputs[Q]));
    TRY(check_heads(inputs[V], inputs[Q]));
    int64_t heads = size_from_end(inputs[Q], 3), kv_heads = size_from_end(inputs[K], 3);
    while (kv_heads % size_from_end(inputs[V], 3) != 0)
        kv_heads += size_from_end(inputs[K], 3);
    *group = heads / kv_heads;
    for (int32_t i = K; i <= V; i++)
        inputs[i] = with_heads(inputs[i], min_int(heads, kv_heads));
    return error_stuck();
}

static amp_status reserve_draws(const op_call *call, random_range *rng_range)
{
    attention_shapes shapes;
    TRY(require_handle(call->inputs[MASK], NAME, "the mask (amp_none() leaves it out)"));
    TRY(check_shapes(&shapes, call));
    tensor_shape draws = stacked(&shapes, shapes.queries, round_up(shapes.keys, 4));
    TRY(shape_check(NAME, &draws));
    *rng_range = generator_take(generator_for_masks(amp_default_generator()), shape_numel(&draws));
    return AMP_OK;
}

static amp_status prepare(op_call *call, attention_attributes *how, bool enable_gqa)
{
    static const char *const names[] = {"q", "k", "v"};
    for (int32_t i = Q; i <= V; i++)
        TRY(tensor_require(call->inputs[i], NAME, names[i]));
    TRY(attention_check_options(NAME, how->dropout, how->causal_variant));
    if (enable_gqa)
        TRY(group_heads(call->inputs, &how->group));
    return how->dropout != 0 ? reserve_draws(call, &how->rng_range) : AMP_OK;
}

amp_tensor *amp_scaled_dot_product_attention(amp_tensor *q, amp_tensor *k, amp_tensor *v,
                                             const amp_attention_options *options)
{
    amp_attention_options ours;
    amp_attention_options_init(&ours, sizeof ours);
    if (sized_read(NAME, &ours, sizeof ours, options) != AMP_OK)
        return NULL;
    attention_attributes how = {.scale = ours.scale,
                                .dropout = ours.dropout,
                                .causal_variant = ours.causal_variant,
                                .causal = ours.causal};
    const op_def *op = how.dropout != 0 ? &dropout_attention_op : &attention_op;
    op_call call = OP_CALL(op, {q, k, v, ours.mask, ours.first_key}, &how);
    amp_scope scope = amp_scope_begin();
    return scope_return(scope,
                        prepare(&call, &how, ours.enable_gqa) == AMP_OK ? dispatch(&call) : NULL);
}
