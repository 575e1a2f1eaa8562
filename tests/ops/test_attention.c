#include "ops/values.h"
#include "support/devices.h"

#include <ampkit/backend.h>

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

/* One with a fused kernel, and one without. */
static const char *const devices[] = {"cpu", "cuda"};

typedef amp_tensor *attention_function(amp_tensor *q, amp_tensor *k, amp_tensor *v,
                                       const amp_attention_options *options);

static attention_function *const attend = amp_scaled_dot_product_attention;

static amp_attention_options options_with(amp_tensor *mask, bool causal)
{
    amp_attention_options options;
    amp_attention_options_init(&options, sizeof options);
    options.mask = mask;
    options.causal = causal;
    return options;
}

static amp_tensor *noise(const int64_t *shape, int32_t ndim)
{
    return amp_randn(shape, ndim, AMP_FLOAT32, "cpu");
}

static amp_tensor *by_the_formula(amp_tensor *q, amp_tensor *k, amp_tensor *v,
                                  const amp_attention_options *options)
{
    const int64_t *q_shape = amp_tensor_shape(q), *k_shape = amp_tensor_shape(k);
    amp_tensor *scores =
        amp_div(amp_matmul(q, amp_transpose(k, -1, -2)), amp_scalar(sqrt((double)q_shape[2])));
    if (!amp_is_none(options->mask))
        scores = amp_add(scores, options->mask);
    if (options->causal)
        scores = amp_where(amp_le(counting(&k_shape[1], 1), counting(AMP_DIMS(q_shape[1], 1))),
                           scores, amp_scalar(-INFINITY));
    return amp_matmul(amp_softmax(scores, -1, AMP_DTYPE_DEFAULT), v);
}

/* `given` are q, k, v and the result's gradient. Gives the result and the other gradients. */
static amp_tensor *both_passes(attention_function *function, amp_tensor *const *given,
                               amp_attention_options options, const char *device, amp_dtype dtype)
{
    amp_tensor *moved[4], *found[4];
    for (int i = 0; i < 4; i++)
        moved[i] = trainable(amp_to_device(amp_cast(amp_clone(given[i]), dtype), device));
    if (!amp_is_none(options.mask))
        options.mask = amp_to_device(options.mask, device);
    amp_tensor *out = function(moved[0], moved[1], moved[2], &options);
    assert_ok(amp_backward(amp_sum(amp_mul(out, moved[3]))));
    for (int i = 0; i < 4; i++)
        found[i] = amp_reshape(i < 3 ? amp_get_grad(moved[i]) : out, AMP_DIMS(-1));
    return amp_cat(found, 4, 0);
}

static void check_against_the_formula(const int64_t size[4], amp_tensor *mask, bool causal)
{
    enum { QUERIES, KEYS, HEAD_DIM, VALUE_DIM };
    amp_scope scope = amp_scope_begin();
    amp_tensor *given[] = {noise(AMP_DIMS(2, size[QUERIES], size[HEAD_DIM])),
                           noise(AMP_DIMS(2, size[KEYS], size[HEAD_DIM])),
                           noise(AMP_DIMS(2, size[KEYS], size[VALUE_DIM])),
                           noise(AMP_DIMS(2, size[QUERIES], size[VALUE_DIM]))};
    amp_attention_options options = options_with(mask, causal);
    amp_tensor *expected = both_passes(by_the_formula, given, options, "cpu", AMP_FLOAT64);
    for (int i = 0; i < LENGTH(devices); i++)
        assert_close(both_passes(attend, given, options, devices[i], AMP_FLOAT32), expected, 2e-5);
    assert_ok(amp_scope_end(scope));
}

/* Sizes on either side of the kernel's tiles, blocks and tasks. */
TEST(agrees_with_the_formula_across_blocks)
{
    static const int64_t sizes[][4] = {{1, 1, 1, 1},    {1, 200, 33, 7},   {64, 96, 16, 32},
                                       {65, 97, 7, 65}, {193, 193, 64, 3}, {530, 70, 4, 4},
                                       {515, 520, 2, 2}};
    amp_manual_seed(1);
    for (int i = 0; i < LENGTH(sizes); i++) {
        check_against_the_formula(sizes[i], amp_none(), false);
        check_against_the_formula(sizes[i], amp_none(), true);
        check_against_the_formula(sizes[i], noise(sizes[i], 2), i % 2 == 0);
    }
}

TEST(a_mask_may_hide_whole_blocks_of_keys)
{
    amp_tensor *is_late = amp_gt(counting(AMP_DIMS(250)), amp_scalar(200));
    amp_tensor *mask = amp_where(is_late, amp_scalar(0), amp_scalar(-INFINITY));
    check_against_the_formula((int64_t[]){20, 250, 8, 8}, mask, false);
}

TEST(a_query_that_sees_no_key_gets_zeros_and_a_finite_mask_gives_the_mean)
{
    amp_tensor *ones = amp_full(1, AMP_DIMS(2, 1), AMP_FLOAT32, "cpu");
    amp_tensor *given[] = {ones, ones, counting(AMP_DIMS(2, 1)), ones};
    amp_tensor *seen = amp_reshape(vector_of(AMP_BOOL, VALUES(0, 0, 0, 1)), AMP_DIMS(2, 2));
    amp_tensor *lowest = amp_full(-FLT_MAX, AMP_DIMS(1), AMP_FLOAT32, "cpu");
    for (int i = 0; i < LENGTH(devices); i++) {
        assert_values(
            both_passes(attend, given, options_with(seen, false), devices[i], AMP_FLOAT32), 0, 0, 0,
            0, 0, 1, 0, 1);
        assert_values(
            both_passes(attend, given, options_with(lowest, false), devices[i], AMP_FLOAT32), 0, 0,
            -0.5, 0.5, 1, 1, 0.5, 0.5);
    }
}

/* A scaler relies on the second half. */
TEST(float16_scores_do_not_overflow_and_values_that_are_not_finite_show)
{
    amp_tensor *large = amp_full(6e4, AMP_DIMS(2, 1), AMP_FLOAT32, "cpu");
    amp_tensor *small = counting(AMP_DIMS(2, 1)), *infinite = amp_div(large, amp_scalar(0));
    amp_attention_options options = options_with(amp_none(), true);
    for (int i = 0; i < LENGTH(devices); i++) {
        amp_tensor *given[] = {large, large, small, small};
        assert_values(both_passes(attend, given, options, devices[i], AMP_FLOAT16), 0, 0, -15000,
                      15000, 0.5, 0.5, 0, 0.5);
        for (int spoilt = 0; spoilt < 4; spoilt++) {
            amp_tensor *operands[] = {small, small, small, small};
            operands[spoilt] = infinite;
            assert_false(isfinite(
                values_of(both_passes(attend, operands, options, devices[i], AMP_FLOAT16))[1]));
        }
    }
}

/* The host's own kernel is checked against the random stream by the raw API's tests. */
TEST(dropout_groups_and_the_lower_right_mask_are_alike_when_composed)
{
    amp_tensor *given[] = {noise(AMP_DIMS(2, 4, 150, 8)), noise(AMP_DIMS(2, 2, 141, 8)),
                           noise(AMP_DIMS(2, 2, 141, 5)), noise(AMP_DIMS(2, 4, 150, 5))};
    amp_attention_options options = options_with(amp_none(), true);
    options.causal_variant = AMP_CAUSAL_LOWER_RIGHT;
    options.enable_gqa = true;
    options.dropout = 0.4;
    const uint64_t position = UINT32_MAX - 1000; /* the counter carries into its second word */
    assert_ok(amp_generator_set_state(amp_default_generator(), 5, position));
    amp_tensor *expected = both_passes(attend, given, options, "cpu", AMP_FLOAT64);
    for (int i = 0; i < LENGTH(devices); i++) {
        assert_ok(amp_generator_set_state(amp_default_generator(), 5, position));
        assert_close(both_passes(attend, given, options, devices[i], AMP_FLOAT32), expected, 2e-5);
    }
}

TEST(float16_scores_do_not_overflow_with_dropout)
{
    amp_attention_options options = options_with(amp_none(), false);
    options.dropout = 1e-9;
    for (int i = 0; i < LENGTH(devices); i++) {
        amp_tensor *large = amp_full(200, AMP_DIMS(2, 64), AMP_FLOAT16, devices[i]);
        assert_values(attend(large, large, amp_narrow(large, 1, 0, 1), &options), 200, 200);
    }
}

TEST(k_and_v_may_differ_in_their_heads)
{
    amp_tensor *q = amp_zeros(AMP_DIMS(12, 1, 1), AMP_FLOAT32, "cpu");
    amp_attention_options options = options_with(amp_none(), false);
    options.enable_gqa = true;
    assert_values(attend(q, counting(AMP_DIMS(2, 1, 1)), counting(AMP_DIMS(3, 1, 1)), &options), 0,
                  0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2);
}

static amp_backend host;
static int first_release_launches;

/* Passes on only what a back end built against the first backend.h can see. */
static amp_status first_release_attention(amp_backend_device device,
                                          const amp_attention_launch *launch)
{
    amp_attention_launch known = *launch;
    known.size = offsetof(amp_attention_launch, mode);
    memset((char *)&known + known.size, 0xFF, sizeof known - known.size);
    first_release_launches++;
    return (launch->grad_out.buffer.handle ? host.attention_backward : host.attention)(device,
                                                                                       &known);
}

TEST(a_back_end_is_given_only_the_launches_that_its_table_knows)
{
    assert_ok(amp_backend_get("cpu", &host, sizeof host));
    amp_backend older = host;
    older.size = offsetof(amp_backend, general_attention);
    older.attention = older.attention_backward = first_release_attention;
    assert_ok(amp_device_type_register("older", AMP_FLOAT16, NULL));
    assert_ok(amp_backend_attach("older", &older));
    for (int feature = 0; feature < 4; feature++) {
        amp_attention_options options = options_with(amp_none(), true);
        options.enable_gqa = feature == 1;
        options.causal_variant = feature == 2 ? AMP_CAUSAL_LOWER_RIGHT : AMP_CAUSAL_UPPER_LEFT;
        options.dropout = feature == 3 ? 0.5 : 0;
        amp_tensor *q = noise(AMP_DIMS(4, 6, 3));
        amp_tensor *k = noise(AMP_DIMS(options.enable_gqa ? 2 : 4, 9, 3)), *given[] = {q, k, k, q};
        amp_manual_seed(3);
        amp_tensor *expected = both_passes(attend, given, options, "cpu", AMP_FLOAT64);
        amp_manual_seed(3);
        assert_close(both_passes(attend, given, options, "older", AMP_FLOAT32), expected, 2e-5);
        assert_int_equal(first_release_launches, 2);
    }
}

static amp_backend accelerator;
static int matmuls, matmuls_in_16_bits;

static amp_status counted_matmul(amp_backend_device device, const amp_matmul_launch *launch)
{
    matmuls++;
    matmuls_in_16_bits += amp_dtype_size(launch->a.buffer.dtype) == 2 &&
                          launch->b.buffer.dtype == launch->a.buffer.dtype &&
                          launch->precision == AMP_FLOAT32;
    return accelerator.matmul(device, launch);
}

TEST(an_accelerator_multiplies_in_16_bits_and_sums_in_float32)
{
    assert_ok(amp_backend_get("cuda", &accelerator, sizeof accelerator));
    amp_backend counted = accelerator;
    counted.matmul = counted_matmul;
    assert_ok(amp_backend_attach("mps", &counted));
    amp_manual_seed(2);
    amp_attention_options options = options_with(amp_none(), true);
    for (int i = 0; i < 2; i++) {
        amp_dtype dtype = i ? AMP_BFLOAT16 : AMP_FLOAT16;
        amp_tensor *given[4];
        for (int j = 0; j < LENGTH(given); j++)
            given[j] = amp_cast(noise(AMP_DIMS(2, 300, 16)), dtype);
        assert_close(both_passes(attend, given, options, "mps", dtype),
                     both_passes(by_the_formula, given, options, "cpu", AMP_FLOAT64),
                     i ? 0x1p-7 : 0x1p-10);
    }
    assert_true(matmuls > 0);
    assert_int_equal(matmuls_in_16_bits, matmuls);
}

static amp_memory_stats memory_of(const char *device)
{
    amp_memory_stats stats;
    assert_ok(amp_memory_get_stats(device, &stats, sizeof stats));
    return stats;
}

TEST(views_of_a_fused_qkv_are_not_copied_and_heads_join_again_as_a_view)
{
    amp_tensor *qkv[3];
    assert_ok(amp_split(trainable(noise(AMP_DIMS(2, 32, 12, 64))), AMP_DIMS(4, 4, 4), 2, qkv));
    int64_t before = memory_of("cpu").bytes_in_use, result_bytes = sizeof(float) * 2 * 32 * 4 * 64;
    assert_ok(amp_memory_reset_peak("cpu"));
    amp_tensor *out = attend(amp_transpose(qkv[0], 1, 2), amp_transpose(qkv[1], 1, 2),
                             amp_transpose(qkv[2], 1, 2), NULL);
    assert_shape(amp_reshape(amp_transpose(out, 1, 2), AMP_DIMS(2, 32, -1)), 2, 32, 256);
    assert_in_range(memory_of("cpu").peak_bytes_in_use - before, result_bytes,
                    result_bytes * 9 / 8);
}

TEST(grouped_heads_share_k_and_v_and_their_gradients)
{
    amp_tensor *q = noise(AMP_DIMS(16, 1, 64)), *k = trainable(noise(AMP_DIMS(2, 512, 64)));
    amp_attention_options options = options_with(amp_none(), false);
    options.enable_gqa = true;
    int64_t k_bytes = sizeof(float) * 2 * 512 * 64;
    for (int i = 0; i < LENGTH(devices); i++) {
        amp_tensor *moved = amp_to_device(k, devices[i]);
        int64_t before = memory_of(devices[i]).bytes_in_use;
        assert_ok(amp_memory_reset_peak(devices[i]));
        assert_ok(
            amp_backward(amp_sum(attend(amp_to_device(q, devices[i]), moved, moved, &options))));
        /* Less than one copy for each of the 8 heads of a group. */
        assert_in_range(memory_of(devices[i]).peak_bytes_in_use - before, k_bytes, 7 * k_bytes);
    }
}

static double peak_bytes_at(int64_t length, const char *device, double dropout)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *x = trainable(amp_randn(AMP_DIMS(length, 4), AMP_FLOAT32, device));
    amp_attention_options options = options_with(amp_none(), true);
    options.dropout = dropout;
    int64_t before = memory_of(device).bytes_in_use;
    assert_ok(amp_memory_reset_peak(device));
    assert_ok(amp_backward(amp_sum(attend(x, x, x, &options))));
    assert_ok(amp_scope_end(scope));
    return (double)(memory_of(device).peak_bytes_in_use - before);
}

TEST(memory_is_linear_in_the_context)
{
    for (int i = 0; i < 2 * LENGTH(devices); i++) {
        double dropout = i % 2 ? 0.1 : 0;
        assert_true(peak_bytes_at(1024, devices[i / 2], dropout) <
                    4.5 * peak_bytes_at(256, devices[i / 2], dropout));
    }
}

TEST(autocast_lowers_it)
{
    amp_tensor *x = noise(AMP_DIMS(3, 4));
    amp_attention_options options = options_with(noise(AMP_DIMS(3, 3)), false);
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    assert_int_equal(amp_tensor_dtype(attend(x, amp_cast(x, AMP_FLOAT16), x, &options)),
                     AMP_BFLOAT16);
    amp_autocast_end();
}

TEST(bad_input_is_refused)
{
    amp_tensor *x = noise(AMP_DIMS(3, 4, 5)), *whole = amp_cast(x, AMP_INT64);
    amp_tensor *two_heads = amp_narrow(x, 0, 0, 2);
    assert_fails_null(attend(x, amp_narrow(x, 2, 0, 4), x, NULL), AMP_ERR_SHAPE, "[3, 4, 4]");
    assert_fails_null(attend(x, x, amp_narrow(x, 1, 0, 3), NULL), AMP_ERR_SHAPE, "[3, 3, 5]");
    assert_fails_null(attend(x, two_heads, x, NULL), AMP_ERR_SHAPE, "[2, 4, 5]");
    assert_fails_null(attend(noise(AMP_DIMS(5)), x, x, NULL), AMP_ERR_SHAPE, "[5]");
    assert_fails_null(attend(whole, whole, whole, NULL), AMP_ERR_DTYPE, "floating-point");
    assert_fails_null(attend(x, x, amp_cast(x, AMP_FLOAT16), NULL), AMP_ERR_DTYPE, "one type");
    assert_fails_null(attend(x, x, amp_to_device(x, "cuda"), NULL), AMP_ERR_DEVICE, "cuda");
    assert_fails_null(attend(x, NULL, x, NULL), AMP_ERR_ARGUMENT, "NULL");

    amp_attention_options options = options_with(x, false);
    assert_fails_null(attend(x, x, x, &options), AMP_ERR_SHAPE, "does not broadcast to [3, 4, 4]");
    options.mask = amp_narrow(whole, 2, 0, 4);
    assert_fails_null(attend(x, x, x, &options), AMP_ERR_DTYPE, "the mask must be bool");
    options.enable_gqa = true;
    assert_fails_null(attend(x, two_heads, two_heads, &options), AMP_ERR_SHAPE, "must divide");

    options = options_with(NULL, false);
    options.dropout = 0.5;
    assert_fails_null(attend(x, x, x, &options), AMP_ERR_ARGUMENT, "the mask");
    options.mask = amp_none();
    assert_fails_null(attend(x, two_heads, x, &options), AMP_ERR_SHAPE, "[2, 4, 5]");
    options.causal_variant = (amp_causal_variant)2;
    assert_fails_null(attend(x, x, x, &options), AMP_ERR_ARGUMENT, "not a causal variant");
    options.dropout = -1;
    assert_fails_null(attend(x, x, x, &options), AMP_ERR_ARGUMENT, "from 0 to 1");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(agrees_with_the_formula_across_blocks),
        SCOPED(a_mask_may_hide_whole_blocks_of_keys),
        SCOPED(a_query_that_sees_no_key_gets_zeros_and_a_finite_mask_gives_the_mean),
        SCOPED(float16_scores_do_not_overflow_and_values_that_are_not_finite_show),
        SCOPED(dropout_groups_and_the_lower_right_mask_are_alike_when_composed),
        SCOPED(float16_scores_do_not_overflow_with_dropout),
        SCOPED(k_and_v_may_differ_in_their_heads),
        SCOPED(a_back_end_is_given_only_the_launches_that_its_table_knows),
        SCOPED(an_accelerator_multiplies_in_16_bits_and_sums_in_float32),
        SCOPED(views_of_a_fused_qkv_are_not_copied_and_heads_join_again_as_a_view),
        SCOPED(grouped_heads_share_k_and_v_and_their_gradients),
        SCOPED(memory_is_linear_in_the_context),
        SCOPED(autocast_lowers_it),
        SCOPED(bad_input_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
