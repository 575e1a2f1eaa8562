/* Matmuls too large for any test machine, with a driver that has no memory. */
#include "gpu/host/primitives.h"
#include "support/check.h"

static char block;
static bool is_64_bit;
static gpu_gemm multiplied;

static void *allocate(void *context, size_t bytes)
{
    (void)context, (void)bytes;
    return &block;
}

static gpu_gemm_rules rules(void *context, amp_dtype a, amp_dtype b, amp_dtype out)
{
    (void)context;
    return (gpu_gemm_rules){a, b, out, .is_64_bit = is_64_bit, .multiple = 1};
}

static size_t workspace_bytes(void *context, const gpu_gemm *gemm)
{
    (void)context, (void)gemm;
    return 0;
}

static amp_status multiply(void *context, const gpu_gemm *gemm)
{
    (void)context;
    multiplied = *gemm;
    return AMP_OK;
}

static amp_matmul_operand by_rows(int64_t cols)
{
    return (amp_matmul_operand){{&block, 0, AMP_FLOAT16}, cols, 1, 0};
}

static amp_status offer(int64_t m, int64_t n, int64_t k)
{
    static const gpu_driver driver = {.allocate = allocate,
                                      .rules = rules,
                                      .workspace_bytes = workspace_bytes,
                                      .multiply = multiply};
    gpu_device device;
    gpu_device_init(&device, &driver, &(gpu_hardware){0});
    amp_matmul_launch launch = {
        sizeof launch, 1,          m,          n,          k,
        by_rows(n),    by_rows(k), by_rows(n), .alpha = 1, .precision = AMP_FLOAT16};
    return gpu_matmul_by_library(&device, &launch);
}

/* GPT-2's logits for 64 sequences, and their gradient on the way back. */
TEST(a_vast_matrix_goes_only_to_a_library_with_64_bit_offsets)
{
    is_64_bit = false;
    assert_int_equal(offer(65536, 50257, 768), AMP_ERR_UNSUPPORTED);
    assert_int_equal(offer(65536, 768, 50257), AMP_ERR_UNSUPPORTED);
    is_64_bit = true;
    assert_ok(offer(65536, 50257, 768));
    assert_int_equal(multiplied.out.leading, 50257);
    assert_ok(offer(65536, 768, 50257));
    assert_int_equal(multiplied.a.leading, 50257);
}

TEST(no_library_gets_a_side_past_32_bits)
{
    is_64_bit = true;
    assert_int_equal(offer(1LL << 31, 1, 1), AMP_ERR_UNSUPPORTED);
    assert_int_equal(offer(1, 1, 1LL << 31), AMP_ERR_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_vast_matrix_goes_only_to_a_library_with_64_bit_offsets),
        cmocka_unit_test(no_library_gets_a_side_past_32_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
