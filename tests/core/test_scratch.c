/* The pool of the CPU kernels' working memory. */
#include "base/pool.h"
#include "support/check.h"

#include <stdlib.h>

static void *allocate(void *allocations, size_t bytes)
{
    ++*(int *)allocations;
    return malloc(bytes);
}

static void deallocate(void *allocations, void *handle)
{
    (void)allocations;
    free(handle);
}

static void many_sizes_end_up_in_one_block(void **state)
{
    (void)state;
    static int allocations;
    static pool scratch = {
        .allocate = allocate, .deallocate = deallocate, .owner = &allocations, .is_scratch = true};
    const int64_t sizes[] = {4096, 1024, 65536, 8192, 64};
    for (int turn = 0; turn < 10; turn++)
        pool_release(&scratch, pool_acquire(&scratch, sizes[turn % 5], "scratch"));
    assert_int_equal(allocations, 2);
    assert_int_equal(scratch.bytes_cached, 65536);
    assert_int_equal(scratch.capacity_in_use, 0);
    pool_empty_cache(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(many_sizes_end_up_in_one_block)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
