/* How work is cut for more threads, and larger shapes, than a test can run. */
#include "cpu/matmul/partition.h"
#include "support/check.h"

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
        cmocka_unit_test(large_products_feed_many_threads_from_both_dimensions),
        cmocka_unit_test(small_products_share_tasks),
        cmocka_unit_test(scratch_stays_bounded_for_huge_products),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
