/* Memory, transfers, threads and forks. */
#include "gpu/twins.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Together they are more than the ring that uploads pass through. */
TEST(uploads_leave_the_hosts_memory_free_at_once)
{
    enum { PARTS = 5, PART = (9 << 20) + 13 };
    unsigned char *host = test_malloc(PART);
    amp_buffer block = {CALL(GPU, allocate, (size_t)PARTS * PART), 0, AMP_BOOL};
    assert_non_null(block.handle);
    for (int i = 0; i < PARTS; i++) {
        block.offset = (int64_t)i * PART;
        for (int j = 0; j < PART; j++)
            host[j] = (unsigned char)(i + j % 251);
        assert_ok(CALL(GPU, upload, block, host, PART));
    }
    for (int i = 0; i < PARTS; i++) {
        block.offset = (int64_t)i * PART;
        assert_ok(CALL(GPU, download, host, block, PART));
        int wrong = 0;
        for (int j = 0; j < PART; j++)
            wrong += host[j] != (unsigned char)(i + j % 251);
        assert_int_equal(wrong, 0);
    }
    CALL(GPU, deallocate, block.handle);
    test_free(host);
}

static double sum_of(double value, int64_t count)
{
    amp_scope scope = amp_scope_begin();
    double sum = amp_item(amp_sum(amp_full(value, &count, 1, AMP_FLOAT32, gpu_name)));
    return amp_scope_end(scope) == AMP_OK ? sum : -1;
}

TEST(running_out_of_memory_is_an_error_that_passes)
{
    assert_fails_null(amp_empty(AMP_DIMS((int64_t)1 << 40), AMP_FLOAT32, gpu_name), AMP_ERR_MEMORY,
                      "out of memory on");
    assert_near(sum_of(2, 100), 200, 0);
}

/* Takes all the memory that the device will give, unless that is enough to starve others. */
static amp_list *hoard(void)
{
    const int64_t too_much = (int64_t)1 << 31;
    void *block = CALL(GPU, allocate, (size_t)too_much);
    if (block) {
        CALL(GPU, deallocate, block);
        skip();
    }
    amp_list *held = amp_list_new();
    for (int64_t bytes = too_much; bytes >= 2048;) {
        amp_tensor *next = amp_empty(&bytes, 1, AMP_BOOL, gpu_name);
        if (next)
            assert_ok(amp_list_append(held, "", next));
        else
            bytes /= 2;
        amp_release(next);
    }
    amp_error_clear();
    return held;
}

/* Through the table, so that the temporary for the pieces' sums is all that it allocates. */
TEST(a_temporary_takes_its_room_from_the_cache)
{
    twin src = twin_random(AMP_FLOAT32, 40000, 9, 1), sum = twin_random(AMP_FLOAT32, 1, 0, 0);
    amp_reduce_launch launches[SIDES];
    EACH_SIDE(side)
    {
        launches[side] = (amp_reduce_launch){sizeof *launches, AMP_REDUCE_SUM, 1, src.count, 1, 1,
                                             sum.on[side],     src.on[side]};
        assert_ok(CALL(side, reduce, &launches[side]));
    }
    amp_list *held = hoard();
    assert_fails(CALL(GPU, reduce, &launches[GPU]), AMP_ERR_MEMORY, "bytes for a temporary");
    amp_release(held);
    assert_ok(CALL(GPU, reduce, &launches[GPU]));
    assert_twins_agree(sum, 0);
}

TEST(a_new_kernel_takes_its_room_from_the_cache)
{
    twin values = twin_random(AMP_FLOAT32, 9, 0, 0);
    amp_release(hoard());
    EACH_SIDE(side)
    {
        amp_random_launch launch = {sizeof launch, values.on[side], values.count, 1, 0, false};
        assert_ok(CALL(side, random, &launch));
    }
    assert_twins_agree(values, 0);
    assert_ok(amp_memory_empty_cache(gpu_name));
}

/* Each sum needs the temporaries that all threads share. */
static void *add_up(void *given)
{
    double *value = given;
    for (int64_t count = 20000; count < 60000 && *value > 0; count += 5000)
        if (sum_of(*value, count) != *value * (double)count || amp_memory_empty_cache(gpu_name))
            *value = 0;
    return NULL;
}

TEST(threads_share_a_device)
{
    enum { THREADS = 4 };
    pthread_t threads[THREADS];
    double values[THREADS];
    for (int i = 0; i < THREADS; i++) {
        values[i] = i + 1;
        assert_int_equal(pthread_create(&threads[i], NULL, add_up, &values[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        assert_near(values[i], i + 1, 0);
}

TEST(a_forked_child_is_refused_rather_than_left_hanging)
{
    amp_tensor *held = amp_zeros(AMP_DIMS(3), AMP_FLOAT32, gpu_name);
    pid_t child = fork();
    if (child == 0) {
        bool refused = !amp_zeros(AMP_DIMS(77777), AMP_FLOAT32, gpu_name) &&
                       strstr(amp_error_message(), "before this process was forked");
        amp_release(held);
        _exit(!refused);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    amp_release(held);
    assert_near(sum_of(1, 10), 10, 0);
}

TEST(a_bad_index_is_an_error_at_the_next_wait_and_no_overflow)
{
    static const struct {
        int64_t token, label;
        const char *message;
    } cases[] = {{4, 0, "index 4 is out of range for 4 rows"},
                 {0, -1, "label -1 is out of range for 3 classes"},
                 {0, -100, NULL}};
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        amp_scope scope = amp_scope_begin();
        amp_tensor *table = amp_zeros(AMP_DIMS(4, 3), AMP_FLOAT32, gpu_name);
        amp_list *parameters = amp_list_new();
        amp_set_requires_grad(table, true);
        amp_list_append(parameters, "table", table);
        amp_scaler *scaler = amp_scaler_new(gpu_name, NULL);
        int64_t tokens[] = {1, cases[i].token}, labels[] = {2, cases[i].label};
        amp_tensor *logits =
            amp_embedding(amp_from_data(tokens, AMP_DIMS(2), AMP_INT64, gpu_name), table);
        amp_tensor *loss =
            amp_cross_entropy(logits, amp_from_data(labels, AMP_DIMS(2), AMP_INT64, gpu_name));
        amp_backward(amp_scaler_scale(scaler, loss));
        amp_scaler_step(scaler, amp_sgd(parameters, 1));
        assert_ok(amp_scaler_update(scaler));
        if (cases[i].message)
            assert_fails(amp_tensor_read(loss, &(float){0}, AMP_FLOAT32, 1), AMP_ERR_INDEX,
                         cases[i].message);
        assert_near(amp_scaler_get_scale(scaler), 65536, 0);
        assert_near(amp_item(amp_sum(table)), 0, 1e-6); /* each row's gradient adds up to 0 */
        assert_ok(amp_scope_end(scope));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uploads_leave_the_hosts_memory_free_at_once),
        cmocka_unit_test(running_out_of_memory_is_an_error_that_passes),
        cmocka_unit_test(a_temporary_takes_its_room_from_the_cache),
        cmocka_unit_test(a_new_kernel_takes_its_room_from_the_cache),
        cmocka_unit_test(threads_share_a_device),
        cmocka_unit_test(a_forked_child_is_refused_rather_than_left_hanging),
        cmocka_unit_test(a_bad_index_is_an_error_at_the_next_wait_and_no_overflow),
    };
    return run_on_device(argc, argv, tests, LENGTH(tests));
}
