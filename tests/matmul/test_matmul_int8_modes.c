/* Which calls reach the int8 engine, and that the others run its modes as fast. */
#include "contract.h"
#include "support/devices.h"

#include <math.h>
#include <string.h>

enum { SIDE = 96, COUNT = SIDE * SIDE };

static const amp_matmul_mode modes[] = {AMP_MATMUL_FAST, AMP_MATMUL_INT8_BACKWARD, AMP_MATMUL_INT8};

/* Since the last call, the engine has multiplied so many rows by a square, if this CPU has it. */
static void assert_int8_ran_rows(uint64_t rows)
{
    static uint64_t before;
    uint64_t now = engine_stats("int8").multiply_adds, since = now - before;
    before = now;
    assert_int_equal(since, has_int8_kernel() ? rows * COUNT : 0);
}

static void assert_int8_ran(uint64_t matmuls)
{
    assert_int8_ran_rows(matmuls * SIDE);
}

static matrix gaussian(amp_dtype dtype, int64_t rows, int64_t cols)
{
    matrix self = matrix_new(dtype, 1, rows, cols, BY_ROWS);
    matrix_fill(&self, random_normal);
    return self;
}

static void check_raw(amp_matrix a, amp_matrix b, amp_raw_matmul_options options, bool is_int8)
{
    matrix out = product_of(a, b, &options);
    options.mode = AMP_MATMUL_FAST;
    matrix fast = product_of(a, b, &options);
    assert_int8_ran(is_int8);
    assert_int_equal(memcmp(out.storage, fast.storage, out.count * sizeof(float)) != 0,
                     is_int8 && has_int8_kernel());
    FREE_MATRICES(&out, &fast);
}

TEST(the_mode_and_the_role_choose_int8)
{
    matrix a = gaussian(AMP_BFLOAT16, SIDE, SIDE), b = gaussian(AMP_BFLOAT16, SIDE, SIDE);
    for (int role = 0; role < ROLE_COUNT; role++) {
        check_raw(a.view, b.view, options_for(AMP_MATMUL_INT8, role), true);
        check_raw(a.view, b.view, options_for(AMP_MATMUL_INT8_BACKWARD, role),
                  role != AMP_MATMUL_FORWARD);
    }
    FREE_MATRICES(&a, &b);
}

TEST(thin_shallow_and_float32_matmuls_run_as_fast)
{
    amp_raw_matmul_options options = options_for(AMP_MATMUL_INT8, AMP_MATMUL_FORWARD);
    const int64_t shapes[][3] = {{1, 200, 200}, {200, 16, 200}, {200, 200, 16}, {SIDE, SIDE, 0}};
    for (int i = 0; i < LENGTH(shapes); i++) {
        matrix a = gaussian(AMP_BFLOAT16, shapes[i][0], shapes[i][2]);
        matrix b = gaussian(AMP_BFLOAT16, shapes[i][2], shapes[i][1]);
        check_raw(a.view, b.view, options, false);
        FREE_MATRICES(&a, &b);
    }
    matrix wide = gaussian(AMP_FLOAT32, SIDE, SIDE);
    check_raw(wide.view, wide.view, options, false);
    matrix_free(&wide);
}

TEST(a_packed_matrix_runs_as_fast)
{
    matrix a = gaussian(AMP_BFLOAT16, SIDE, SIDE), b = gaussian(AMP_BFLOAT16, SIDE, SIDE);
    amp_raw_matmul_options options = options_for(AMP_MATMUL_FAST, AMP_MATMUL_FORWARD);
    matrix fast = product_of(a.view, b.view, &options), out = gaussian(AMP_FLOAT32, SIDE, SIDE);
    for (int turn = 0; turn < LENGTH(modes) * LENGTH(modes); turn++) {
        options.mode = modes[turn / LENGTH(modes)];
        amp_packed_matrix *packed = amp_raw_pack(b.view, &options);
        options.mode = modes[turn % LENGTH(modes)];
        assert_ok(amp_raw_matmul_packed(out.view, a.view, packed, &options));
        assert_memory_equal(out.storage, fast.storage, COUNT * sizeof(float));
        amp_release(packed);
    }
    FREE_MATRICES(&a, &b, &fast, &out);
}

TEST(attention_and_convolution_run_as_fast)
{
    matrix x = gaussian(AMP_BFLOAT16, SIDE, SIDE);
    static uint16_t out[LENGTH(modes)][2][COUNT];
    for (int i = 0; i < LENGTH(modes); i++) {
        amp_raw_attention_options attention;
        amp_raw_attention_options_init(&attention, sizeof attention);
        attention.mode = modes[i];
        amp_heads q = amp_heads_dense(x.storage, AMP_BFLOAT16, 1, 1, SIDE, SIDE);
        assert_ok(amp_raw_attention(amp_heads_dense(out[i][0], AMP_BFLOAT16, 1, 1, SIDE, SIDE),
                                    NULL, q, q, q, &attention));
        amp_raw_conv2d_options conv;
        amp_raw_conv2d_options_init(&conv, sizeof conv);
        conv.mode = modes[i];
        amp_images images = amp_images_nhwc(x.storage, AMP_BFLOAT16, SIDE, SIDE, 1, 1);
        assert_ok(amp_raw_conv2d(amp_images_nhwc(out[i][1], AMP_BFLOAT16, SIDE, SIDE, 1, 1), images,
                                 images, NULL, &conv));
        assert_memory_equal(out[i], out[0], sizeof out[0]);
    }
    assert_int8_ran(0);
    matrix_free(&x);
}

/* Three matmuls in a row, each off by less than 2%. */
static void assert_close(const float *actual, const float *expected)
{
    double error = 0, size = 0;
    for (int i = 0; i < COUNT; i++) {
        error += pow(actual[i] - expected[i], 2);
        size += pow(expected[i], 2);
    }
    assert_near(sqrt(error), 0, 0.02 * sqrt(3 * size));
}

static double small_normal(void)
{
    return random_normal() / sqrt(SIDE);
}

TEST(the_raw_loss_takes_both_modes)
{
    matrix x = gaussian(AMP_BFLOAT16, SIDE, SIDE), weight = gaussian(AMP_BFLOAT16, SIDE, SIDE);
    matrix_fill(&weight, small_normal);
    static float grads[LENGTH(modes)][2][COUNT];
    float losses[LENGTH(modes)], one = 1;
    int64_t labels[SIDE];
    uint64_t kept = 0; /* ignored rows are not multiplied */
    for (int i = 0; i < SIDE; i++) {
        labels[i] = i % 5 ? random_below(SIDE) : -100;
        kept += labels[i] >= 0;
    }
    for (int i = 0; i < LENGTH(modes); i++) {
        amp_raw_linear_cross_entropy_options options;
        amp_raw_linear_cross_entropy_options_init(&options, sizeof options);
        options.mode = modes[i];
        amp_linear_grads into = {.x = amp_matrix_dense(grads[i][0], AMP_FLOAT32, SIDE, SIDE),
                                 .weight = amp_matrix_dense(grads[i][1], AMP_FLOAT32, SIDE, SIDE)};
        assert_ok(amp_raw_linear_cross_entropy_backward(&losses[i], into, &one, x.view, weight.view,
                                                        labels, &options));
        assert_int8_ran_rows(i ? (i + 1) * kept : 0);
        assert_close(grads[i][0], grads[0][0]);
        assert_close(grads[i][1], grads[0][1]);
    }
    assert_near(losses[1], losses[0], 0);
    FREE_MATRICES(&x, &weight);
}

static amp_tensor *linear(amp_tensor *x, amp_tensor *weight)
{
    return amp_linear(x, weight, amp_none());
}

static amp_tensor *linear_loss(amp_tensor *x, amp_tensor *weight)
{
    return amp_linear_cross_entropy(x, weight, amp_none(),
                                    amp_zeros(AMP_DIMS(SIDE), AMP_INT64, "cpu"), NULL);
}

static amp_tensor *trainable(const char *device)
{
    amp_tensor *x = amp_randn(AMP_DIMS(SIDE, SIDE), AMP_FLOAT32, device);
    assert_ok(amp_set_requires_grad(x, true));
    return x;
}

static void open_region(const char *device, amp_matmul_mode mode)
{
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.matmul = mode;
    assert_ok(amp_autocast_begin_with(device, &options));
}

TEST(a_region_gives_its_mode_to_training_on_the_cpu_alone)
{
    amp_tensor *(*const ops[])(amp_tensor *, amp_tensor *) = {amp_matmul, linear, linear_loss};
    attach_test_devices();
    amp_scope scope = amp_scope_begin();
    for (int turn = 0; turn < LENGTH(modes) * LENGTH(ops); turn++) {
        int mode = turn % LENGTH(modes), op = turn / LENGTH(modes);
        open_region("cpu", modes[mode]);
        amp_tensor *y = ops[op](trainable("cpu"), trainable("cpu"));
        amp_set_grad_enabled(false);
        ops[op](trainable("cpu"), trainable("cpu"));
        amp_set_grad_enabled(true);
        assert_ok(amp_autocast_end());
        assert_ok(amp_backward(amp_sum(y)));
        assert_int8_ran(mode ? mode + 1 : 0);
    }
    open_region("cuda", AMP_MATMUL_INT8);
    amp_tensor *y = linear(trainable("cuda"), trainable("cuda"));
    assert_ok(amp_autocast_end());
    assert_ok(amp_backward(amp_sum(y)));
    assert_int8_ran(0);
    assert_ok(amp_scope_end(scope));
}

/* CMake sets AMPKIT_MATMUL=int8. */
TEST(the_environment_cannot_choose_int8)
{
    assert_int_equal(amp_get_autocast_matmul_mode(), AMP_MATMUL_FAST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mode_and_the_role_choose_int8),
        cmocka_unit_test(thin_shallow_and_float32_matmuls_run_as_fast),
        cmocka_unit_test(a_packed_matrix_runs_as_fast),
        cmocka_unit_test(attention_and_convolution_run_as_fast),
        cmocka_unit_test(the_raw_loss_takes_both_modes),
        cmocka_unit_test(a_region_gives_its_mode_to_training_on_the_cpu_alone),
        cmocka_unit_test(the_environment_cannot_choose_int8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
