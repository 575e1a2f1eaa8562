/* The policy table, and the policies that no built-in op has. */
#include "core/fixture.h"
#include "dispatch/dispatch.h"
#include "raw/policy.h"

#include <string.h>

#define NONE AMP_POLICY_NONE
#define LOWER AMP_POLICY_LOWER
#define FP32 AMP_POLICY_FP32
#define SET_FP32 AMP_POLICY_FP32_SET_DTYPE
#define PROMOTE AMP_POLICY_PROMOTE
#define BANNED AMP_POLICY_BANNED

static amp_policy lookup(const char *op, const char *device_name, amp_dtype low_dtype)
{
    amp_policy policy = NONE;
    assert_ok(amp_policy_lookup(op, device_name, low_dtype, &policy));
    return policy;
}

TEST(the_table_is_sorted)
{
    assert_true(policy_table_length > 200);
    for (int32_t i = 1; i < policy_table_length; i++)
        assert_true(strcmp(policy_table[i - 1].op, policy_table[i].op) < 0);
}

TEST(known_ops_have_their_policies)
{
    static const char *const devices[] = {"cpu", "cuda", "xpu", "mps"};
    static const struct {
        const char *op;
        amp_policy on[4], on_cpu_in_float16;
    } cases[] = {
        {"linear", {LOWER, LOWER, LOWER, LOWER}, LOWER},
        {"conv2d.padding", {LOWER, NONE, NONE, NONE}, LOWER},
        {"mv", {NONE, LOWER, LOWER, LOWER}, NONE},
        {"dot", {NONE, PROMOTE, PROMOTE, PROMOTE}, NONE},
        {"cat", {PROMOTE, NONE, NONE, NONE}, PROMOTE},
        {"exp", {NONE, FP32, FP32, FP32}, FP32},
        {"pow", {NONE, FP32, FP32, FP32}, FP32},
        {"layer_norm", {NONE, FP32, FP32, FP32}, FP32},
        {"softmax", {NONE, SET_FP32, SET_FP32, FP32}, SET_FP32},
        {"prod", {FP32, SET_FP32, SET_FP32, FP32}, FP32},
        {"cross_entropy", {FP32, FP32, FP32, FP32}, FP32},
        {"binary_cross_entropy", {FP32, BANNED, BANNED, NONE}, FP32},
        {"binary_cross_entropy_with_logits", {FP32, FP32, FP32, FP32}, FP32},
        {"relu", {NONE, NONE, NONE, NONE}, NONE},
        {"not_an_op", {NONE, NONE, NONE, NONE}, NONE},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        for (int32_t d = 0; d < LENGTH(devices); d++)
            assert_int_equal(lookup(cases[i].op, devices[d], AMP_DTYPE_DEFAULT), cases[i].on[d]);
        assert_int_equal(lookup(cases[i].op, "cpu", AMP_FLOAT16), cases[i].on_cpu_in_float16);
    }
}

TEST(a_type_takes_the_cuda_column_unless_it_names_another)
{
    assert_ok(amp_device_type_register("plain", AMP_BFLOAT16, NULL));
    assert_ok(amp_device_type_register("like_cpu", AMP_FLOAT16, "cpu"));
    for (int32_t i = 0; i < policy_table_length; i++) {
        const char *op = policy_table[i].op;
        amp_policy on_cuda = lookup(op, "cuda:1", AMP_BFLOAT16);
        assert_int_equal(lookup(op, "plain", AMP_DTYPE_DEFAULT), on_cuda);
        assert_int_equal(lookup(op, "opencl", AMP_DTYPE_DEFAULT), on_cuda);
        assert_int_equal(lookup(op, "like_cpu", AMP_DTYPE_DEFAULT), lookup(op, "cpu", AMP_FLOAT16));
    }
}

TEST(a_bad_lookup_is_refused)
{
    amp_policy policy = NONE;
    assert_fails(amp_policy_lookup(NULL, "cpu", AMP_FLOAT16, &policy), AMP_ERR_ARGUMENT, "NULL");
    assert_fails(amp_policy_lookup("mm", NULL, AMP_FLOAT16, &policy), AMP_ERR_ARGUMENT, "NULL");
    assert_fails(amp_policy_lookup("mm", "cpu", AMP_FLOAT16, NULL), AMP_ERR_ARGUMENT, "NULL");
    assert_fails(amp_policy_lookup("mm", "cpu", (amp_dtype)99, &policy), AMP_ERR_DTYPE, "99");
}

/* ---- A stand-in for listed ops: it adds two operands, which must have one type. ---- */

static amp_status infer_strictly(const op_call *call, op_output *output)
{
    output->layout.shape = *tensor_shape_of(call->inputs[0]);
    output->dtype = call->inputs[0]->dtype;
    return call->inputs[1]->dtype == output->dtype ? AMP_OK : FAIL(AMP_ERR_DTYPE, "types differ");
}

static value_id add_expression(program *p, const void *attributes)
{
    (void)attributes;
    return emit_add(p, 0, 1);
}

static amp_tensor *call_as(const char *name, const char *device_name, amp_dtype a, amp_dtype b)
{
    op_def op = {
        .name = name, .input_count = 2, .infer = infer_strictly, .expression = add_expression};
    return DISPATCH(&op, {vector(device_name, a, VALUES(256)), vector(device_name, b, VALUES(1))});
}

TEST(promote_takes_the_widest_type_in_any_order)
{
    static const amp_dtype cases[][3] = {
        {AMP_BFLOAT16, AMP_BFLOAT16, AMP_BFLOAT16}, {AMP_FLOAT16, AMP_FLOAT16, AMP_FLOAT16},
        {AMP_BFLOAT16, AMP_FLOAT32, AMP_FLOAT32},   {AMP_FLOAT16, AMP_FLOAT32, AMP_FLOAT32},
        {AMP_BFLOAT16, AMP_FLOAT16, AMP_FLOAT32},   {AMP_INT64, AMP_INT64, AMP_INT64},
    };
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    assert_ok(amp_autocast_begin("cuda", AMP_FLOAT16));
    for (int32_t i = 0; i < 2 * LENGTH(cases); i++) {
        const amp_dtype *row = cases[i / 2];
        assert_dtype(call_as("cat", "cpu", row[i % 2], row[1 - i % 2]), row[2]);
        assert_dtype(call_as("dot", "cuda", row[i % 2], row[1 - i % 2]), row[2]);
    }
    assert_fails_null(call_as("cat", "cpu", AMP_FLOAT64, AMP_FLOAT32), AMP_ERR_DTYPE, "differ");
    assert_fails_null(call_as("cat", "cuda", AMP_FLOAT16, AMP_FLOAT32), AMP_ERR_DTYPE, "differ");
}

TEST(a_banned_op_fails_whatever_its_types)
{
    const char *op = "binary_cross_entropy";
    assert_non_null(call_as(op, "cuda", AMP_FLOAT32, AMP_FLOAT32));
    assert_ok(amp_autocast_begin("cuda", AMP_DTYPE_DEFAULT));
    assert_ok(amp_autocast_begin("xpu", AMP_DTYPE_DEFAULT));
    assert_ok(amp_autocast_begin("cpu", AMP_DTYPE_DEFAULT));
    assert_fails_null(call_as(op, "cuda", AMP_FLOAT64, AMP_FLOAT64), AMP_ERR_STATE, "logits");
    assert_fails_null(call_as(op, "xpu", AMP_FLOAT32, AMP_FLOAT32), AMP_ERR_STATE, "logits");
    assert_values(call_as(op, "cpu", AMP_BFLOAT16, AMP_BFLOAT16), 257);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(the_table_is_sorted),
        SCOPED(known_ops_have_their_policies),
        SCOPED(a_type_takes_the_cuda_column_unless_it_names_another),
        SCOPED(a_bad_lookup_is_refused),
        SCOPED(promote_takes_the_widest_type_in_any_order),
        SCOPED(a_banned_op_fails_whatever_its_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
