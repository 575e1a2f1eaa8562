/* The table of dtypes, narrow integers and the microscaling types. */
#include "formats/dtype.h"
#include "ops/values.h"

#include <ampkit/backend.h>

#include <math.h>

#define OF(dtype, ...) vector_of(dtype, VALUES(__VA_ARGS__))

TEST(each_row_holds_its_own_limits)
{
    for (int32_t code = AMP_FLOAT32; code < dtype_count; code++) {
        amp_dtype dtype = (amp_dtype)code;
        amp_dtype_limits limits;
        assert_ok(amp_dtype_get_limits(dtype, &limits));
        double ends[] = {limits.lowest, limits.max, limits.min_normal, 1 + limits.eps};
        double stored[4], back[4];
        assert_ok(amp_raw_cast(stored, dtype, ends, AMP_FLOAT64, 4));
        assert_ok(amp_raw_cast(back, AMP_FLOAT64, stored, dtype, 4));
        assert_memory_equal(back, ends, sizeof ends);
        if (dtype_is_float8(dtype)) {
            float8_format format = float8_format_of(dtype);
            assert_true(format.max == limits.max);
            assert_true(float8_min_normal(format) == limits.min_normal);
            assert_int_equal(format.mantissa_bits, dtype_table[dtype].fraction_bits);
        }
    }
    assert_fails(amp_dtype_get_limits((amp_dtype)dtype_count, &(amp_dtype_limits){0}),
                 AMP_ERR_DTYPE, "not an element type");
}

TEST(narrow_integers_wrap_and_promote)
{
    amp_tensor *bytes = OF(AMP_UINT8, 1, 200);
    assert_values(amp_sub(bytes, amp_scalar_int(2)), 255, 198);
    assert_values(amp_add(bytes, OF(AMP_INT8, -2, 100)), -1, 300);
    assert_values(amp_sum(amp_mul(bytes, amp_scalar_int(100))), 132);
    assert_values(amp_cast(amp_scalar_int((1LL << 60) + 257), AMP_INT8), 1);
    assert_int_equal(dtype_promote(AMP_UINT32, AMP_INT8), AMP_INT64);
    assert_fails(amp_fill(bytes, 256), AMP_ERR_DTYPE, "range of uint8");
    assert_fails_null(amp_index(FLOATS(1, 2), &bytes, 1), AMP_ERR_INDEX, "ambiguous");
}

TEST(float4_packs_the_last_dimension)
{
    amp_tensor *packed =
        amp_cast(FLOATS(0.25, 0.75, -2.5, 5.1, INFINITY, NAN), AMP_FLOAT4_E2M1FN_X2);
    assert_shape(packed, 3);
    assert_memory_equal(amp_tensor_data(packed), "\x20\x7C\x07", 3);
    assert_values(amp_cast(packed, AMP_FLOAT32), 0, 1, -2, 6, 6, 0);
    assert_ok(amp_fill(packed, -1.5));
    assert_memory_equal(amp_tensor_data(packed), "\xBB\xBB\xBB", 3);

    float values[3] = {0};
    assert_fails_null(amp_cast(FLOATS(1, 2, 3), AMP_FLOAT4_E2M1FN_X2), AMP_ERR_SHAPE, "by 2");
    assert_fails(amp_raw_cast(values, AMP_FLOAT32, "ab", AMP_FLOAT4_E2M1FN_X2, 3), AMP_ERR_SHAPE,
                 "whole bytes");
    assert_fails(amp_tensor_read(packed, values, AMP_FLOAT32, 3), AMP_ERR_DTYPE, "cast it");
    assert_fails(amp_copy(packed, FLOATS(1, 2, 3)), AMP_ERR_DTYPE, "packed");
    assert_fails_null(amp_eq(packed, packed), AMP_ERR_DTYPE, "float4_e2m1fn_x2 is only for");
}

TEST(matmuls_refuse_the_microscaling_types)
{
    amp_tensor *scales = amp_reshape(OF(AMP_FLOAT8_E8M0FNU, 1), AMP_DIMS(1, 1));
    assert_fails_null(amp_matmul(scales, scales), AMP_ERR_DTYPE, "float8_e8m0fnu is only for");
    float out = 0;
    amp_matrix a = amp_matrix_dense(amp_tensor_data(scales), AMP_FLOAT8_E8M0FNU, 1, 1);
    amp_matrix result = amp_matrix_dense(&out, AMP_FLOAT32, 1, 1);
    assert_fails(amp_raw_matmul(result, a, a, NULL), AMP_ERR_DTYPE, "float8_e8m0fnu");
}

/* ---- A back end that has neither flag ---- */

static amp_backend cpu;

static amp_status refuse_new(amp_dtype dtype)
{
    return dtype > AMP_BOOL ? amp_error_set(AMP_ERR_STATE, "a kernel got a new type") : AMP_OK;
}

static amp_status old_copy(amp_backend_device device, const amp_copy_launch *launch)
{
    return refuse_new(launch->dst.buffer.dtype) || refuse_new(launch->src.buffer.dtype)
               ? AMP_ERR_STATE
               : cpu.copy(device, launch);
}

static amp_status old_reduce(amp_backend_device device, const amp_reduce_launch *launch)
{
    return refuse_new(launch->src.dtype) ? AMP_ERR_STATE : cpu.reduce(device, launch);
}

static amp_status old_gather(amp_backend_device device, const amp_rows_launch *launch)
{
    return refuse_new(launch->table.dtype) || refuse_new(launch->indices.dtype)
               ? AMP_ERR_STATE
               : cpu.gather(device, launch);
}

TEST(the_cpu_works_on_what_a_back_end_can_only_store)
{
    assert_ok(amp_backend_get("cpu", &cpu, sizeof cpu));
    amp_backend old = cpu;
    old.flags = 0;
    old.copy = old_copy;
    old.reduce = old_reduce;
    old.gather = old_gather;
    assert_ok(amp_backend_attach("xpu", &old));

    amp_tensor *x =
        amp_reshape(amp_to_device(OF(AMP_INT16, 0, 1, 2, 3, 4, 5), "xpu"), AMP_DIMS(3, 2));
    amp_tensor *column = amp_narrow(x, 1, 1, 1);
    assert_ok(amp_mul_inplace(column, amp_scalar_int(-1)));
    assert_values(amp_transpose(x, 0, 1), 0, 2, 4, -1, -3, -5);
    assert_values(amp_cast(column, AMP_FLOAT32), -1, -3, -5);
    assert_values(amp_max(x), 4);
    assert_values(amp_embedding(amp_to_device(OF(AMP_UINT8, 2), "xpu"), x), 4, -5);
    assert_values(amp_cast(amp_cast(x, AMP_FLOAT4_E2M1FN_X2), AMP_INT64), 0, -1, 2, -3, 4, -4);
    assert_values(amp_cast(column, AMP_FLOAT8_E8M0FNU), 1, 4, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_holds_its_own_limits),
        SCOPED(narrow_integers_wrap_and_promote),
        SCOPED(float4_packs_the_last_dimension),
        SCOPED(matmuls_refuse_the_microscaling_types),
        SCOPED(the_cpu_works_on_what_a_back_end_can_only_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
