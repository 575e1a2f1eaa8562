/* Packed examples and sliding windows in attention. */
#include "ops/values.h"
#include "support/devices.h"

#include <math.h>

enum { BATCH = 3, HEADS = 4, KV_HEADS = 2, TOKENS = 230, HEAD_DIM = 6 };
enum { Q, K, V, OUT, PARTS };

/* One with a fused kernel, and one without. */
static const char *const devices[] = {"cpu", "cuda"};

/* Where each row's examples start, at odd and even places. The last two rows are alike. */
static const int64_t starts[BATCH][5] = {{0, 1, 38, 39, 201}, {0, 7, 9, 64, 65}, {0, 7, 9, 64, 65}};

/* For the last `queries` tokens. */
static amp_tensor *first_keys(int64_t queries, int64_t window)
{
    amp_tensor *result = amp_zeros(AMP_DIMS(BATCH, queries), AMP_INT64, "cpu");
    int64_t *next = amp_tensor_mutable_data(result);
    for (int64_t row = 0; row < BATCH; row++) {
        for (int64_t token = TOKENS - queries; token < TOKENS; token++, next++) {
            *next = token - window + 1;
            for (int32_t i = 1; i < LENGTH(starts[0]); i++)
                if (starts[row][i] <= token && starts[row][i] > *next)
                    *next = starts[row][i];
        }
    }
    return result;
}

static amp_attention_options causal_options(amp_tensor *first_key)
{
    amp_attention_options options;
    amp_attention_options_init(&options, sizeof options);
    options.causal = options.enable_gqa = true;
    options.causal_variant = AMP_CAUSAL_LOWER_RIGHT;
    options.first_key = first_key;
    return options;
}

/* q, k, v and the result's gradient. */
static void draw(amp_tensor **parts, int64_t queries, amp_dtype dtype)
{
    for (int32_t i = 0; i < PARTS; i++) {
        bool by_key = i == K || i == V;
        parts[i] = amp_transpose(amp_randn(AMP_DIMS(BATCH, by_key ? TOKENS : queries,
                                                    by_key ? KV_HEADS : HEADS, HEAD_DIM),
                                           dtype, "cpu"),
                                 1, 2);
    }
}

/* Gives the three gradients and the result. */
static void run(amp_tensor **results, amp_tensor *const *parts, amp_attention_options options,
                const char *device)
{
    amp_tensor *own[PARTS];
    for (int32_t i = 0; i < PARTS; i++)
        own[i] = trainable(amp_detach(amp_to_device(parts[i], device)));
    if (!amp_is_none(options.first_key))
        options.first_key = amp_to_device(options.first_key, device);
    amp_manual_seed(3);
    bool is_low = amp_tensor_dtype(own[Q]) == AMP_BFLOAT16;
    if (is_low) /* for the fast matmul mode */
        amp_autocast_begin(device, AMP_BFLOAT16);
    results[OUT] = amp_scaled_dot_product_attention(own[Q], own[K], own[V], &options);
    if (is_low)
        amp_autocast_end();
    assert_ok(amp_backward(amp_sum(amp_mul(results[OUT], own[OUT]))));
    for (int32_t i = Q; i <= V; i++)
        results[i] = amp_get_grad(own[i]);
}

static void check_against_a_mask(int64_t queries, amp_attention_options options)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *parts[PARTS], *expected[PARTS], *actual[PARTS];
    draw(parts, queries, AMP_FLOAT32);
    amp_attention_options masked = options;
    masked.first_key = amp_none();
    masked.mask = amp_ge(counting(AMP_DIMS(TOKENS)),
                         amp_reshape(options.first_key, AMP_DIMS(-1, 1, queries, 1)));
    run(expected, parts, masked, "cpu");
    for (int32_t d = 0; d < LENGTH(devices); d++) {
        run(actual, parts, options, devices[d]);
        for (int32_t i = 0; i < PARTS; i++)
            assert_close(actual[i], expected[i], TOKENS * FLOAT_ROUNDOFF);
    }
    assert_ok(amp_scope_end(scope));
}

TEST(it_agrees_with_a_mask)
{
    static const int64_t windows[] = {1, 21, 120, TOKENS}, queries[] = {1, 3, 70, TOKENS};
    for (int32_t w = 0; w < LENGTH(windows); w++)
        for (int32_t q = 0; q < LENGTH(queries); q++)
            check_against_a_mask(queries[q], causal_options(first_keys(queries[q], windows[w])));
}

TEST(it_may_be_in_any_order_or_out_of_range_with_any_causal_mask)
{
    for (int32_t kind = 0; kind < 6; kind++) {
        amp_tensor *uniform = amp_rand(AMP_DIMS(kind < 3 ? 1 : BATCH, 150), AMP_FLOAT32, "cpu");
        amp_attention_options options = causal_options(amp_cast(
            amp_sub(amp_mul(uniform, amp_scalar(TOKENS + 40)), amp_scalar(20)), AMP_INT64));
        options.causal = kind % 3 != 0;
        options.causal_variant = kind % 3 == 1 ? AMP_CAUSAL_UPPER_LEFT : AMP_CAUSAL_LOWER_RIGHT;
        check_against_a_mask(150, options);
    }
}

TEST(dropout_is_alike_when_composed)
{
    amp_tensor *parts[PARTS], *fused[PARTS], *composed[PARTS];
    draw(parts, TOKENS, AMP_FLOAT32);
    amp_attention_options options = causal_options(first_keys(TOKENS, 50));
    options.dropout = 0.25;
    run(fused, parts, options, "cpu");
    run(composed, parts, options, "cuda");
    for (int32_t i = 0; i < PARTS; i++)
        assert_close(fused[i], composed[i], TOKENS * FLOAT_ROUNDOFF);
}

static void check_isolation(const char *device, amp_dtype dtype, int64_t window)
{
    const int64_t first = starts[0][3], end = starts[0][4];
    amp_tensor *parts[PARTS], *clean[PARTS], *spoiled[PARTS];
    draw(parts, TOKENS, dtype);
    amp_attention_options options = causal_options(first_keys(TOKENS, window));
    options.dropout = window < TOKENS ? 0.25 : 0;
    run(clean, parts, options, device);
    for (int32_t i = 0; i < PARTS; i++) {
        amp_fill(amp_narrow(amp_narrow(parts[i], 0, 0, 1), 2, 0, first), NAN);
        amp_fill(amp_narrow(amp_narrow(parts[i], 0, 0, 1), 2, end, TOKENS - end), NAN);
    }
    run(spoiled, parts, options, device);
    for (int32_t i = 0; i < PARTS; i++) {
        assert_true(isnan(values_of(spoiled[i])[0]));
        assert_close(amp_narrow(spoiled[i], 2, first, end - first),
                     amp_narrow(clean[i], 2, first, end - first), 0);
    }
}

TEST(not_even_nan_passes_between_packed_examples)
{
    for (int32_t d = 0; d < LENGTH(devices); d++) {
        check_isolation(devices[d], AMP_FLOAT32, TOKENS);
        check_isolation(devices[d], AMP_BFLOAT16, TOKENS);
        check_isolation(devices[d], AMP_BFLOAT16, 30);
    }
}

TEST(bad_input_is_refused)
{
    amp_tensor *x = amp_zeros(AMP_DIMS(2, 1, 5, 4), AMP_FLOAT32, "cpu");
    amp_attention_options options = causal_options(counting(AMP_DIMS(2, 5)));
    assert_fails_null(amp_scaled_dot_product_attention(x, x, x, &options), AMP_ERR_DTYPE, "int64");
    options.first_key = amp_zeros(AMP_DIMS(3, 5), AMP_INT64, "cpu");
    assert_fails_null(amp_scaled_dot_product_attention(x, x, x, &options), AMP_ERR_SHAPE,
                      "[batch or 1, queries], here [2, 5]");
    options.first_key = NULL;
    assert_fails_null(amp_scaled_dot_product_attention(x, x, x, &options), AMP_ERR_ARGUMENT,
                      "amp_none()");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(it_agrees_with_a_mask),
        SCOPED(it_may_be_in_any_order_or_out_of_range_with_any_causal_mask),
        SCOPED(dropout_is_alike_when_composed),
        SCOPED(not_even_nan_passes_between_packed_examples),
        SCOPED(bad_input_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
