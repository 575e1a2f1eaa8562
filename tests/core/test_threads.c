/* Whole training runs: they learn, and give the same bits again, on any thread and after fork(). */
#include "core/fixture.h"
#include "core/trainer.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

/* Wide enough for the kernels to use several threads. */
enum { WIDTH = 192, STEPS = 4 };

typedef struct run {
    trainer_setup setup;
    uint64_t result; /* 0 after an error */
} run;

static void *train(void *argument)
{
    run *self = argument;
    amp_scope scope = amp_scope_begin();
    trainer model = trainer_new(self->setup);
    for (int step = 0; step < STEPS; step++)
        trainer_step(&model, NULL);
    self->result = amp_error_code() == AMP_OK ? fingerprint(model.parameters) : 0;
    amp_scope_end(scope);
    return NULL;
}

static uint64_t result_of(trainer_setup setup)
{
    run only = {setup, 0};
    train(&only);
    return only.result;
}

static const amp_dtype precisions[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};

DEVICE_TEST(every_precision_learns)
{
    for (int32_t i = 0; i < LENGTH(precisions); i++) {
        trainer model = trainer_new((trainer_setup){device, precisions[i], 16, 1});
        double first = 0, last = 0;
        for (int step = 0; step < 60; step++)
            assert_ok(trainer_step(&model, step == 0 ? &first : &last));
        assert_true(first > 1.2 && last < 0.05);
    }
}

TEST(a_seed_decides_the_bits)
{
    for (int32_t i = 0; i < LENGTH(precisions); i++) {
        trainer_setup setup = {"cpu", precisions[i], WIDTH, 1};
        uint64_t first = result_of(setup);
        setup.seed = 2;
        assert_int_not_equal(result_of(setup), first);
        setup.seed = 1;
        assert_int_equal(result_of(setup), first);
    }
}

TEST(threads_train_separate_models_as_each_would_alone)
{
    run runs[] = {{{"cpu", AMP_FLOAT32, WIDTH, 1}, 0},
                  {{"cpu", AMP_BFLOAT16, WIDTH, 2}, 0},
                  {{"cpu", AMP_FLOAT16, WIDTH, 3}, 0},
                  {{"cuda", AMP_FLOAT16, WIDTH, 4}, 0}};
    pthread_t threads[LENGTH(runs)];
    for (int32_t i = 0; i < LENGTH(runs); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, train, &runs[i]), 0);
    for (int32_t i = 0; i < LENGTH(runs); i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int32_t i = 0; i < LENGTH(runs); i++) {
        assert_int_not_equal(runs[i].result, 0);
        assert_int_equal(runs[i].result, result_of(runs[i].setup));
    }
}

TEST(the_thread_count_can_be_set)
{
    int32_t initial = amp_get_num_threads();
    assert_ok(amp_set_num_threads(initial + 1));
    assert_fails(amp_set_num_threads(-1), AMP_ERR_ARGUMENT, "-1");
    assert_fails(amp_set_num_threads(1025), AMP_ERR_ARGUMENT, "1025");
    assert_int_equal(amp_get_num_threads(), initial + 1);
    assert_ok(amp_set_num_threads(0));
    assert_int_equal(amp_get_num_threads(), initial);
}

TEST(a_forked_child_trains_on_one_thread)
{
    trainer_setup setup = {"cpu", AMP_BFLOAT16, WIDTH, 1};
    assert_ok(amp_set_num_threads(1));
    uint64_t serial = result_of(setup);
    assert_ok(amp_set_num_threads(2));
    assert_int_not_equal(result_of(setup), 0); /* starts the threads that the child will lack */

    pid_t child = fork();
    if (child == 0) {
        alarm(300); /* a hung child must not outlive the suite */
        _exit(amp_get_num_threads() == 1 && result_of(setup) == serial ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(amp_set_num_threads(0));
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(every_precision_learns),
        UNSCOPED(a_seed_decides_the_bits),
        UNSCOPED(threads_train_separate_models_as_each_would_alone),
        UNSCOPED(the_thread_count_can_be_set),
        UNSCOPED(a_forked_child_trains_on_one_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
