/* The CPU's attention kernels, through the raw API. */
#include "ops/attention_reference.h"

#include <math.h>
#include <string.h>

enum { Q, K, V, GRAD_OUT, OPERANDS };

typedef struct problem {
    attention_sizes size;
    amp_tensor *operands[OPERANDS], *mask, *results[RESULTS];
    amp_raw_attention_options options;
} problem;

static amp_heads heads_of(amp_tensor *x)
{
    amp_heads heads = {(void *)amp_tensor_data(x), .dtype = amp_tensor_dtype(x)};
    memcpy(heads.shape, amp_tensor_shape(x), sizeof heads.shape);
    memcpy(heads.strides, amp_tensor_strides(x), sizeof heads.strides);
    return heads;
}

/* A view of [batch, tokens, heads, head_dim], as a model's is. */
static amp_tensor *noise(amp_dtype dtype, int64_t batch, int64_t heads, int64_t tokens, int64_t dim)
{
    return amp_transpose(amp_randn(AMP_DIMS(batch, tokens, heads, dim), dtype, "cpu"), 1, 2);
}

static problem pose(attention_sizes n, amp_dtype dtype)
{
    problem self = {n, .operands = {noise(dtype, n.batch, n.heads, n.queries, n.head_dim),
                                    noise(dtype, n.batch, n.kv_heads, n.keys, n.head_dim),
                                    noise(dtype, n.batch, n.kv_heads, n.keys, n.value_dim),
                                    noise(dtype, n.batch, n.heads, n.queries, n.value_dim)}};
    amp_raw_attention_options_init(&self.options, sizeof self.options);
    return self;
}

/* With the strides of `like`, and full of NaN to show what is not written. */
static amp_tensor *result_like(amp_tensor *like)
{
    const int64_t *n = amp_tensor_shape(like);
    int64_t last = amp_tensor_strides(like)[3] == 1 ? 3 : 2, inner = 5 - last;
    amp_tensor *dense =
        amp_full(NAN, AMP_DIMS(n[0], n[inner], n[1], n[last]), amp_tensor_dtype(like), "cpu");
    return amp_transpose(amp_transpose(dense, 1, 2), 2, inner);
}

static void solve(problem *self)
{
    static const int like[RESULTS] = {GRAD_OUT, Q, K, V};
    amp_heads in[OPERANDS], out[RESULTS], mask;
    for (int i = 0; i < OPERANDS; i++) {
        in[i] = heads_of(self->operands[i]);
        out[i] = heads_of(self->results[i] = result_like(self->operands[like[i]]));
    }
    amp_raw_attention_options options = self->options;
    if (self->mask) {
        mask = heads_of(self->mask);
        options.mask = &mask;
    }
    float *statistics = amp_tensor_mutable_data(amp_zeros(
        AMP_DIMS(2, self->size.batch, self->size.heads, self->size.queries), AMP_FLOAT32, "cpu"));
    assert_ok(amp_raw_attention(out[OUT], statistics, in[Q], in[K], in[V], &options));
    assert_ok(amp_raw_attention_backward(out[GRAD_Q], out[GRAD_K], out[GRAD_V], in[GRAD_OUT],
                                         out[OUT], statistics, in[Q], in[K], in[V], &options));
}

static void check_every_element(problem self)
{
    amp_scope scope = amp_scope_begin();
    attention_sizes n = self.size;
    attention_case given = {n,
                            values_of(self.operands[Q]),
                            values_of(self.operands[K]),
                            values_of(self.operands[V]),
                            values_of(self.operands[GRAD_OUT]),
                            .options = self.options,
                            .dtype = amp_tensor_dtype(self.operands[Q])};
    if (self.mask)
        given.mask =
            values_of(amp_expand(self.mask, AMP_DIMS(n.batch, n.heads, n.queries, n.keys)));
    bounded *expected[RESULTS];
    attention_reference(&given, expected);
    solve(&self);
    for (int i = 0; i < RESULTS; i++) {
        const double *actual = values_of(self.results[i]);
        for (int64_t j = 0; j < amp_tensor_numel(self.results[i]); j++) {
            bounded right = expected[i][j];
            assert_near(actual[j], right.value,
                        right.error + rounding_error(fabs(right.value) + right.error, given.dtype));
        }
    }
    assert_ok(amp_scope_end(scope));
}

/* On either side of the kernels' vectors, tiles and blocks, and of the limit for decoding. */
static const attention_sizes sizes[] = {{1, 1, 1, 1, 1, 1, 1},       {2, 6, 2, 1, 131, 33, 7},
                                        {1, 14, 1, 2, 49, 16, 48},   {1, 4, 1, 4, 3, 8, 70},
                                        {1, 2, 2, 5, 97, 64, 64},    {1, 2, 1, 64, 96, 16, 32},
                                        {1, 1, 1, 65, 113, 7, 65},   {1, 3, 1, 150, 41, 12, 3},
                                        {1, 1, 1, 197, 200, 40, 17}, {1, 2, 2, 2, 101, 32, 80}};

/* Runs a check on each of those sizes, in each type and mode. */
static void for_each_problem(void (*check)(problem self))
{
    static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_FLOAT16, AMP_BFLOAT16, AMP_BFLOAT16};
    amp_manual_seed(1);
    for (int i = 0; i < LENGTH(sizes) * LENGTH(dtypes); i++) {
        amp_scope scope = amp_scope_begin();
        problem self = pose(sizes[i / LENGTH(dtypes)], dtypes[i % LENGTH(dtypes)]);
        self.options.mode = i % LENGTH(dtypes) == 2 ? AMP_MATMUL_EXACT : AMP_MATMUL_FAST;
        check(self);
        assert_ok(amp_scope_end(scope));
    }
}

static void check_causal_variants(problem self)
{
    check_every_element(self);
    self.options.causal = true;
    self.options.scale = -0.3;
    check_every_element(self);
    self.options.causal_variant = AMP_CAUSAL_LOWER_RIGHT;
    check_every_element(self);
}

TEST(each_element_is_within_its_rounding_errors)
{
    for_each_problem(check_causal_variants);
}

static amp_tensor *random_mask(amp_dtype dtype, int64_t batch, int64_t heads, int64_t queries,
                               int64_t keys)
{
    amp_tensor *mask = noise(dtype, batch, heads, queries, keys);
    return amp_where(amp_lt(mask, amp_scalar(0.3)), amp_scalar(-INFINITY), mask);
}

static void check_masks(problem self)
{
    attention_sizes n = self.size;
    self.mask = random_mask(amp_tensor_dtype(self.operands[Q]), n.batch, 1, 1, n.keys);
    check_every_element(self);
    self.mask = random_mask(AMP_FLOAT32, 1, 1, n.queries, 1); /* hides whole rows */
    check_every_element(self);
    self.mask = random_mask(AMP_FLOAT32, 1, n.heads, n.queries, n.keys);
    self.options.causal = true;
    self.options.causal_variant = AMP_CAUSAL_LOWER_RIGHT;
    check_every_element(self);
}

TEST(masks_are_repeated_along_sides_of_1_and_combine_with_the_causal_one)
{
    for_each_problem(check_masks);
}

static void check_dropout(problem self)
{
    self.options.dropout = 0.3;
    self.options.seed = 0xFEDCBA9876543210;
    check_every_element(self);
    self.options.causal = true;
    check_every_element(self);
}

TEST(dropout_drops_the_weights_that_the_random_stream_says)
{
    for_each_problem(check_dropout);
}

static void check_transposed_heads(problem self)
{
    for (int i = 0; i < OPERANDS; i++)
        self.operands[i] =
            amp_transpose(amp_contiguous(amp_transpose(self.operands[i], 2, 3)), 2, 3);
    check_every_element(self);
}

TEST(head_dim_need_not_be_dense)
{
    for_each_problem(check_transposed_heads);
}

static void assert_same_values(amp_tensor *actual, amp_tensor *expected)
{
    assert_close(actual, expected, 0);
}

TEST(threads_change_only_the_order_in_which_the_keys_gradients_are_summed)
{
    static const attention_sizes shapes[] = {{1, 6, 2, 200, 200, 8, 8}, {13, 4, 2, 20, 20, 8, 8}};
    int32_t before = amp_get_num_threads();
    for (int i = 0; i < LENGTH(shapes); i++) {
        problem alone = pose(shapes[i], AMP_FLOAT32);
        alone.options.causal = true;
        alone.options.dropout = 0.5;
        assert_ok(amp_set_num_threads(1));
        solve(&alone);
        for (int32_t threads = 2; threads < 20; threads = 2 * threads - 1) {
            problem shared = alone;
            assert_ok(amp_set_num_threads(threads));
            check_every_element(shared);
            solve(&shared);
            assert_same_values(shared.results[OUT], alone.results[OUT]);
            assert_same_values(shared.results[GRAD_Q], alone.results[GRAD_Q]);
        }
    }
    assert_ok(amp_set_num_threads(before));
}

/* `x`, with other and far larger values for the tokens from `first` on. */
static amp_tensor *with_other_tail(amp_tensor *x, int64_t first)
{
    const int64_t *n = amp_tensor_shape(x);
    amp_tensor *tail = noise(amp_tensor_dtype(x), n[0], n[1], n[2] - first, n[3]);
    amp_tensor *parts[] = {amp_narrow(x, 2, 0, first), amp_mul(tail, amp_scalar(1000))};
    return amp_cat(parts, 2, 2);
}

static void check_later_tokens(problem self)
{
    int64_t kept = (self.size.queries + 1) / 2;
    self.options.causal = true;
    problem other = self;
    for (int i = 0; i < OPERANDS; i++)
        if (kept < amp_tensor_shape(self.operands[i])[2])
            other.operands[i] = with_other_tail(self.operands[i], kept);
    solve(&self);
    solve(&other);
    for (int i = OUT; i <= GRAD_Q; i++)
        assert_same_values(amp_narrow(other.results[i], 2, 0, kept),
                           amp_narrow(self.results[i], 2, 0, kept));
}

TEST(a_query_owes_nothing_to_other_queries_or_to_later_keys)
{
    for_each_problem(check_later_tokens);
}

static void set_token(amp_tensor *x, int64_t token, double value)
{
    assert_ok(amp_fill(amp_narrow(amp_narrow(x, 2, token, 1), 3, 0, 1), value));
}

static void check_modes_alike_where_not_finite(problem fast)
{
    problem exact = fast;
    fast.options.mode = AMP_MATMUL_FAST;
    exact.options.mode = AMP_MATMUL_EXACT;
    solve(&fast);
    solve(&exact);
    int64_t spoilt = 0;
    for (int i = 0; i < RESULTS; i++) {
        const double *ours = values_of(fast.results[i]), *right = values_of(exact.results[i]);
        for (int64_t j = 0; j < amp_tensor_numel(fast.results[i]); j++) {
            assert_near(isfinite(ours[j]) ? 0 : ours[j], isfinite(right[j]) ? 0 : right[j], 0);
            spoilt += !isfinite(right[j]);
        }
    }
    assert_true(spoilt > 0);
}

TEST(inf_and_nan_come_out_where_the_exact_mode_puts_them)
{
    for (int i = 0; i < 4 * OPERANDS; i++) {
        problem self = pose((attention_sizes){1, 2, 1, 71, 76, 9, 5}, AMP_BFLOAT16);
        self.options.causal = i / OPERANDS % 2;
        self.options.causal_variant = AMP_CAUSAL_LOWER_RIGHT;
        set_token(self.operands[i % OPERANDS], 69, i < 2 * OPERANDS ? INFINITY : NAN);
        check_modes_alike_where_not_finite(self);
    }
}

TEST(the_part_of_a_cache_that_no_query_sees_is_not_read)
{
    for (int64_t queries = 3; queries < 100; queries += 34) {
        problem self = pose((attention_sizes){1, 1, 1, queries, 100, 8, 8}, AMP_BFLOAT16);
        self.options.causal = true;
        self.options.mode = AMP_MATMUL_FAST;
        set_token(self.operands[K], queries, NAN);
        set_token(self.operands[V], queries, NAN);
        solve(&self);
        for (int i = 0; i < RESULTS; i++)
            assert_true(isfinite(amp_item(amp_sum(self.results[i]))));
    }
}

/* Against one-hot values, the result is the weights. */
TEST(small_weights_keep_their_digits)
{
    enum { KEYS = 870 };
    float one = 1, scores[KEYS], weights[KEYS], statistics[2], *one_hot;
    one_hot = amp_tensor_mutable_data(amp_zeros(AMP_DIMS(KEYS, KEYS), AMP_FLOAT32, "cpu"));
    for (int key = 0; key < KEYS; key++) {
        scores[key] = -0.1F * (float)key;
        one_hot[key * KEYS + key] = 0x1p10F;
    }
    assert_ok(amp_raw_attention(amp_heads_dense(weights, AMP_FLOAT32, 1, 1, 1, KEYS), statistics,
                                amp_heads_dense(&one, AMP_FLOAT32, 1, 1, 1, 1),
                                amp_heads_dense(scores, AMP_FLOAT32, 1, 1, KEYS, 1),
                                amp_heads_dense(one_hot, AMP_FLOAT32, 1, 1, KEYS, KEYS), NULL));
    assert_near(statistics[0], 0, 0);
    for (int key = 0; key < KEYS; key++) {
        double weight = 0x1p10 * exp((double)scores[key]) * statistics[1];
        assert_near(weights[key], weight, (5 - scores[key] / 4) * FLOAT_ROUNDOFF * weight);
    }
}

TEST(strides_may_be_negative_and_statistics_may_be_left_out)
{
    const float q[] = {0, 0}, k[] = {0, 0}, v[] = {2, 4};
    float out[2] = {0};
    amp_heads reversed = amp_heads_dense(&v[1], AMP_FLOAT32, 1, 1, 2, 1);
    reversed.strides[2] = -1;
    amp_raw_attention_options options;
    amp_raw_attention_options_init(&options, sizeof options);
    options.causal = true;
    assert_ok(amp_raw_attention(amp_heads_dense(out, AMP_FLOAT32, 1, 1, 2, 1), NULL,
                                amp_heads_dense(q, AMP_FLOAT32, 1, 1, 2, 1),
                                amp_heads_dense(k, AMP_FLOAT32, 1, 1, 2, 1), reversed, &options));
    assert_near(out[0], 4, 0);
    assert_near(out[1], 3, 0);
}

TEST(without_queries_or_with_every_weight_dropped_the_gradients_are_zero)
{
    for (int64_t queries = 0; queries < 2; queries++) {
        problem self = pose((attention_sizes){2, 2, 1, queries, 3, 2, 2}, AMP_FLOAT16);
        self.options.dropout = (double)queries;
        solve(&self);
        for (int i = 0; i < RESULTS; i++)
            assert_near(amp_item(amp_sum(amp_abs(self.results[i]))), 0, 0);
    }
}

/* ---- Bad input ---- */

static float memory[8][64];

static amp_heads array(int number, int64_t heads, int64_t tokens, int64_t dim)
{
    return amp_heads_dense(memory[number], AMP_FLOAT32, 1, heads, tokens, dim);
}

static amp_heads retyped(amp_heads heads, amp_dtype dtype)
{
    heads.dtype = dtype;
    return heads;
}

static amp_heads restrided(amp_heads heads, int64_t token_stride)
{
    heads.strides[2] = token_stride;
    return heads;
}

#define assert_refused(out, q, k, v, options, code, text)                                          \
    assert_fails(amp_raw_attention(out, NULL, q, k, v, options), code, text)

TEST(arrays_that_do_not_fit_are_refused)
{
    amp_heads out = array(0, 4, 3, 2), q = array(1, 4, 3, 5);
    amp_heads k = array(2, 2, 6, 5), v = array(3, 2, 6, 2), absent = q;
    absent.data = NULL;
    memory[0][0] = 7;
    assert_refused(out, q, array(2, 2, 6, 4), v, NULL, AMP_ERR_SHAPE, "k has shape [1, 2, 6, 4]");
    assert_refused(array(0, 4, 3, 5), q, k, v, NULL, AMP_ERR_SHAPE, "does not fit [1, 4, 3, 2]");
    assert_refused(out, q, array(2, 3, 4, 5), array(3, 3, 4, 2), NULL, AMP_ERR_SHAPE, "divide");
    assert_refused(out, q, array(2, 0, 4, 5), array(3, 0, 4, 2), NULL, AMP_ERR_SHAPE, "divide");
    assert_refused(out, q, array(2, 2, 0, 5), array(3, 2, 0, 2), NULL, AMP_ERR_SHAPE, "a key");
    assert_refused(out, array(1, 4, -3, 5), k, v, NULL, AMP_ERR_SHAPE, "a side of -3");
    assert_refused(out, restrided(q, INT64_MAX), k, v, NULL, AMP_ERR_SHAPE, "overflows");
    assert_refused(out, q, retyped(k, AMP_FLOAT16), v, NULL, AMP_ERR_DTYPE, "k is float16");
    assert_refused(retyped(out, AMP_BOOL), retyped(q, AMP_BOOL), retyped(k, AMP_BOOL),
                   retyped(v, AMP_BOOL), NULL, AMP_ERR_DTYPE, "q is bool");
    assert_refused(out, absent, k, v, NULL, AMP_ERR_ARGUMENT, "q is NULL");
    assert_refused(restrided(out, 1), q, k, v, NULL, AMP_ERR_ARGUMENT, "its elements overlap");
    assert_refused(array(3, 4, 3, 2), q, k, v, NULL, AMP_ERR_ARGUMENT, "out overlaps v");
    assert_fails(amp_raw_attention(out, memory[1], q, k, v, NULL), AMP_ERR_ARGUMENT,
                 "statistics overlaps q");
    assert_near(memory[0][0], 7, 0);
}

TEST(bad_options_and_gradients_are_refused)
{
    amp_heads out = array(0, 1, 3, 2), x = array(1, 1, 3, 2), mask = array(2, 1, 3, 2);
    amp_raw_attention_options fine, bad;
    amp_raw_attention_options_init(&fine, sizeof fine);
    bad = fine, bad.dropout = NAN;
    assert_refused(out, x, x, x, &bad, AMP_ERR_ARGUMENT, "from 0 to 1");
    bad = fine, bad.causal_variant = (amp_causal_variant)2;
    assert_refused(out, x, x, x, &bad, AMP_ERR_ARGUMENT, "not a causal variant");
    bad = fine, bad.mode = (amp_matmul_mode)9;
    assert_refused(out, x, x, x, &bad, AMP_ERR_ARGUMENT, "not a matmul mode");
    bad = fine, bad.size = 0;
    assert_refused(out, x, x, x, &bad, AMP_ERR_ARGUMENT, "initialiser");
    bad = fine, bad.mask = &mask;
    assert_refused(out, x, x, x, &bad, AMP_ERR_SHAPE, "the mask has shape [1, 1, 3, 2]");
    mask = retyped(array(2, 1, 3, 3), AMP_BOOL);
    assert_refused(out, x, x, x, &bad, AMP_ERR_DTYPE, "the mask must be float32");

    amp_heads grad_q = array(3, 1, 3, 2), grad_k = array(4, 1, 3, 2), grad_v = array(5, 1, 3, 2);
    assert_fails(amp_raw_attention_backward(grad_q, grad_k, grad_v, x, out, NULL, x, x, x, NULL),
                 AMP_ERR_ARGUMENT, "statistics is NULL");
    assert_fails(
        amp_raw_attention_backward(grad_q, grad_k, grad_k, x, out, memory[6], x, x, x, NULL),
        AMP_ERR_ARGUMENT, "grad_v overlaps grad_k");
    assert_fails(amp_raw_attention_backward(grad_q, array(4, 2, 3, 2), grad_v, x, out, memory[6], x,
                                            x, x, NULL),
                 AMP_ERR_SHAPE, "grad_k has shape [1, 2, 3, 2]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(each_element_is_within_its_rounding_errors),
        SCOPED(masks_are_repeated_along_sides_of_1_and_combine_with_the_causal_one),
        SCOPED(dropout_drops_the_weights_that_the_random_stream_says),
        SCOPED(head_dim_need_not_be_dense),
        SCOPED(threads_change_only_the_order_in_which_the_keys_gradients_are_summed),
        SCOPED(a_query_owes_nothing_to_other_queries_or_to_later_keys),
        SCOPED(inf_and_nan_come_out_where_the_exact_mode_puts_them),
        SCOPED(the_part_of_a_cache_that_no_query_sees_is_not_read),
        SCOPED(small_weights_keep_their_digits),
        SCOPED(strides_may_be_negative_and_statistics_may_be_left_out),
        SCOPED(without_queries_or_with_every_weight_dropped_the_gradients_are_zero),
        SCOPED(arrays_that_do_not_fit_are_refused),
        SCOPED(bad_options_and_gradients_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
