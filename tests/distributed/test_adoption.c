/* A caller that runs MPI itself, on three ranks, and lends ampkit a communicator. */
#include "distributed/ranks.h"

#include <mpi.h>
#include <pthread.h>
#include <string.h>

TEST(only_the_communicators_ranks_take_part)
{
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    amp_comm *comm = amp_comm_adopt(MPI_Comm_c2f(half));
    MPI_Comm_free(&half); /* ampkit has a duplicate */
    assert_int_equal(amp_comm_size(comm), rank == 1 ? 1 : 2);
    assert_int_equal(amp_comm_rank(comm), rank == 0);

    amp_tensor *w = WEIGHTS("cpu", rank);
    assert_non_null(amp_replica_new(comm, LIST(w), NULL));
    assert_ok(amp_backward(amp_mul(w, amp_scalar(rank * rank))));
    assert_values(w, rank == 1 ? 1 : 2);
    assert_values(amp_get_grad(w), rank == 1 ? 1 : 2);
}

TEST(what_is_no_communicator_is_refused)
{
    assert_fails_null(amp_comm_adopt(MPI_Comm_c2f(MPI_COMM_NULL)), AMP_ERR_ARGUMENT,
                      "not MPI_Comm");
    assert_fails_null(amp_comm_adopt(12345), AMP_ERR_ARGUMENT, "12345");
}

static void count_warning(amp_warning kind, const char *message, void *count)
{
    *(int *)count += kind == AMP_WARNING_USAGE && strstr(message, "MPI_THREAD_SINGLE");
}

static int thread_level(void)
{
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level;
}

TEST(threads_under_mpi_thread_single_draw_one_warning)
{
    int warnings = 0;
    amp_set_warning_handler(count_warning, &warnings);
    assert_ok(amp_set_num_threads(2));
    for (int i = 0; i < 2; i++)
        assert_non_null(amp_comm_adopt(MPI_Comm_c2f(MPI_COMM_WORLD)));
    assert_ok(amp_set_num_threads(0));
    amp_set_warning_handler(NULL, NULL);
    assert_int_equal(warnings, thread_level() == MPI_THREAD_SINGLE);
}

static void *count_refusals(void *count)
{
    *(int *)count = amp_comm_barrier(world) == AMP_ERR_STATE &&
                    strstr(amp_error_message(), "MPI_THREAD_SERIALIZED");
    amp_comm *comm = amp_comm_adopt(MPI_Comm_c2f(MPI_COMM_WORLD));
    *(int *)count += !comm;
    amp_release(comm);
    return NULL;
}

TEST(another_thread_may_call_only_if_the_thread_level_allows)
{
    int refusals = -1;
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, count_refusals, &refusals), 0);
    pthread_join(other, NULL);
    assert_int_equal(refusals, thread_level() < MPI_THREAD_SERIALIZED ? 2 : 0);
    assert_ok(amp_comm_barrier(world));
}

TEST(handles_may_outlive_mpi)
{
    int32_t handle = MPI_Comm_c2f(MPI_COMM_WORLD);
    amp_comm *comm = amp_comm_adopt(handle);
    amp_tensor *w = WEIGHTS("cpu", 1);
    assert_non_null(amp_replica_new(comm, LIST(w), NULL));
    MPI_Finalize();
    assert_fails(amp_comm_barrier(comm), AMP_ERR_IO, "finalized");
    assert_fails(amp_backward(amp_neg(w)), AMP_ERR_IO, "finalized");
    assert_fails_null(amp_comm_adopt(handle), AMP_ERR_STATE, "MPI is not running");
}

int main(int argc, char **argv)
{
    int provided = 0;
    if (argc > 1 && strcmp(argv[1], "serialized") == 0)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    else
        MPI_Init(NULL, NULL);
    join_ranks(3);
    const struct CMUnitTest tests[] = {
        SCOPED(only_the_communicators_ranks_take_part),
        SCOPED(what_is_no_communicator_is_refused),
        SCOPED(threads_under_mpi_thread_single_draw_one_warning),
        SCOPED(another_thread_may_call_only_if_the_thread_level_allows),
        SCOPED(handles_may_outlive_mpi),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
