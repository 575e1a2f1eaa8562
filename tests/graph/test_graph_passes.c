/* Each pass does what it is for, and changes no bit. */
#include "graph/graphs.h"

#include <math.h>
#include <string.h>

#define RANDOM(dtype, ...) trainable(amp_randn(AMP_DIMS(__VA_ARGS__), dtype, device))

static int32_t occurrences(const char *text, const char *word)
{
    int32_t count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

/* Of the forward, or of the backward. */
#define assert_steps(function, part, word, expected)                                               \
    do {                                                                                           \
        const char *text_ = graph_text(function), *backward_ = strstr(text_, "backward:");         \
        int32_t later_ = backward_ ? occurrences(backward_, word) : 0;                             \
        if (((part) == BACKWARD ? later_ : occurrences(text_, word) - later_) != (expected))       \
            fail_msg("expected %d of \"%s\" in\n%s", expected, word, text_);                       \
    } while (0)
enum { FORWARD, BACKWARD };

#define CHECKED(name, compute, ...)                                                                \
    subject name = {compute, NULL, 0, NULL};                                                       \
    assert_replays_exactly(&(name), TENSOR_LIST(__VA_ARGS__))

static amp_tensor *two_matmuls_and_dead_code(amp_tensor *const *x, void *data)
{
    (void)data;
    amp_exp(amp_matmul(x[0], x[1]));
    return amp_mul(amp_matmul(x[0], x[1]), amp_matmul(x[0], x[2]));
}

DEVICE_TEST(dead_steps_are_dropped)
{
    amp_autocast_begin(device, AMP_BFLOAT16);
    amp_tensor *inputs[] = {RANDOM(AMP_FLOAT32, 5, 7), RANDOM(AMP_FLOAT32, 7, 9),
                            RANDOM(AMP_FLOAT32, 7, 9)};
    subject optimized = {two_matmuls_and_dead_code, NULL, 0, NULL}, plain = optimized;
    assert_replays_exactly(&optimized, inputs, 3);
    assert_steps(&optimized, FORWARD, "= cast(", 3);
    assert_steps(&optimized, FORWARD, "= matmul(", 2);
    assert_steps(&optimized, FORWARD, "exp", 0);

    amp_graph_options options;
    amp_graph_options_init(&options, sizeof options);
    options.optimize = false;
    compile(&plain, &options);
    call(&plain, inputs, 3);
    assert_steps(&plain, FORWARD, "= matmul(", 3);
}

static amp_tensor *layer(amp_tensor *const *x, void *data)
{
    (void)data;
    return amp_cast(amp_relu(amp_add(amp_matmul(x[0], x[1]), x[2])), AMP_FLOAT32);
}

DEVICE_TEST(bias_activation_and_cast_run_as_the_epilogue)
{
    const amp_dtype dtypes[] = {AMP_BFLOAT16, AMP_FLOAT16};
    for (int32_t i = 0; i < LENGTH(dtypes); i++) {
        CHECKED(function, layer, RANDOM(dtypes[i], 3, 70, 33), RANDOM(dtypes[i], 33, 150),
                RANDOM(dtypes[i], 150));
        assert_steps(&function, FORWARD, "= add+relu+cast(", 1);
        assert_steps(&function, FORWARD, "in the product", 1);
    }
}

/* With no rounding in between, the small addend would survive and the product stay finite. */
static amp_tensor *lossy_chain(amp_tensor *const *x, void *data)
{
    (void)data;
    amp_tensor *lost = amp_sub(amp_add(x[0], amp_scalar(1e-4)), x[0]);
    return amp_add(lost, amp_div(amp_mul(x[0], amp_scalar(1e4)), amp_scalar(1e4)));
}

DEVICE_TEST(a_fused_chain_rounds_where_its_ops_did)
{
    CHECKED(function, lossy_chain, vector(device, AMP_FLOAT16, VALUES(1, 8)));
    assert_steps(&function, FORWARD, "] = ", 2);
    assert_values(CALL(&function, vector(device, AMP_FLOAT16, VALUES(1, 8))), 1, INFINITY);
}

static amp_tensor *long_chain(amp_tensor *const *x, void *data)
{
    (void)data;
    amp_tensor *y = x[0];
    for (int32_t i = 0; i < 40; i++)
        y = amp_where(amp_gt(y, x[1]), amp_tanh(y), amp_add(y, amp_scalar(0.01 * i)));
    return y;
}

DEVICE_TEST(a_chain_too_long_for_one_program_takes_several)
{
    CHECKED(function, long_chain, RANDOM(AMP_BFLOAT16, 9, 5), RANDOM(AMP_BFLOAT16, 5));
    assert_in_range(occurrences(graph_text(&function), "+"), 40, 1000);
}

static amp_tensor *block(amp_tensor *const *x, void *data)
{
    (void)data;
    amp_tensor *qkv[3], *normed = amp_layer_norm(x[0], AMP_DIMS(16), x[1], amp_none(), 1e-5);
    amp_split(amp_reshape(amp_linear(normed, x[2], amp_none()), AMP_DIMS(2, 5, 6, 8)),
              AMP_DIMS(2, 2, 2), 2, qkv);
    for (int32_t i = 0; i < 3; i++)
        qkv[i] = amp_transpose(qkv[i], 1, 2);
    return amp_scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], NULL);
}

DEVICE_TEST(ops_write_16_bits_themselves)
{
    amp_autocast_begin(device, AMP_BFLOAT16);
    CHECKED(function, block, RANDOM(AMP_FLOAT32, 2, 5, 16), RANDOM(AMP_FLOAT32, 16),
            RANDOM(AMP_FLOAT32, 48, 16));
    assert_steps(&function, FORWARD, "= layer_norm+cast(", 1);
    assert_steps(&function, BACKWARD, "bfloat16[10, 16] = matmul(", 1);
}

static amp_tensor *gated(amp_tensor *const *x, void *data)
{
    (void)data;
    return amp_add(amp_mul(amp_gelu_tanh(x[0]), amp_gelu_tanh(x[1])), amp_gelu(x[0]));
}

static amp_tensor *activation(amp_tensor *const *x, void *function)
{
    return (*(amp_tensor * (**)(amp_tensor *)) function)(x[0]);
}

/* Each finite value of the type, twice over. */
static amp_tensor *every_value(amp_dtype dtype)
{
    static uint16_t codes[1 << 17];
    uint16_t infinite = dtype == AMP_BFLOAT16 ? 0x7F80 : 0x7C00;
    for (int32_t i = 0; i < LENGTH(codes); i++)
        codes[i] = (i & infinite) == infinite ? 0 : (uint16_t)i;
    return amp_from_data(codes, AMP_DIMS(512, 256), dtype, "cpu");
}

TEST(functions_of_a_16_bit_value_are_looked_up)
{
    amp_tensor *(*functions[])(amp_tensor *) = {amp_gelu, amp_gelu_tanh, amp_silu, amp_tanh};
    for (int32_t i = 0; i < LENGTH(functions); i++) {
        amp_tensor *x = every_value(i % 2 ? AMP_BFLOAT16 : AMP_FLOAT16);
        subject function = {activation, &functions[i], 0, NULL};
        assert_replays_exactly(&function, TENSOR_LIST(trainable(x)));
        assert_steps(&function, FORWARD, "= table", 1);
        assert_steps(&function, BACKWARD, "= table", functions[i] != amp_tanh);
    }
    const char *device = "cpu";
    CHECKED(mixed, gated, amp_transpose(amp_detach(RANDOM(AMP_BFLOAT16, 257, 513)), 0, 1),
            RANDOM(AMP_FLOAT16, 1, 1));
    assert_non_null(strstr(graph_text(&mixed), "= table"));
}

static amp_tensor *before_and_after(amp_tensor *const *x, void *data)
{
    (void)data;
    amp_tensor *y = amp_mul(x[0], amp_scalar(3)), *kept = amp_clone(y);
    amp_tensor *before = amp_exp(amp_cast(y, AMP_BFLOAT16));
    amp_add_inplace(y, amp_scalar(1));
    return amp_add(amp_mul(before, amp_cast(y, AMP_BFLOAT16)), kept);
}

DEVICE_TEST(nothing_moves_across_a_write)
{
    CHECKED(function, before_and_after, RANDOM(AMP_FLOAT32, 11));
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(dead_steps_are_dropped),
        SCOPED_ON_EACH_DEVICE(bias_activation_and_cast_run_as_the_epilogue),
        SCOPED_ON_EACH_DEVICE(a_fused_chain_rounds_where_its_ops_did),
        SCOPED_ON_EACH_DEVICE(a_chain_too_long_for_one_program_takes_several),
        SCOPED_ON_EACH_DEVICE(ops_write_16_bits_themselves),
        SCOPED(functions_of_a_16_bit_value_are_looked_up),
        SCOPED_ON_EACH_DEVICE(nothing_moves_across_a_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
