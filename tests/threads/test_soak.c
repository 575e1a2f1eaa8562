/* Threads train separate models at once, with no locks of their own, while another uses all that
 * the process shares and forks as a data loader does. Each must get the bits that it gets alone.
 *
 * An argument sets the number of rounds. `scripts/test --threads` runs this under ThreadSanitizer.
 */
#include "core/fixture.h"
#include "support/folder.h"
#include "threads/jobs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_JOBS = 16, KERNEL_THREADS = 2, CHILD_SECONDS = 300 };

static long rounds = 3;
static common_inputs common;
static _Atomic int32_t jobs_running;

typedef struct attempt {
    int32_t job;
    uint64_t result;
} attempt;

static void *work(void *argument)
{
    attempt *self = argument;
    char path[32];
    snprintf(path, sizeof path, "%d.%d", (int)getpid(), self->job);
    self->result = job_run(self->job, &common, path);
    unlink(path);
    jobs_running--;
    return NULL;
}

static uint64_t result_alone(int32_t job, int32_t threads)
{
    attempt only = {job, 0};
    assert_ok(amp_set_num_threads(threads));
    work(&only);
    assert_int_not_equal(only.result, 0);
    return only.result;
}

static void start_jobs(pthread_t *threads, attempt *attempts)
{
    jobs_running = job_count;
    for (int32_t job = 0; job < job_count; job++) {
        attempts[job] = (attempt){job, 0};
        assert_int_equal(pthread_create(&threads[job], NULL, work, &attempts[job]), 0);
    }
}

static void join_jobs(const pthread_t *threads)
{
    for (int32_t job = 0; job < job_count; job++)
        assert_int_equal(pthread_join(threads[job], NULL), 0);
}

/* ---- What goes on beside the jobs ---- */

static void ignore_warning(amp_warning kind, const char *message, void *user_data)
{
    (void)kind, (void)message, (void)user_data;
}

static void use_what_all_share(int turn)
{
    static const char *const devices[] = {"cpu", "cuda:1", "xpu"};
    const char *device = devices[turn % LENGTH(devices)];
    amp_scope scope = amp_scope_begin();
    amp_memory_stats memory;
    amp_matmul_stats matmuls;
    amp_memory_get_stats(device, &memory, sizeof memory);
    amp_memory_reset_peak(device);
    amp_memory_empty_cache(device);
    amp_matmul_get_stats(&matmuls, sizeof matmuls);
    amp_manual_seed((uint64_t)turn);
    amp_sum(amp_rand(AMP_DIMS(64), AMP_FLOAT32, device));
    amp_policy_register("soak", NULL, turn % 2 ? AMP_POLICY_FP32 : AMP_POLICY_LOWER);
    amp_set_num_threads(KERNEL_THREADS);
    amp_set_warning_handler(ignore_warning, NULL);
    assert_ok(amp_scope_end(scope));
}

/* The child has whatever state the other threads were in, and none of them to finish it. */
static pid_t start_child(attempt *shared_with_parent)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS);
        work(shared_with_parent);
        _exit(0);
    }
    assert_true(child > 0);
    return child;
}

static void assert_ended_well(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* ---- The tests. Results alone are taken last, so that the threads race for each first use. ----
 */

TEST(threads_train_as_each_would_alone)
{
    common = common_inputs_new();
    assert_ok(amp_set_num_threads(KERNEL_THREADS));
    pthread_t threads[MAX_JOBS];
    attempt first[MAX_JOBS] = {0}, latest[MAX_JOBS];
    for (long round = 0; round < rounds; round++) {
        attempt *attempts = round == 0 ? first : latest;
        start_jobs(threads, attempts);
        for (int turn = 0; jobs_running > 0; turn++) {
            use_what_all_share(turn);
            usleep(500);
        }
        join_jobs(threads);
        for (int32_t job = 0; job < job_count; job++)
            assert_int_equal(attempts[job].result, first[job].result);
    }
    for (int32_t job = 0; job < job_count; job++)
        assert_int_equal(first[job].result, result_alone(job, KERNEL_THREADS));
}

#ifndef FORKS_AMID_THREADS
#define FORKS_AMID_THREADS true
#endif

TEST(children_forked_amid_the_training_train_too)
{
    common = common_inputs_new();
    uint64_t serial[MAX_JOBS];
    for (int32_t job = 0; job < job_count; job++)
        serial[job] = result_alone(job, 1);
    attempt *of_children = mmap(NULL, MAX_JOBS * sizeof(attempt), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(of_children, MAP_FAILED);
    assert_int_not_equal(result_alone(0, KERNEL_THREADS), 0); /* gives this thread a team */

    for (long round = 0; round < rounds; round++) {
        pthread_t threads[MAX_JOBS];
        pid_t children[MAX_JOBS];
        attempt attempts[MAX_JOBS];
        start_jobs(threads, attempts);
        if (!FORKS_AMID_THREADS)
            join_jobs(threads);
        for (int32_t job = 0; job < job_count; job++) {
            of_children[job] = (attempt){job, 0};
            children[job] = start_child(&of_children[job]);
        }
        if (FORKS_AMID_THREADS)
            join_jobs(threads);
        for (int32_t job = 0; job < job_count; job++) {
            assert_ended_well(children[job]);
            assert_int_equal(of_children[job].result, serial[job]);
            assert_int_not_equal(attempts[job].result, 0);
        }
    }
    munmap(of_children, MAX_JOBS * sizeof(attempt));
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : rounds;
    if (rounds < 1 || job_count > MAX_JOBS)
        return EXIT_FAILURE;
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(threads_train_as_each_would_alone),
        SCOPED(children_forked_amid_the_training_train_too),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, leave_new_folder);
}
