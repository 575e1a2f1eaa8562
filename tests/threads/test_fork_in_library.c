/* A child that is forked while another thread is inside oneDNN, which has locks of its own. Each
 * new shape has it generate code, and the child asks for the very code that was being made. */
#include "support/check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIDE = 48, MAX_K = 512, FORKS = 12, CHILD_SECONDS = 60 };

static float ones[SIDE * MAX_K];
static _Atomic int k_size;
static _Atomic bool is_over;

static bool multiplies_rightly(int inner)
{
    float product[SIDE * SIDE] = {0};
    return amp_raw_matmul(amp_matrix_dense(product, AMP_FLOAT32, SIDE, SIDE),
                          amp_matrix_dense(ones, AMP_FLOAT32, SIDE, inner),
                          amp_matrix_dense(ones, AMP_FLOAT32, inner, SIDE), NULL) == AMP_OK &&
           product[SIDE * SIDE - 1] == (float)inner;
}

static void *multiply_new_shapes(void *all_right)
{
    while (!is_over) {
        k_size = k_size % MAX_K + 1;
        *(bool *)all_right &= multiplies_rightly(k_size);
    }
    return NULL;
}

TEST(the_child_multiplies_too)
{
    for (int32_t i = 0; i < LENGTH(ones); i++)
        ones[i] = 1;
    bool all_right = true;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, multiply_new_shapes, &all_right), 0);
    int status = 0;
    for (int i = 0, seen = 0; i < FORKS && status == 0; i++, seen = k_size) {
        while (k_size == seen)
            usleep(100);
        pid_t child = fork();
        if (child == 0) {
            alarm(CHILD_SECONDS);
            _exit(multiplies_rightly(k_size) ? 0 : 1);
        }
        if (child < 0 || waitpid(child, &status, 0) != child)
            status = -1;
    }
    is_over = true;
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(status, 0);

    amp_matmul_stats stats;
    assert_ok(amp_matmul_get_stats(&stats, sizeof stats));
    assert_true(all_right);
    if (stats.library == 0) /* oneDNN has no kernel for this CPU */
        skip();
}

int main(void)
{
    setenv("AMPKIT_ONEDNN", "always", true);
    unsetenv("AMPKIT_ISA");
    amp_set_num_threads(1); /* as in the child, since oneDNN's code depends on it */
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_child_multiplies_too)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
