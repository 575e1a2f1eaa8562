/* What only a launch, or the driver's own parts, can show. */
#include "cpu/matmul/matmul.h"
#include "cpu/matmul/partition.h"

#include "matrices.h"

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
                                   .alpha = 3000, /* so that some results overflow float16 */
                                   .precision = precision,
                                   .mode = mode,
                                   .stats = &stats};
    assert_ok(cpu_matmul((amp_backend_device){0}, &arguments));
    assert_guards_intact(out);
}

static void check_precision(int64_t rows, amp_dtype low, layout out_layout, amp_matmul_mode mode)
{
    const int64_t cols = 141, depth = 530;
    matrix a = matrix_new(low, 1, rows, depth, BY_COLS);
    matrix b = matrix_new(low, 1, depth, cols, BY_ROWS);
    matrix wide = matrix_new_output(AMP_FLOAT32, 1, rows, cols, out_layout);
    matrix narrow = matrix_new_output(low, 1, rows, cols, out_layout);
    matrix_fill(&a, random_normal);
    matrix_fill(&b, random_normal);
    launch(&wide, &a, &b, low, mode);
    launch(&narrow, &a, &b, low, mode);
    assert_memory_equal(wide.mirror, narrow.mirror, wide.count * sizeof(double));

    matrix *all[] = {&a, &b, &wide, &narrow};
    for (int i = 0; i < LENGTH(all); i++)
        matrix_free(all[i]);
}

TEST(precision_rounds_a_float32_result_as_a_narrow_one_would_be)
{
    for (layout kind = 0; kind < OUTPUT_LAYOUT_COUNT; kind++) {
        for (amp_dtype low = AMP_BFLOAT16; low <= AMP_FLOAT16; low++) {
            check_precision(2, low, kind, AMP_MATMUL_EXACT);
            check_precision(131, low, kind, AMP_MATMUL_EXACT);
            check_precision(131, low, kind, AMP_MATMUL_FAST);
        }
    }
}

static matmul_partition partition(int64_t batch, int64_t m, int64_t n, int64_t k, int32_t threads)
{
    matmul_product product = {.out = {.rows = m, .cols = n}, .a = {.rows = m, .cols = k}};
    return matmul_partition_for(&product, batch, matmul_current_kernels(), threads);
}

static int64_t task_count(matmul_partition cut)
{
    return ceil_div(cut.patches, cut.patches_per_task);
}

TEST(large_products_feed_many_threads_from_both_dimensions)
{
    matmul_partition cut = partition(1, 2048, 2048, 2048, 64);
    assert_true(task_count(cut) >= 60);
    assert_true(cut.down > 2 && cut.across > 2);
    assert_true(task_count(partition(1, 1, 50000, 4096, 64)) >= 60);
    assert_true(task_count(partition(1, 50000, 1, 4096, 64)) >= 60);
}

TEST(small_products_share_tasks)
{
    assert_int_equal(task_count(partition(1, 32, 32, 32, 64)), 1);
    assert_in_range(task_count(partition(100000, 8, 8, 8, 64)), 64, 10000);
}

TEST(scratch_stays_bounded_for_huge_products)
{
    const int64_t sides[] = {1, 500, 1000, 5000, 1000000}, megabyte = 1 << 20;
    for (int32_t threads = 1; threads <= 64; threads *= 2) {
        for (int pair = 0; pair < LENGTH(sides) * LENGTH(sides); pair++) {
            int64_t m = sides[pair / LENGTH(sides)], n = sides[pair % LENGTH(sides)];
            matmul_partition cut = partition(1, m, n, 1000000, threads);
            int64_t bytes =
                matmul_current_kernels()->scratch_bytes(METHOD_FAST, cut.rows, cut.cols);
            assert_in_range(bytes, 1, 8 * megabyte);
            assert_in_range(bytes * threads, 1, 100 * megabyte);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(precision_rounds_a_float32_result_as_a_narrow_one_would_be),
        cmocka_unit_test(large_products_feed_many_threads_from_both_dimensions),
        cmocka_unit_test(small_products_share_tasks),
        cmocka_unit_test(scratch_stays_bounded_for_huge_products),
    };
    random_seed(4);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
