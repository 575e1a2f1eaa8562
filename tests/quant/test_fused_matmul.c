/* A matmul's epilogue gives the bits of the separate ops, however the matmul is partitioned. */
#include "device/fused_matmul.h"
#include "ops/values.h"
#include "quant/devices.h"
#include "tensor/launch.h"

static amp_matmul_operand operand_of(const amp_tensor *stack)
{
    const int64_t *strides = stack->layout.strides;
    return (amp_matmul_operand){tensor_buffer(stack), strides[1], strides[2], strides[0]};
}

static amp_strided strided(const amp_tensor *stack)
{
    return (amp_strided){tensor_buffer(stack), stack->layout.strides};
}

static amp_tensor *normal(int64_t batch, int64_t rows, int64_t cols, const char *where)
{
    return amp_to_device(amp_randn(AMP_DIMS(batch, rows, cols), AMP_BFLOAT16, "cpu"), where);
}

typedef struct trial {
    int64_t batch, m, n, k;
    bool shares_b, by_columns, scaled;
} trial;

static amp_matmul_launch product_for(const trial *t, const char *where, amp_tensor *out)
{
    amp_tensor *a = normal(t->batch, t->m, t->k, where), *b = normal(t->batch, t->k, t->n, where);
    amp_matmul_launch launch = {.size = sizeof launch,
                                .batch = t->batch,
                                .m = t->m,
                                .n = t->n,
                                .k = t->k,
                                .out = operand_of(out),
                                .a = operand_of(t->scaled ? amp_cast(a, AMP_FLOAT8_E5M2) : a),
                                .b = operand_of(t->scaled ? amp_cast(b, AMP_FLOAT8_E4M3FN) : b),
                                .alpha = 1,
                                .precision = AMP_BFLOAT16,
                                .mode = AMP_MATMUL_FAST};
    launch.b.batch_stride *= !t->shares_b;
    if (t->scaled) {
        launch.a_scale =
            operand_of(amp_exp(amp_cast(normal(t->batch, t->m, 1, where), AMP_FLOAT32)));
        launch.b_scale =
            operand_of(amp_exp(amp_cast(normal(t->batch, 1, t->n, where), AMP_FLOAT32)));
        launch.a_scale.col_stride = launch.b_scale.row_stride = 0;
    }
    return launch;
}

/* out += residual, and activated = relu(out + residual) in float32, before that is rounded. */
static void check(const trial *t, const char *where)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *out = t->by_columns ? amp_transpose(normal(t->batch, t->n, t->m, where), 1, 2)
                                    : normal(t->batch, t->m, t->n, where);
    amp_tensor *residual = normal(t->batch, t->m, t->n, where);
    amp_tensor *activated = amp_cast(residual, AMP_FLOAT32);
    amp_matmul_launch launch = product_for(t, where, out);
    assert_ok(device_fused_matmul(tensor_device(out), &launch));
    amp_tensor *sum = amp_add(amp_cast(out, AMP_FLOAT32), residual);
    assert_ok(tensor_fill(out, 0));

    static const amp_instruction steps[] = {
        {AMP_OP_ADD, 0, 1, 1, 0}, {AMP_OP_CONSTANT, 0, 0, 0, 0}, {AMP_OP_MAX, 2, 3, 3, 0}};
    launch.epilogue =
        &(amp_pointwise_launch){.size = sizeof(amp_pointwise_launch),
                                .shape = out->layout.shape.dims,
                                .ndim = 3,
                                .compute = AMP_FLOAT32,
                                .inputs = (amp_strided[]){strided(out), strided(residual)},
                                .instructions = steps,
                                .outputs = (amp_strided[]){strided(out), strided(activated)},
                                .results = (int32_t[]){2, 4},
                                .input_count = 2,
                                .instruction_count = LENGTH(steps),
                                .output_count = 2};
    assert_ok(device_fused_matmul(tensor_device(out), &launch));
    assert_close(out, amp_cast(sum, AMP_BFLOAT16), 0);
    assert_close(activated, amp_relu(sum), 0);
    assert_ok(amp_scope_end(scope));
}

TEST(an_epilogue_runs_once_on_each_element)
{
    static const trial trials[] = {
        {1, 3, 5, 7, false, false, false},       {1, 4, 6, 0, false, false, false},
        {1, 2, 2100, 70, false, false, false},   {1, 1100, 70, 9, false, false, true},
        {1, 260, 270, 250, false, false, false}, {3, 40, 50, 20, false, false, true},
        {3, 40, 50, 20, true, false, false},     {3, 40, 50, 20, true, false, true},
        {2, 33, 47, 20, false, true, true}};
    amp_set_num_threads(3);
    for (const trial *t = trials; t < trials + LENGTH(trials); t++) {
        check(t, "cpu");
        check(t, t->scaled ? "declines" : "minimal");
    }
}

/* The driver transposes such a matmul, and the scales with it. */
TEST(scales_follow_a_result_that_is_laid_out_by_columns)
{
    static const trial t = {2, 33, 47, 20, true, true, true};
    amp_tensor *by_rows = normal(2, 33, 47, "cpu");
    amp_tensor *by_columns = amp_transpose(normal(2, 47, 33, "cpu"), 1, 2);
    amp_matmul_launch launch = product_for(&t, "cpu", by_rows);
    assert_ok(device_fused_matmul(device_host(), &launch));
    launch.out = operand_of(by_columns);
    assert_ok(device_fused_matmul(device_host(), &launch));
    assert_close(by_columns, by_rows, 0);
}

int main(void)
{
    attach_lesser_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(an_epilogue_runs_once_on_each_element),
        SCOPED(scales_follow_a_result_that_is_laid_out_by_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
