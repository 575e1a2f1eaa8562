/* How work is cut for more threads, and larger shapes, than a test can run. */
#include "cpu/matmul/plan.h"
#include "support/check.h"

typedef struct plans {
    slab_plan slabs;
    task_plan tasks;
} plans;

static plans plan(int64_t batch, int64_t m, int64_t n, int64_t k, int32_t threads)
{
    matmul_problem problem = {
        .out = {.rows = m, .cols = n}, .a = {.rows = m, .cols = k}, .batch = batch};
    slab_plan slabs = plan_slabs(ISA_PICK(matmul_kernels)->fallback, k, n);
    return (plans){slabs, plan_tasks(&problem, &slabs, threads)};
}

static int64_t tasks_of_a_slab(plans p)
{
    return ceil_div(p.tasks.band_rows, p.tasks.rows) * ceil_div(p.slabs.cols, p.tasks.cols);
}

TEST(large_matmuls_feed_many_threads)
{
    assert_true(tasks_of_a_slab(plan(1, 2048, 2048, 2048, 64)) >= 56);
    assert_true(tasks_of_a_slab(plan(1, 128, 50000, 576, 64)) >= 56);
    assert_true(tasks_of_a_slab(plan(1, 50000, 16, 512, 64)) >= 56);
}

TEST(a_slow_core_can_leave_tasks_to_the_others)
{
    assert_true(tasks_of_a_slab(plan(1, 512, 1536, 576, 8)) >= 16);
    assert_true(tasks_of_a_slab(plan(1, 512, 1536, 576, 16)) >= 32);
}

TEST(small_matmuls_share_tasks)
{
    assert_int_equal(plan(1, 32, 32, 32, 64).tasks.threads, 1);
    assert_in_range(plan(100000, 8, 8, 8, 64).tasks.matrices, 10, 1000);
}

TEST(only_a_small_matmul_is_packed_by_each_thread)
{
    assert_int_equal(plan(1, 128, 128, 128, 2).tasks.shares, 2);
    assert_int_equal(plan(1, 128, 1024, 128, 2).tasks.shares, 1);
    assert_int_equal(plan(1, 50000, 128, 128, 2).tasks.shares, 1);
}

TEST(scratch_stays_bounded_for_huge_matmuls)
{
    const int64_t sides[] = {1, 500, 1000, 5000, 1000000}, megabyte = 1 << 20;
    for (int32_t threads = 1; threads <= 64; threads *= 2) {
        for (int pair = 0; pair < LENGTH(sides) * LENGTH(sides); pair++) {
            plans p =
                plan(1, sides[pair / LENGTH(sides)], sides[pair % LENGTH(sides)], 1000000, threads);
            assert_in_range(p.slabs.bytes, 1, 6 * megabyte);
            assert_in_range(p.tasks.band_rows * p.slabs.cols * sizeof(float), 1, 13 * megabyte);
            assert_in_range(p.tasks.rows / PANEL_LINES * p.slabs.blocks * p.slabs.a_panel_bytes, 1,
                            megabyte / 2);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_matmuls_feed_many_threads),
        cmocka_unit_test(a_slow_core_can_leave_tasks_to_the_others),
        cmocka_unit_test(small_matmuls_share_tasks),
        cmocka_unit_test(only_a_small_matmul_is_packed_by_each_thread),
        cmocka_unit_test(scratch_stays_bounded_for_huge_matmuls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
