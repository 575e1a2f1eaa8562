/* Attention from the required primitives, a block of queries at a time so that the scores take
 * memory linear in the keys. Scores, statistics and sums are in the type of the arithmetic. */
#include "base/integer.h"
#include "device/attention.h"
#include "ops/attention.h"
#include "ops/rules.h"

#include <math.h>

enum { BLOCK_QUERIES = 128 };

/* Some queries of a problem whose k and v are in `factors`, and grad_k and grad_v in `compute`. */
typedef struct block {
    const attention_problem *problem;
    amp_dtype compute, factors;
    int64_t first, count;
} block;

static int32_t last_dim(const amp_tensor *x)
{
    return x->layout.shape.ndim - 1;
}

static amp_tensor *transposed(const amp_tensor *x)
{
    if (!x)
        return NULL;
    tensor_layout layout = layout_transposed(&x->layout, last_dim(x) - 1, last_dim(x));
    return tensor_alias(x, &layout);
}

/* A view of the block's rows. */
static amp_tensor *rows_of(const block *self, const amp_tensor *x)
{
    tensor_layout layout = layout_narrowed(&x->layout, last_dim(x) - 1, self->first, self->count);
    return tensor_alias(x, &layout);
}

static amp_tensor *rows_as_factor(const block *self, const amp_tensor *x)
{
    return tensor_as(rows_of(self, x), self->factors);
}

/* [..., heads, block, n] as [..., KV heads, group * block, n]. One matmul then serves a group with
 * its one matrix of k or v, or sums over the group. */
static amp_tensor *by_group(const block *self, amp_tensor *x)
{
    int64_t group = self->problem->how.group;
    if (!x || group <= 1)
        return x;
    tensor_shape shape = *tensor_shape_of(x);
    shape.dims[shape.ndim - 3] /= group;
    shape.dims[shape.ndim - 2] *= group;
    return tensor_reshaped(x, &shape);
}

/* Each head's rows of `x` times its matrix of `shared`, which is laid out as k is. */
static amp_tensor *times_shared(const block *self, amp_tensor *x, amp_tensor *shared)
{
    amp_tensor *product = launch_exact_matmul(by_group(self, x), shared);
    if (!product || self->problem->how.group <= 1)
        return product;
    tensor_shape shape = *tensor_shape_of(x);
    shape.dims[shape.ndim - 1] = product->layout.shape.dims[shape.ndim - 1];
    return tensor_reshaped(product, &shape);
}

/* a^T b, summed over each group. */
static amp_tensor *summed_over_queries(const block *self, amp_tensor *a, amp_tensor *b)
{
    return launch_exact_matmul(transposed(by_group(self, a)), by_group(self, b));
}

/* For an update whose result no matmul reads. */
static block without_factor(const block *self)
{
    return (block){self->problem, self->compute, self->compute, self->first, self->count};
}

/* Overwrites the first input with the program's `result`, and gives that as a factor too. */
static amp_tensor *update(const block *self, program *p, value_id result, amp_tensor *const *inputs)
{
    amp_tensor *factor = inputs[0];
    if (!factor)
        return NULL;
    program_output(p, result);
    if (self->factors != self->compute) {
        factor = tensor_new(tensor_device(factor), tensor_shape_of(factor), self->factors);
        program_output(p, result);
    }
    return tensor_run(p, self->compute, inputs, TENSORS(inputs[0], factor)) == AMP_OK ? factor
                                                                                      : NULL;
}

static amp_tensor *reduce_rows(amp_tensor *x, amp_reducer reducer)
{
    return x ? tensor_reduced(x, reducer, (dim_set)1 << last_dim(x), 1) : NULL;
}

static amp_status hide_later_keys(const block *self, amp_tensor *scores)
{
    device *where = tensor_device(scores);
    int64_t keys = scores->layout.shape.dims[last_dim(scores)];
    enum { SCORE, ROW, KEY, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id query =
        emit_add(&p, ROW, emit_constant(&p, (double)(self->first + self->problem->diagonal)));
    value_id is_later = emit_binary(&p, AMP_OP_LESS, query, KEY);
    program_output(&p, emit_select(&p, is_later, emit_constant(&p, -INFINITY), SCORE));
    amp_tensor *rows =
        tensor_reshaped(tensor_counting(where, self->count), &(tensor_shape){2, {self->count, 1}});
    return tensor_run(&p, self->compute, TENSORS(scores, rows, tensor_counting(where, keys)),
                      &scores);
}

static amp_status hide_earlier_keys(const block *self, amp_tensor *scores)
{
    enum { SCORE, FIRST_KEY, KEY, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id is_earlier = emit_binary(&p, AMP_OP_LESS, KEY, FIRST_KEY);
    program_output(&p, emit_select(&p, is_earlier, emit_constant(&p, -INFINITY), SCORE));
    amp_tensor *keys =
        tensor_counting(tensor_device(scores), scores->layout.shape.dims[last_dim(scores)]);
    return tensor_run(&p, self->compute,
                      TENSORS(scores, rows_of(self, self->problem->first_key), keys), &scores);
}

static amp_tensor *masked_scores(const block *self, amp_tensor *q)
{
    const attention_problem *problem = self->problem;
    amp_tensor *scores = times_shared(self, q, transposed(problem->k));
    enum { SCORE, MASK };
    program p;
    program_begin(&p, problem->mask ? 2 : 1);
    value_id scaled = emit_mul(&p, SCORE, emit_constant(&p, problem->how.scale));
    program_output(&p, problem->mask ? emit_add(&p, scaled, MASK) : scaled);
    amp_tensor *mask = problem->mask ? rows_of(self, problem->mask) : NULL;
    if (tensor_run(&p, self->compute, TENSORS(scores, mask), &scores) != AMP_OK)
        return NULL;
    if (problem->first_key && hide_earlier_keys(self, scores) != AMP_OK)
        return NULL;
    return !problem->how.causal || hide_later_keys(self, scores) == AMP_OK ? scores : NULL;
}

/* Each weight's uniform draw, or NULL without dropout. A block's are one range of the stream. */
static amp_tensor *draw_for(const block *self, const amp_tensor *scores)
{
    if (!scores || self->problem->how.dropout == 0)
        return NULL;
    int32_t last = last_dim(scores);
    int64_t keys = scores->layout.shape.dims[last];
    tensor_layout layout = scores->layout;
    for (int32_t d = last - 1; d > 0; d--) /* the queries go first */
        layout = layout_transposed(&layout, d - 1, d);
    layout.shape.dims[last] = round_up(keys, 4);
    random_range rng_range = self->problem->how.rng_range;
    rng_range.position += (uint64_t)(shape_numel(&layout.shape) / self->count / 4 * self->first);
    amp_tensor *draws = tensor_new(tensor_device(scores), &layout.shape, AMP_FLOAT32);
    if (generator_fill(draws, rng_range, false) != AMP_OK)
        return NULL;
    layout = layout_narrowed(&draws->layout, last, 0, keys);
    for (int32_t d = 1; d < last; d++)
        layout = layout_transposed(&layout, d - 1, d);
    return tensor_alias(draws, &layout);
}

/* Updates `x` with dropout: a multiplication and not a select, so that inf and NaN stay visible. */
static amp_tensor *drop(const block *self, amp_tensor *x, amp_tensor *draws)
{
    double dropout = self->problem->how.dropout;
    enum { X, DRAW, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    value_id is_dropped = emit_binary(&p, AMP_OP_LESS, DRAW, emit_constant(&p, (float)dropout));
    value_id factor = emit_select(&p, is_dropped, emit_constant(&p, 0),
                                  emit_constant(&p, attention_kept_factor(dropout)));
    return update(self, &p, emit_mul(&p, X, factor), TENSORS(x, draws));
}

/* Updates the scores to exp(score - row_max), times inverse_sum if `normalised`. */
static amp_tensor *exponentiate(const block *self, amp_tensor *scores, bool normalised)
{
    const attention_problem *problem = self->problem;
    enum { SCORE, ROW_MAX, INVERSE_SUM };
    program p;
    program_begin(&p, normalised ? 3 : 2);
    value_id power = emit_unary(&p, AMP_OP_EXP, emit_sub(&p, SCORE, ROW_MAX));
    return update(
        self, &p, normalised ? emit_mul(&p, power, INVERSE_SUM) : power,
        TENSORS(scores, rows_of(self, problem->row_max), rows_of(self, problem->inverse_sum)));
}

/* Stores a statistic of each row, or 0 where it has the value that means no key is visible. */
static amp_status store_statistic(const block *self, amp_tensor *statistic, amp_tensor *values,
                                  double if_no_key, bool inverted)
{
    program p;
    program_begin(&p, 1);
    value_id no_key = emit_binary(&p, AMP_OP_EQUAL, 0, emit_constant(&p, if_no_key));
    value_id value = inverted ? emit_div(&p, emit_constant(&p, 1), 0) : 0;
    program_output(&p, emit_select(&p, no_key, emit_constant(&p, 0), value));
    return tensor_run(&p, self->compute, &values, TENSORS(rows_of(self, statistic)));
}

static amp_status forward_block(const block *self)
{
    const attention_problem *problem = self->problem;
    amp_tensor *scores = masked_scores(self, rows_as_factor(self, problem->q));
    TRY(store_statistic(self, problem->row_max, reduce_rows(scores, AMP_REDUCE_MAX), -INFINITY,
                        false));
    const block wide = without_factor(self);
    amp_tensor *draws = draw_for(self, scores);
    amp_tensor *powers = exponentiate(draws ? &wide : self, scores, false);
    TRY(store_statistic(self, problem->inverse_sum, reduce_rows(scores, AMP_REDUCE_SUM), 0, true));
    if (draws)
        powers = drop(self, scores, draws);
    return tensor_copy(
        rows_of(self, problem->out),
        tensor_times(times_shared(self, powers, problem->v), rows_of(self, problem->inverse_sum)));
}

/* dst = factor * term, plus dst itself if `accumulate`. */
static amp_status store_scaled(amp_tensor *dst, amp_tensor *term, double factor, bool accumulate)
{
    TRY(error_stuck());
    program p;
    program_begin(&p, accumulate ? 2 : 1);
    value_id scaled = emit_mul(&p, 0, emit_constant(&p, factor));
    program_output(&p, accumulate ? emit_add(&p, scaled, 1) : scaled);
    return tensor_run(&p, term->dtype, TENSORS(term, dst), &dst);
}

/* Updates the weights' gradients to the scores'. */
static amp_tensor *through_softmax(const block *self, amp_tensor *grads, amp_tensor *weights)
{
    amp_tensor *expected = reduce_rows(tensor_times(weights, grads), AMP_REDUCE_SUM);
    enum { GRAD, WEIGHT, EXPECTED, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    return update(self, &p, emit_mul(&p, WEIGHT, emit_sub(&p, GRAD, EXPECTED)),
                  TENSORS(grads, weights, expected));
}

static amp_status backward_block(const block *self)
{
    const attention_problem *problem = self->problem;
    /* Each is in two matmuls, which would each copy it if its heads lie inside its positions. */
    amp_tensor *q = tensor_contiguous(rows_as_factor(self, problem->q));
    amp_tensor *grad_out = tensor_contiguous(rows_as_factor(self, problem->grad_out));
    amp_tensor *wide_weights = masked_scores(self, q);
    const block wide = without_factor(self);
    amp_tensor *draws = draw_for(self, wide_weights);
    amp_tensor *weights = exponentiate(draws ? &wide : self, wide_weights, true);
    amp_tensor *wide_grads = times_shared(self, grad_out, transposed(problem->v));
    if (draws)
        drop(&wide, wide_grads, draws);
    amp_tensor *grads = through_softmax(self, wide_grads, wide_weights);
    if (draws)
        weights = drop(self, wide_weights, draws);
    if (problem->grad_mask)
        TRY(tensor_copy(rows_of(self, problem->grad_mask), wide_grads));

    double scale = problem->how.scale;
    bool accumulate = self->first > 0;
    TRY(store_scaled(problem->grad_v, summed_over_queries(self, weights, grad_out), 1, accumulate));
    TRY(store_scaled(problem->grad_k, summed_over_queries(self, grads, q), scale, accumulate));
    return store_scaled(rows_of(self, problem->grad_q), times_shared(self, grads, problem->k),
                        scale, false);
}

static amp_status for_each_block(attention_problem problem, amp_status (*run)(const block *self))
{
    amp_dtype compute = problem.row_max->dtype;
    /* An accelerator's matrix units want 16 bits. The host would only upcast them again. */
    bool on_host = device_has(tensor_device(problem.q), AMP_BACKEND_HOST_MEMORY);
    amp_dtype factors = on_host ? compute : problem.q->dtype;
    problem.k = tensor_contiguous(tensor_as(problem.k, factors));
    problem.v = tensor_contiguous(tensor_as(problem.v, factors));
    int64_t queries = problem.q->layout.shape.dims[last_dim(problem.q) - 1];
    for (int64_t first = 0; first < queries && error_stuck() == AMP_OK; first += BLOCK_QUERIES) {
        amp_scope scope = amp_scope_begin();
        run(&(block){&problem, compute, factors, first, min_int(BLOCK_QUERIES, queries - first)});
        scope_close(scope);
    }
    return error_stuck();
}

amp_status attention_compose_forward(const attention_problem *problem)
{
    return for_each_block(*problem, forward_block);
}

amp_status attention_compose_backward(const attention_problem *problem)
{
    device *where = tensor_device(problem->q);
    attention_problem wide = *problem;
    wide.grad_k = tensor_new(where, tensor_shape_of(problem->k), problem->row_max->dtype);
    wide.grad_v = tensor_new(where, tensor_shape_of(problem->v), problem->row_max->dtype);
    TRY(for_each_block(wide, backward_block));
    TRY(tensor_copy(problem->grad_k, wide.grad_k));
    return tensor_copy(problem->grad_v, wide.grad_v);
}
