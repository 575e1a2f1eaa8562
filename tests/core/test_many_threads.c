/* A layer's kernels cut their work finer for a large team. That must change no bit. */
#include "core/fixture.h"

#include <dirent.h>
#include <stdlib.h>

enum { TEAM = 24, ROWS = 203, WIDTH = 330, OUTPUTS = 150, RESULTS = 4 };

static void run_layer(int32_t threads, amp_tensor *results[RESULTS])
{
    assert_ok(amp_set_num_threads(threads));
    amp_manual_seed(1);
    amp_tensor *x = trainable(amp_randn(AMP_DIMS(1, 1, ROWS, WIDTH), AMP_FLOAT32, "cpu"));
    amp_tensor *gain = trainable(amp_randn(AMP_DIMS(WIDTH), AMP_FLOAT32, "cpu"));
    amp_tensor *weight = trainable(amp_randn(AMP_DIMS(OUTPUTS, WIDTH), AMP_FLOAT32, "cpu"));
    amp_tensor *angles = amp_randn(AMP_DIMS(ROWS, WIDTH), AMP_FLOAT32, "cpu");
    amp_tensor *normed = amp_rms_norm(x, AMP_DIMS(WIDTH), gain, 1e-5);
    amp_tensor *rotated = amp_rope(normed, angles, amp_neg(angles));
    amp_autocast_begin("cpu", AMP_BFLOAT16);
    amp_tensor *y =
        amp_linear(amp_mul(rotated, amp_softmax(x, -1, AMP_FLOAT32)), weight, amp_none());
    amp_autocast_end();
    results[0] = amp_cast(y, AMP_FLOAT32);
    assert_ok(amp_backward(amp_sum(amp_mul(results[0], results[0]))));
    results[1] = amp_get_grad(x);
    results[2] = amp_get_grad(gain);
    results[3] = amp_get_grad(weight);
    assert_ok(amp_set_num_threads(0));
}

TEST(results_do_not_depend_on_the_team)
{
    static float expected[ROWS * WIDTH], actual[ROWS * WIDTH];
    amp_tensor *alone[RESULTS], *together[RESULTS];
    run_layer(1, alone);
    run_layer(TEAM, together);
    for (int i = 0; i < RESULTS; i++) {
        int64_t count = amp_tensor_numel(alone[i]);
        assert_ok(amp_tensor_read(alone[i], expected, AMP_FLOAT32, count));
        assert_ok(amp_tensor_read(together[i], actual, AMP_FLOAT32, count));
        assert_memory_equal(actual, expected, count * sizeof(float));
    }
}

static long sum_of_thread_ids(void)
{
    long sum = 0;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; threads && (entry = readdir(threads));)
        sum += strtol(entry->d_name, NULL, 10);
    if (threads)
        closedir(threads);
    return sum;
}

/* libgomp ends the threads that a smaller team leaves out, and starts new ones for the next. */
TEST(a_kernel_with_few_tasks_ends_no_threads)
{
    amp_tensor *results[RESULTS];
    run_layer(TEAM, results);
    long before = sum_of_thread_ids();
    run_layer(TEAM, results);
    assert_true(before > 0);
    assert_int_equal(sum_of_thread_ids(), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCOPED(results_do_not_depend_on_the_team),
                                       SCOPED(a_kernel_with_few_tasks_ends_no_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
