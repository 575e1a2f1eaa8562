/* A caller that runs MPI itself, on three ranks, and lends ampkit a communicator. */
#include "distributed/ranks.h"

#include <mpi.h>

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

int main(void)
{
    MPI_Init(NULL, NULL);
    join_ranks(3);
    const struct CMUnitTest tests[] = {
        SCOPED(only_the_communicators_ranks_take_part),
        SCOPED(what_is_no_communicator_is_refused),
        SCOPED(handles_may_outlive_mpi),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
