/* raw_layers.h, checked against the tensor ops in float64. */
#include "ops/values.h"

#include <math.h>

static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};

/* The result's own rounding, and up to 64 in fp32 on the way there. */
static void assert_rounded(amp_tensor *actual, amp_tensor *exact)
{
    amp_dtype dtype = amp_tensor_dtype(actual);
    double own = dtype == AMP_BFLOAT16 ? 0x1p-8 : dtype == AMP_FLOAT16 ? 0x1p-11 : 0;
    assert_close(actual, exact, own + 64 * FLOAT_ROUNDOFF);
}

static amp_matrix matrix_of(amp_tensor *tensor)
{
    const int64_t *shape = amp_tensor_shape(tensor), *strides = amp_tensor_strides(tensor);
    return (amp_matrix){.data = (void *)amp_tensor_data(tensor),
                        .dtype = amp_tensor_dtype(tensor),
                        .rows = shape[0],
                        .cols = shape[1],
                        .row_stride = strides[0],
                        .col_stride = strides[1]};
}

static amp_heads heads_of(amp_tensor *tensor)
{
    amp_heads heads = {.data = (void *)amp_tensor_data(tensor), .dtype = amp_tensor_dtype(tensor)};
    for (int32_t d = 0; d < 4; d++) {
        heads.shape[d] = amp_tensor_shape(tensor)[d];
        heads.strides[d] = amp_tensor_strides(tensor)[d];
    }
    return heads;
}

static amp_tensor *blank(const amp_tensor *like, amp_dtype dtype)
{
    return amp_full(NAN, amp_tensor_shape(like), amp_tensor_ndim(like), dtype, "cpu");
}

static amp_tensor *wide(amp_tensor *tensor)
{
    return amp_cast(tensor, AMP_FLOAT64);
}

static void backward_from(amp_tensor *y, amp_tensor *grad)
{
    assert_ok(amp_backward(amp_sum(amp_mul(y, wide(grad)))));
}

/* A matrix whose rows have gaps between them. */
static amp_tensor *random_columns(int64_t rows, int64_t cols, amp_dtype dtype)
{
    return amp_narrow(amp_randn(AMP_DIMS(rows, cols + 3), dtype, "cpu"), 1, 1, cols);
}

/* ---- Norms ---- */

static void check_norm(amp_dtype dtype, bool centered)
{
    enum { ROWS = 9, COLS = 45 };
    amp_tensor *x = random_columns(ROWS, COLS, dtype), *x64 = trainable(wide(x));
    amp_tensor *weight = amp_randn(AMP_DIMS(COLS), AMP_FLOAT32, "cpu");
    amp_tensor *weight64 = trainable(wide(weight));
    amp_tensor *bias = amp_randn(AMP_DIMS(COLS), AMP_FLOAT32, "cpu");
    amp_tensor *grad = random_columns(ROWS, COLS, AMP_FLOAT32);
    amp_tensor *exact = centered ? amp_layer_norm(x64, AMP_DIMS(COLS), weight64, wide(bias), 0.25)
                                 : amp_rms_norm(x64, AMP_DIMS(COLS), weight64, 0.25);
    backward_from(exact, grad);

    amp_raw_norm_options options;
    amp_raw_norm_options_init(&options, sizeof options);
    options.weight = amp_tensor_data(weight);
    options.bias = centered ? amp_tensor_data(bias) : NULL;
    options.eps = 0.25;
    options.centered = centered;
    float statistics[2 * ROWS];
    amp_tensor *y = blank(x, AMP_FLOAT32), *grad_x = blank(x, dtype);
    amp_tensor *grad_weight = blank(weight, AMP_FLOAT32), *grad_bias = blank(bias, AMP_FLOAT32);
    assert_ok(amp_raw_norm(matrix_of(y), statistics, matrix_of(x), &options));
    assert_ok(amp_raw_norm_backward(matrix_of(grad_x), amp_tensor_mutable_data(grad_weight),
                                    amp_tensor_mutable_data(grad_bias), matrix_of(grad), statistics,
                                    matrix_of(x), &options));
    assert_rounded(y, exact);
    assert_rounded(grad_x, amp_get_grad(x64));
    assert_rounded(grad_weight, amp_get_grad(weight64));
    assert_rounded(grad_bias, amp_sum_dims(wide(grad), AMP_DIMS(0), false, AMP_DTYPE_DEFAULT));

    assert_ok(amp_raw_norm(matrix_of(y), NULL, matrix_of(x), NULL));
    assert_rounded(y, amp_layer_norm(x64, AMP_DIMS(COLS), amp_none(), amp_none(), 1e-5));
}

TEST(norms_and_their_gradients_are_rounded_once)
{
    for (int32_t i = 0; i < 2 * LENGTH(dtypes); i++)
        check_norm(dtypes[i / 2], i % 2);
}

TEST(a_norm_of_no_rows_has_gradients_of_zero)
{
    amp_matrix none = amp_matrix_dense(NULL, AMP_FLOAT32, 0, 2);
    amp_tensor *grad_weight = FLOATS(7, 7);
    assert_ok(amp_raw_norm(none, NULL, none, NULL));
    assert_ok(amp_raw_norm_backward(none, amp_tensor_mutable_data(grad_weight), NULL, none, NULL,
                                    none, NULL));
    assert_values(grad_weight, 0, 0);
}

/* ---- Activations ---- */

static amp_tensor *(*const activation_ops[])(amp_tensor *) = {
    [AMP_ACTIVATION_SILU] = amp_silu,
    [AMP_ACTIVATION_GELU] = amp_gelu,
    [AMP_ACTIVATION_GELU_TANH] = amp_gelu_tanh};

typedef struct gate_results {
    amp_tensor *y, *grad_x, *grad_up;
} gate_results;

static gate_results run_gate(amp_activation kind, amp_tensor *x, amp_tensor *up, amp_tensor *grad)
{
    amp_dtype dtype = amp_tensor_dtype(x);
    gate_results out = {blank(x, dtype), blank(x, dtype), blank(x, dtype)};
    const amp_matrix ups[] = {matrix_of(up ? up : x), matrix_of(out.grad_up)};
    assert_ok(amp_raw_activation(matrix_of(out.y), matrix_of(x), up ? &ups[0] : NULL, kind));
    assert_ok(amp_raw_activation_backward(matrix_of(out.grad_x), up ? &ups[1] : NULL,
                                          matrix_of(grad), matrix_of(x), up ? &ups[0] : NULL,
                                          kind));
    return out;
}

static void check_activation(amp_activation kind, amp_dtype dtype, bool is_gated)
{
    amp_tensor *x = random_columns(7, 37, dtype), *up = random_columns(7, 37, dtype);
    amp_tensor *x64 = trainable(wide(x)), *up64 = trainable(wide(up));
    amp_tensor *grad = random_columns(7, 37, dtype), *exact = activation_ops[kind](x64);
    exact = is_gated ? amp_mul(exact, up64) : exact;
    backward_from(exact, grad);
    gate_results got = run_gate(kind, x, is_gated ? up : NULL, grad);
    assert_rounded(got.y, exact);
    assert_rounded(got.grad_x, amp_get_grad(x64));
    if (is_gated)
        assert_rounded(got.grad_up, amp_get_grad(up64));
}

TEST(activations_and_their_gradients_are_rounded_once)
{
    for (int32_t kind = 0; kind < LENGTH(activation_ops); kind++)
        for (int32_t i = 0; i < 2 * LENGTH(dtypes); i++)
            check_activation((amp_activation)kind, dtypes[i / 2], i % 2);
}

static amp_tensor *last_row(amp_tensor *matrix)
{
    return amp_narrow(matrix, 0, amp_tensor_shape(matrix)[0] - 1, 1);
}

TEST(a_large_activation_has_the_bits_of_a_small_one)
{
    amp_tensor *x = amp_randn(AMP_DIMS(400, 1001), AMP_BFLOAT16, "cpu");
    amp_tensor *up = amp_mul(x, x), *grad = amp_add(x, amp_scalar(1));
    gate_results all = run_gate(AMP_ACTIVATION_SILU, x, up, grad);
    gate_results one = run_gate(AMP_ACTIVATION_SILU, last_row(x), last_row(up), last_row(grad));
    assert_close(last_row(all.y), one.y, 0);
    assert_close(last_row(all.grad_x), one.grad_x, 0);
    assert_close(last_row(all.grad_up), one.grad_up, 0);
}

TEST(only_the_far_negative_tail_is_zero)
{
    /* Near the subnormals. */
    const double tails[] = {[AMP_ACTIVATION_SILU] = -88,
                            [AMP_ACTIVATION_GELU] = -13.5,
                            [AMP_ACTIVATION_GELU_TANH] = -10};
    const double kept[] = {-5, -1e-30, 1e-30, 1e10};
    amp_tensor *one = amp_full(1, AMP_DIMS(1, 1), AMP_BFLOAT16, "cpu");
    for (int32_t kind = 0; kind < LENGTH(tails); kind++) {
        for (int32_t i = -1; i < LENGTH(kept); i++) {
            amp_tensor *x = amp_mul(one, amp_scalar(i < 0 ? tails[kind] : kept[i]));
            gate_results got = run_gate((amp_activation)kind, x, NULL, one);
            assert_true((amp_item(got.y) == 0) == (i < 0));
            assert_true((amp_item(got.grad_x) == 0) == (i < 0));
        }
    }
}

/* ---- Dropout ---- */

TEST(dropout_drops_where_the_seeds_stream_is_below_p)
{
    amp_tensor *x = random_columns(50, 99, AMP_BFLOAT16);
    amp_tensor *residual = random_columns(50, 99, AMP_FLOAT32), *y = blank(x, AMP_FLOAT32);
    amp_tensor *draws = blank(x, AMP_FLOAT32);
    assert_ok(amp_fill_uniform(draws, 0, 1, amp_generator_new(12)));
    amp_tensor *kept = wide(amp_ge(draws, amp_scalar(0.75)));
    amp_tensor *exact = amp_mul(amp_mul(wide(x), kept), amp_scalar(4));
    assert_ok(amp_raw_dropout(matrix_of(y), matrix_of(x), NULL, 0.75, 12));
    assert_close(y, exact, 0);
    const amp_matrix addend = matrix_of(residual);
    assert_ok(amp_raw_dropout(matrix_of(y), matrix_of(x), &addend, 0.75, 12));
    assert_close(y, amp_add(exact, wide(residual)), FLOAT_ROUNDOFF);
    assert_ok(amp_raw_dropout(matrix_of(y), matrix_of(x), &addend, 1, 12));
    assert_close(y, residual, 0);
}

/* ---- Rotary position embeddings ---- */

static void check_rope(amp_dtype dtype, amp_dtype factor_dtype, int64_t half, int64_t tokens)
{
    amp_tensor *x = amp_transpose(amp_randn(AMP_DIMS(2, tokens, 3, 2 * half), dtype, "cpu"), 1, 2);
    amp_tensor *x64 = trainable(wide(x));
    amp_tensor *grad = amp_randn(AMP_DIMS(2, 3, tokens, 2 * half), factor_dtype, "cpu");
    amp_tensor *cosines = amp_randn(AMP_DIMS(2, 1, tokens, 2 * half), factor_dtype, "cpu");
    amp_tensor *sines = amp_randn(AMP_DIMS(1, 1, tokens, 2 * half), factor_dtype, "cpu");
    amp_tensor *turned[] = {amp_neg(amp_narrow(x64, 3, half, half)), amp_narrow(x64, 3, 0, half)};
    amp_tensor *exact =
        amp_add(amp_mul(x64, wide(cosines)), amp_mul(amp_cat(turned, 2, 3), wide(sines)));
    backward_from(exact, grad);

    amp_tensor *y = amp_transpose(blank(amp_transpose(x, 1, 2), factor_dtype), 1, 2);
    amp_tensor *grad_x = blank(x, dtype);
    assert_ok(amp_raw_rope(heads_of(y), heads_of(x), heads_of(cosines), heads_of(sines)));
    assert_ok(amp_raw_rope_backward(heads_of(grad_x), heads_of(grad), heads_of(cosines),
                                    heads_of(sines)));
    assert_rounded(y, exact);
    assert_rounded(grad_x, amp_get_grad(x64));
}

TEST(rope_and_its_gradient_are_rounded_once)
{
    for (int32_t i = 0; i < LENGTH(dtypes); i++) {
        check_rope(dtypes[i], dtypes[i], 21, 5);
        check_rope(dtypes[i], AMP_FLOAT32, 1, 4);
    }
    check_rope(AMP_BFLOAT16, AMP_FLOAT32, 32, 101); /* more than one task */
}

/* ---- Bad input ---- */

TEST(what_does_not_fit_is_refused_with_nothing_written)
{
    float in[8] = {0}, out[8] = {5};
    double doubles[8] = {0};
    const amp_matrix x = amp_matrix_dense(in, AMP_FLOAT32, 2, 4);
    const amp_matrix y = amp_matrix_dense(out, AMP_FLOAT32, 2, 4);
    const amp_matrix tall = amp_matrix_dense(out, AMP_FLOAT32, 4, 2);
    const amp_matrix x64 = amp_matrix_dense(doubles, AMP_FLOAT64, 2, 4);
    assert_fails(amp_raw_norm(tall, NULL, x, NULL), AMP_ERR_SHAPE, "y has shape");
    assert_fails(amp_raw_norm(amp_matrix_transposed(tall), NULL, x, NULL), AMP_ERR_ARGUMENT,
                 "dense");
    assert_fails(amp_raw_norm(y, NULL, x64, NULL), AMP_ERR_DTYPE, "x is float64");
    assert_fails(amp_raw_norm(y, in, x, NULL), AMP_ERR_ARGUMENT, "statistics overlaps x");
    const amp_raw_norm_options negative = {.size = sizeof negative, .eps = -1};
    assert_fails(amp_raw_norm(y, NULL, x, &negative), AMP_ERR_ARGUMENT, "eps");
    assert_fails(amp_raw_norm_backward(y, NULL, NULL, x, NULL, x, NULL), AMP_ERR_ARGUMENT,
                 "statistics");
    assert_fails(amp_raw_activation(y, x, NULL, (amp_activation)3), AMP_ERR_ARGUMENT, "activation");
    assert_fails(amp_raw_activation(y, x, &y, AMP_ACTIVATION_SILU), AMP_ERR_ARGUMENT,
                 "overlaps up");
    assert_fails(amp_raw_activation_backward(y, NULL, x, x, &x, AMP_ACTIVATION_SILU),
                 AMP_ERR_ARGUMENT, "grad_up");
    assert_fails(amp_raw_dropout(y, x, NULL, NAN, 0), AMP_ERR_ARGUMENT, "from 0 to 1");

    const amp_heads q = amp_heads_dense(in, AMP_FLOAT32, 1, 2, 1, 4);
    const amp_heads rotated = amp_heads_dense(out, AMP_FLOAT32, 1, 2, 1, 4);
    const amp_heads odd = amp_heads_dense(in, AMP_FLOAT32, 1, 1, 1, 3);
    amp_heads spread = q;
    spread.strides[3] = 0;
    assert_fails(amp_raw_rope(rotated, q, odd, q), AMP_ERR_SHAPE, "cos has shape");
    assert_fails(amp_raw_rope(rotated, q, q, spread), AMP_ERR_ARGUMENT, "last stride of sin");
    assert_fails(amp_raw_rope(amp_heads_dense(out, AMP_FLOAT32, 1, 1, 1, 3), odd, odd, odd),
                 AMP_ERR_SHAPE, "even");
    assert_near(out[0], 5, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(norms_and_their_gradients_are_rounded_once),
        SCOPED(a_norm_of_no_rows_has_gradients_of_zero),
        SCOPED(activations_and_their_gradients_are_rounded_once),
        SCOPED(a_large_activation_has_the_bits_of_a_small_one),
        SCOPED(only_the_far_negative_tail_is_zero),
        SCOPED(dropout_drops_where_the_seeds_stream_is_below_p),
        SCOPED(rope_and_its_gradient_are_rounded_once),
        SCOPED(what_does_not_fit_is_refused_with_nothing_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
