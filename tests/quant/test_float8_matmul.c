/* The dynamic cast and the scaled matmul. */
#include "ops/values.h"
#include "quant/devices.h"

#include <math.h>

static const amp_dtype formats[] = {AMP_FLOAT8_E4M3FN, AMP_FLOAT8_E5M2, AMP_FLOAT8_E4M3FNUZ,
                                    AMP_FLOAT8_E5M2FNUZ};
static const char *const devices[] = {"cpu", LESSER_DEVICES};

typedef struct quantized {
    amp_tensor *values, *scales;
} quantized;

static quantized quantize(amp_tensor *x, amp_dtype dtype, int64_t block_rows, int64_t block_cols,
                          bool power_of_two)
{
    amp_float8_quantize_options options = {sizeof options, block_rows, block_cols, dtype,
                                           power_of_two};
    quantized result;
    result.values = amp_float8_quantize(x, &options, &result.scales);
    return result;
}

static amp_tensor *wide(amp_tensor *x)
{
    return amp_cast(amp_to_device(x, "cpu"), AMP_FLOAT64);
}

static amp_tensor *restored(quantized x)
{
    return amp_div(wide(x.values), wide(x.scales));
}

static amp_tensor *normal(int64_t rows, int64_t cols)
{
    return amp_randn(AMP_DIMS(rows, cols), AMP_FLOAT32, "cpu");
}

/* Each row and each column has a size of its own. */
static amp_tensor *uneven(int64_t rows, int64_t cols)
{
    amp_tensor *x = normal(rows, cols);
    x = amp_mul(x, amp_exp(normal(rows, 1)));
    return amp_mul(x, amp_exp(normal(1, cols)));
}

TEST(scales_are_the_known_ones)
{
    for (int i = 0; i < LENGTH(devices); i++) {
        amp_tensor *x = amp_to_device(amp_reshape(FLOATS(1, -3, 0), AMP_DIMS(3, 1)), devices[i]);
        quantized plain = quantize(x, AMP_FLOAT8_E4M3FN, 1, 0, false);
        assert_values(plain.scales, 448, 0x1.2AAAAAp7, 0x1.97742p48);
        assert_values(plain.values, 448, -448, 0);
        quantized rounded = quantize(x, AMP_FLOAT8_E4M3FN, 1, 0, true);
        assert_values(rounded.scales, 256, 128, 0x1p48);
        assert_values(rounded.values, 256, -384, 0);
    }
}

static void check_devices_agree(amp_tensor *x, amp_dtype dtype, int choice)
{
    quantized expected = quantize(x, dtype, choice & 1, choice >> 1 & 1, choice >> 2);
    for (int i = 1; i < LENGTH(devices); i++) {
        amp_scope scope = amp_scope_begin();
        quantized actual =
            quantize(amp_to_device(x, devices[i]), dtype, choice & 1, choice >> 1 & 1, choice >> 2);
        assert_close(actual.scales, expected.scales, 0);
        assert_close(actual.values, expected.values, 0);
        assert_ok(amp_scope_end(scope));
    }
}

TEST(the_fused_and_the_composed_casts_agree)
{
    amp_tensor *inputs[] = {uneven(67, 1031), amp_transpose(uneven(5, 9), 0, 1),
                            amp_reshape(uneven(15, 7), AMP_DIMS(3, 5, 7)), FLOATS(1, -2, 1e-9)};
    static const amp_dtype types[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    for (int i = 0; i < LENGTH(inputs); i++)
        for (int choice = 0; choice < 8; choice++)
            check_devices_agree(amp_cast(inputs[i], types[(i + choice) % 3]),
                                formats[(i + choice / 2) % 4], choice);
}

/* Under a scale of 1 these meet every tie of each format. */
TEST(a_device_without_float8_rounds_as_the_cast_does)
{
    static uint16_t codes[65536];
    for (int i = 0; i < LENGTH(codes); i++)
        codes[i] = (uint16_t)i;
    amp_tensor *all = amp_from_data(codes, AMP_DIMS(LENGTH(codes)), AMP_BFLOAT16, "cpu");
    for (int f = 0; f < LENGTH(formats); f++) {
        amp_tensor *max = amp_cast(amp_float8_cast(FLOATS(1e9), formats[f], true), AMP_BFLOAT16);
        amp_tensor *x = amp_where(amp_le(amp_abs(all), max), all, max);
        quantized held = quantize(amp_to_device(x, "minimal"), formats[f], 0, 0, false);
        assert_int_equal(amp_tensor_dtype(held.values), AMP_BFLOAT16);
        assert_close(held.values, amp_cast(x, formats[f]), 0);
    }
    assert_fails_null(amp_to_device(amp_cast(all, formats[0]), "minimal"), AMP_ERR_DTYPE,
                      "cannot store float8_e4m3fn");
}

TEST(a_cast_with_a_choice_of_overflow_is_composed_in_any_layout)
{
    amp_tensor *x = amp_mul(uneven(40, 50), amp_scalar(1000));
    for (int i = 0; i < LENGTH(formats) * 2; i++) {
        amp_tensor *expected = amp_float8_cast(x, formats[i / 2], i % 2);
        amp_tensor *there = amp_transpose(amp_to_device(x, "stores"), 0, 1);
        assert_close(amp_transpose(amp_float8_cast(there, formats[i / 2], i % 2), 0, 1), expected,
                     0);
        assert_close(amp_float8_cast(amp_narrow(x, 1, 3, 9), formats[i / 2], i % 2),
                     amp_narrow(expected, 1, 3, 9), 0);
    }
}

TEST(inf_and_nan_spoil_their_own_block_alone)
{
    for (int i = 0; i < LENGTH(devices) * LENGTH(formats) * 2; i++) {
        amp_tensor *x = amp_reshape(FLOATS(1, i % 2 ? NAN : -INFINITY, 2, 4), AMP_DIMS(2, 2));
        x = amp_to_device(x, devices[i / 2 % LENGTH(devices)]);
        amp_dtype dtype = formats[i / 2 / LENGTH(devices)];
        assert_values(restored(quantize(x, dtype, 0, 0, false)), NAN, NAN, NAN, NAN);
        assert_values(restored(quantize(x, dtype, 1, 0, true)), NAN, NAN, 2, 4);
        assert_values(restored(quantize(x, dtype, 0, 1, true)), 1, NAN, 2, NAN);
    }
}

static amp_tensor *scaled_matmul(quantized a, quantized b, amp_dtype dtype)
{
    return amp_scaled_matmul(a.values, a.scales, b.values, b.scales, dtype);
}

/* In any order, a term is rounded once for each other term, and at most four times on its own. */
static void check_rounded_sums(amp_tensor *actual, amp_tensor *a, amp_tensor *b)
{
    double share = (double)(amp_tensor_shape(a)[1] + 3) * FLOAT_ROUNDOFF;
    const double *got = values_of(actual), *exact = values_of(amp_matmul(a, b));
    const double *sizes = values_of(amp_matmul(amp_abs(a), amp_abs(b)));
    for (int64_t i = 0; i < amp_tensor_numel(actual); i++)
        assert_near(got[i], exact[i], share / (1 - share) * sizes[i]);
}

/* What the fast mode may add: 1e-3 of each row's natural size. */
static void check_fast_rows(amp_tensor *actual, amp_tensor *a, amp_tensor *b)
{
    amp_tensor *error = amp_sub(wide(actual), amp_matmul(a, b));
    amp_tensor *squares = amp_sum_dims(amp_mul(error, error), AMP_DIMS(1), false, AMP_FLOAT64);
    amp_tensor *natural =
        amp_sum_dims(amp_matmul(amp_mul(a, a), amp_mul(b, b)), AMP_DIMS(1), false, AMP_FLOAT64);
    const double *shares = values_of(amp_div(squares, natural));
    for (int64_t i = 0; i < amp_tensor_numel(squares); i++)
        assert_near(sqrt(shares[i]), 0, 1e-3);
}

static void check_product(const int64_t sizes[3], const char *device, int choice,
                          void (*check)(amp_tensor *actual, amp_tensor *a, amp_tensor *b))
{
    amp_scope scope = amp_scope_begin();
    int64_t m = sizes[0], k = sizes[1], n = sizes[2];
    amp_tensor *left = choice & 1 ? amp_transpose(uneven(k, m), 0, 1) : uneven(m, k);
    amp_tensor *right = choice & 2 ? amp_transpose(uneven(n, k), 0, 1) : uneven(k, n);
    quantized a = quantize(amp_to_device(left, device), formats[choice], choice != 0, 0, false);
    quantized b = quantize(amp_to_device(right, device), formats[3 - choice], 0, choice < 2, false);
    amp_tensor *result = scaled_matmul(a, b, AMP_DTYPE_DEFAULT);
    assert_close(scaled_matmul(a, b, AMP_BFLOAT16), amp_cast(result, AMP_BFLOAT16), 0);
    check(result, restored(a), restored(b));
    assert_ok(amp_scope_end(scope));
}

TEST(the_matmul_is_that_of_the_dequantized_operands)
{
    static const int64_t sizes[][3] = {
        {3, 5, 7}, {1, 1, 1}, {2, 700, 45}, {45, 520, 3}, {70, 33, 90}};
    for (int i = 0; i < LENGTH(sizes) * LENGTH(devices) * 4; i++)
        check_product(sizes[i % LENGTH(sizes)], devices[i / LENGTH(sizes) % LENGTH(devices)],
                      i / LENGTH(sizes) / LENGTH(devices), check_rounded_sums);
}

static amp_matmul_stats counts(void)
{
    amp_matmul_stats stats;
    assert_ok(amp_matmul_get_stats(&stats, sizeof stats));
    return stats;
}

TEST(under_autocast_it_runs_on_the_kernel_that_16_bits_do)
{
    static const int64_t sizes[3] = {260, 130, 270};
    amp_set_num_threads(2);
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.matmul = AMP_MATMUL_FAST;
    options.dtype = AMP_FLOAT16; /* which no library takes */
    amp_autocast_begin_with("cpu", &options);
    uint64_t before = counts().fast;
    amp_matmul(normal(sizes[0], sizes[1]), normal(sizes[1], sizes[2]));
    uint64_t in_16_bits = counts().fast - before;
    for (int choice = 0; choice < 4; choice++)
        check_product(sizes, "cpu", choice, check_fast_rows);
    assert_in_range(counts().fast - before, 8 * in_16_bits, 9 * in_16_bits);
    amp_autocast_end();
    amp_set_num_threads(0);
}

TEST(a_huge_and_a_tiny_operand_do_not_overflow)
{
    for (int i = 0; i < LENGTH(devices); i++) {
        amp_tensor *huge = amp_full(0x1p127, AMP_DIMS(1, 4), AMP_FLOAT32, devices[i]);
        amp_tensor *tiny = amp_full(0x1p-30, AMP_DIMS(4, 1), AMP_FLOAT32, devices[i]);
        assert_values(scaled_matmul(quantize(huge, formats[1], 0, 0, true),
                                    quantize(tiny, formats[1], 0, 0, true), AMP_FLOAT32),
                      0x1p99);
    }
}

TEST(raw_buffers_multiply_too)
{
    uint8_t a[2], b[2];
    float result = 0;
    assert_ok(amp_raw_cast(a, AMP_FLOAT8_E4M3FN, (float[]){3, -0.5F}, AMP_FLOAT32, 2));
    assert_ok(amp_raw_cast(b, AMP_FLOAT8_E5M2, (float[]){1024, 7}, AMP_FLOAT32, 2));
    amp_matrix row = amp_matrix_dense(a, AMP_FLOAT8_E4M3FN, 1, 2);
    amp_matrix column = amp_matrix_dense(b, AMP_FLOAT8_E5M2, 2, 1);
    assert_ok(amp_raw_matmul(amp_matrix_dense(&result, AMP_FLOAT32, 1, 1), row, column, NULL));
    assert_near(result, 3068.5, 0);
    assert_fails(
        amp_raw_matmul(amp_matrix_dense(&result, AMP_FLOAT8_E5M2, 1, 1), row, column, NULL),
        AMP_ERR_DTYPE, "out is float8_e5m2");
}

TEST(bad_operands_are_refused)
{
    amp_tensor *x = normal(3, 3), *scales = x;
    assert_fails_null(quantize(x, AMP_FLOAT16, 0, 0, false).values, AMP_ERR_DTYPE, "float8 type");
    assert_fails_null(quantize(x, formats[0], 1, 32, false).scales, AMP_ERR_UNSUPPORTED, "1 by 32");
    assert_fails_null(amp_float8_quantize(INTEGERS(1), NULL, &scales), AMP_ERR_DTYPE, "int64");
    assert_null(scales);
    assert_fails_null(amp_float8_quantize(x, NULL, NULL), AMP_ERR_ARGUMENT, "scales");

    quantized rows = quantize(x, formats[0], 1, 0, false),
              cols = quantize(x, formats[0], 0, 1, false);
    assert_fails_null(scaled_matmul(cols, cols, 0), AMP_ERR_SHAPE, "scales of a have shape [1, 3]");
    assert_fails_null(scaled_matmul(rows, rows, 0), AMP_ERR_SHAPE, "scales of b have shape [3, 1]");
    assert_fails_null(scaled_matmul(rows, cols, AMP_INT64), AMP_ERR_DTYPE, "cannot be int64");
    assert_fails_null(scaled_matmul(rows, (quantized){x, cols.scales}, 0), AMP_ERR_DTYPE,
                      "quantise both");
    assert_fails_null(scaled_matmul(rows, (quantized){cols.values, amp_none()}, 0),
                      AMP_ERR_ARGUMENT, "b_scales");
    assert_fails_null(scaled_matmul(rows, quantize(normal(2, 3), formats[0], 0, 0, false), 0),
                      AMP_ERR_SHAPE, "[3, 3] and [2, 3]");
}

int main(void)
{
    attach_lesser_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(scales_are_the_known_ones),
        SCOPED(the_fused_and_the_composed_casts_agree),
        SCOPED(a_device_without_float8_rounds_as_the_cast_does),
        SCOPED(a_cast_with_a_choice_of_overflow_is_composed_in_any_layout),
        SCOPED(inf_and_nan_spoil_their_own_block_alone),
        SCOPED(the_matmul_is_that_of_the_dequantized_operands),
        SCOPED(under_autocast_it_runs_on_the_kernel_that_16_bits_do),
        SCOPED(a_huge_and_a_tiny_operand_do_not_overflow),
        SCOPED(raw_buffers_multiply_too),
        SCOPED(bad_operands_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
