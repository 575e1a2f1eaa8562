/* A launch's `precision`, which the raw API does not reach. */
#include "matrices.h"

#include <ampkit/backend.h>

static amp_matmul_operand operand_of(const matrix *m)
{
    return (amp_matmul_operand){.buffer = {.handle = m->storage,
                                           .offset = (char *)m->view.data - (char *)m->storage,
                                           .dtype = m->view.dtype},
                                .row_stride = m->view.row_stride,
                                .col_stride = m->view.col_stride};
}

static void launch(matrix *out, const matrix *a, const matrix *b, amp_dtype precision,
                   amp_matmul_mode mode)
{
    amp_matmul_stats stats = {.size = sizeof stats};
    amp_matmul_launch arguments = {.size = sizeof arguments,
                                   .batch = 1,
                                   .m = out->view.rows,
                                   .n = out->view.cols,
                                   .k = a->view.cols,
                                   .out = operand_of(out),
                                   .a = operand_of(a),
                                   .b = operand_of(b),
                                   .alpha = 1,
                                   .precision = precision,
                                   .mode = mode,
                                   .stats = &stats};
    amp_backend cpu;
    assert_ok(amp_backend_get("cpu", &cpu, sizeof cpu));
    assert_ok(cpu.matmul((amp_backend_device){.context = cpu.context}, &arguments));
    assert_guards_intact(out);
}

/* Sums of these are exact in fp32, and some overflow float16. */
static double large_integer(void)
{
    return (double)(random_below(161) - 80);
}

static void check_precision(int64_t rows, amp_dtype low, layout out_layout, amp_matmul_mode mode)
{
    const int64_t cols = 141, k_size = 530;
    matrix a = matrix_new(low, 1, rows, k_size, BY_COLS);
    matrix b = matrix_new(low, 1, k_size, cols, BY_ROWS);
    matrix wide = matrix_new_output(AMP_FLOAT32, 1, rows, cols, out_layout);
    matrix narrow = matrix_new_output(low, 1, rows, cols, out_layout);
    matrix_fill(&a, large_integer);
    matrix_fill(&b, large_integer);
    launch(&wide, &a, &b, low, mode);
    launch(&narrow, &a, &b, low, mode);
    assert_memory_equal(wide.mirror, narrow.mirror, wide.count * sizeof(double));

    FREE_MATRICES(&a, &b, &wide, &narrow);
}

TEST(precision_rounds_a_float32_result_as_a_narrow_one_would_be)
{
    for (layout kind = 0; kind < OUTPUT_LAYOUT_COUNT; kind++) {
        for (amp_dtype low = AMP_BFLOAT16; low <= AMP_FLOAT16; low++) {
            check_precision(2, low, kind, AMP_MATMUL_EXACT);
            check_precision(231, low, kind, AMP_MATMUL_EXACT);
            check_precision(231, low, kind, AMP_MATMUL_FAST);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(precision_rounds_a_float32_result_as_a_narrow_one_would_be),
    };
    random_seed(4);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
