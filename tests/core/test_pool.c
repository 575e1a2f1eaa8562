/* The pool of device memory, seen from a back end that only keeps the books. */
#include "core/fixture.h"

#include <ampkit/backend.h>

#include <stdlib.h>

#define MIB ((int64_t)1 << 20)

static struct {
    int64_t held, room, allocations;
} books;

static void *allocate(amp_backend_device device, size_t bytes)
{
    (void)device;
    int64_t *size = books.held + (int64_t)bytes <= books.room ? malloc(sizeof *size) : NULL;
    if (size) {
        *size = (int64_t)bytes;
        books.held += *size;
        books.allocations++;
    }
    return size;
}

static void deallocate(amp_backend_device device, void *size)
{
    (void)device;
    books.held -= *(int64_t *)size;
    free(size);
}

static void start_afresh(int64_t room)
{
    assert_ok(amp_memory_empty_cache("mps"));
    assert_ok(amp_memory_reset_peak("mps"));
    assert_int_equal(books.held, 0);
    books.room = room;
    books.allocations = 0;
}

static amp_tensor *take(int64_t bytes)
{
    return amp_empty(AMP_DIMS(bytes), AMP_BOOL, "mps");
}

TEST(the_figures_follow_the_tensors)
{
    start_afresh(INT64_MAX);
    amp_tensor *kept = take(1000);
    amp_release(take(4096));
    amp_memory_stats stats = memory_of("mps");
    assert_int_equal(stats.bytes_in_use, 1000);
    assert_int_equal(stats.peak_bytes_in_use, 5096);
    assert_int_equal(stats.bytes_cached, 4096);
    assert_ok(amp_memory_reset_peak("mps"));
    assert_ok(amp_memory_empty_cache("mps"));
    assert_int_equal(memory_of("mps").peak_bytes_in_use, 1000);
    assert_int_equal(memory_of("mps").bytes_cached, 0);
    amp_release(kept);
}

TEST(a_repeated_step_allocates_only_once)
{
    start_afresh(INT64_MAX);
    for (int step = 0; step < 5; step++) {
        amp_scope scope = amp_scope_begin();
        for (int64_t i = 0; i < 20; i++)
            take(i * i * 99991);
        assert_ok(amp_scope_end(scope));
    }
    assert_int_equal(books.allocations, 20);
}

TEST(memory_held_stays_within_a_quarter_over_the_peak)
{
    start_afresh(INT64_MAX);
    amp_tensor *slots[8] = {NULL};
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        amp_tensor **slot = &slots[(int)(next_uniform(&seed) * LENGTH(slots))];
        amp_release(*slot);
        *slot = take((int64_t)(next_uniform(&seed) * 300) * MIB + 1);
        int64_t peak = memory_of("mps").peak_bytes_in_use;
        assert_in_range(books.held, 1, peak + peak / 4 + 32 * MIB);
    }
    for (int32_t i = 0; i < LENGTH(slots); i++)
        amp_release(slots[i]);
}

TEST(the_cache_has_a_limit_of_its_own)
{
    start_afresh(INT64_MAX);
    amp_scope scope = amp_scope_begin();
    for (int i = 0; i < 9; i++)
        take(1024 * MIB);
    assert_ok(amp_scope_end(scope));
    amp_release(take(8192 * MIB));
    assert_in_range(books.held, 1, 4096 * MIB);
}

TEST(an_accelerator_keeps_all_of_a_large_step)
{
    start_afresh(INT64_MAX);
    for (int step = 0; step < 2; step++) {
        amp_scope scope = amp_scope_begin();
        for (int i = 0; i < 9; i++)
            amp_empty(AMP_DIMS(1024 * MIB), AMP_BOOL, "opencl");
        assert_ok(amp_scope_end(scope));
    }
    assert_int_equal(books.allocations, 9);
    assert_ok(amp_memory_empty_cache("opencl"));
}

TEST(an_accelerator_keeps_a_step_of_many_sizes_but_not_every_size_ever_used)
{
    start_afresh(INT64_MAX);
    for (int i = 0; i < 3 * 4; i++)
        amp_release(amp_empty(AMP_DIMS(MIB * 256 * (1 + i % 4)), AMP_BOOL, "opencl"));
    assert_int_equal(books.allocations, 4);
    for (int64_t bytes = 8 * MIB; bytes <= 1024 * MIB; bytes += 8 * MIB)
        amp_release(amp_empty(&bytes, 1, AMP_BOOL, "opencl"));
    assert_in_range(books.held, 1, (4 * 1024 + 32) * MIB);
    assert_ok(amp_memory_empty_cache("opencl"));
}

TEST(the_cache_is_given_up_before_an_allocation_fails)
{
    start_afresh(10 * MIB);
    amp_release(take(6 * MIB));
    amp_tensor *large = take(8 * MIB);
    assert_non_null(large);
    assert_fails_null(take(3 * MIB), AMP_ERR_MEMORY,
                      "on mps:0: cannot allocate 3145728 bytes beside the 8388608 in use");
    amp_release(large);
}

static int attach_books(void **state)
{
    (void)state;
    amp_backend table = {0};
    amp_backend_get("cpu", &table, sizeof table);
    table.allocate = allocate;
    table.deallocate = deallocate;
    amp_backend accelerator = table;
    accelerator.flags = 0;
    return amp_backend_attach("mps", &table) || amp_backend_attach("opencl", &accelerator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSCOPED(the_figures_follow_the_tensors),
        UNSCOPED(a_repeated_step_allocates_only_once),
        UNSCOPED(memory_held_stays_within_a_quarter_over_the_peak),
        UNSCOPED(the_cache_has_a_limit_of_its_own),
        UNSCOPED(an_accelerator_keeps_all_of_a_large_step),
        UNSCOPED(an_accelerator_keeps_a_step_of_many_sizes_but_not_every_size_ever_used),
        UNSCOPED(the_cache_is_given_up_before_an_allocation_fails),
    };
    return cmocka_run_group_tests(tests, attach_books, NULL);
}
