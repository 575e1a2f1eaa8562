/* With no launcher, a program written for many ranks runs on one, and MPI stays out of it. */
#include "distributed/ranks.h"

#include <link.h>
#include <string.h>

static int is_mpi(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *name = strrchr(library->dlpi_name, '/');
    return name && strstr(name, "mpi");
}

TEST(collectives_and_replicas_change_nothing)
{
    amp_comm_info info;
    assert_ok(amp_comm_get_info(world, &info, sizeof info));
    assert_true(rank == 0 && ranks == 1 && info.local_rank == 0 && info.local_size == 1);

    amp_tensor *x = FLOATS("cpu", 1, 2), *w = WEIGHTS("cpu", 3, 4);
    assert_ok(amp_comm_all_reduce(world, x, AMP_COMM_MEAN));
    assert_ok(amp_comm_broadcast(world, x, 0));
    assert_ok(amp_comm_barrier(world));
    assert_ok(amp_comm_check_same(world, "anything"));
    amp_replica *replica = amp_replica_new(world, LIST(w), NULL);
    assert_ok(amp_replica_set_samples(replica, 7));
    assert_ok(amp_backward(amp_sum(amp_mul(w, x))));
    assert_ok(amp_replica_exchange(replica));
    assert_values(amp_get_grad(w), 1, 2);
    assert_int_equal(bytes_sent(), 0);
    assert_false(dl_iterate_phdr(is_mpi, NULL));
}

TEST(bad_arguments_are_refused)
{
    amp_tensor *x = FLOATS("cpu", 1), *w = WEIGHTS("cpu", 1);
    assert_fails(amp_comm_broadcast(world, x, 1), AMP_ERR_ARGUMENT, "the root is 1");
    assert_fails(amp_comm_broadcast(world, amp_expand(x, AMP_DIMS(2)), 0), AMP_ERR_STATE,
                 "share memory");
    assert_fails(amp_comm_all_reduce(world, x, (amp_comm_op)4), AMP_ERR_ARGUMENT, "4 is not");
    assert_fails(amp_comm_all_reduce(world, amp_cast(x, AMP_INT64), AMP_COMM_MEAN), AMP_ERR_DTYPE,
                 "int64");
    assert_fails(amp_comm_all_reduce(world, amp_none(), AMP_COMM_SUM), AMP_ERR_ARGUMENT, "none");
    assert_fails(amp_comm_barrier(NULL), AMP_ERR_ARGUMENT, "NULL");
    assert_fails(amp_comm_check_same(world, NULL), AMP_ERR_ARGUMENT, "NULL");

    assert_fails_null(amp_replica_new(world, NULL, NULL), AMP_ERR_ARGUMENT, "NULL");
    assert_fails_null(replica_with(LIST(w), AMP_INT64, 64), AMP_ERR_ARGUMENT, "int64");
    assert_fails_null(replica_with(LIST(w), (amp_dtype)99, 64), AMP_ERR_ARGUMENT, "exchange_dtype");
    assert_fails_null(replica_with(LIST(w), AMP_FLOAT32, 0), AMP_ERR_ARGUMENT, "bucket_bytes is 0");
    assert_fails_null(replica_with(LIST(w), AMP_FLOAT32, INT64_MAX), AMP_ERR_ARGUMENT, "bucket");
    assert_fails_null(amp_replica_new(world, LIST(amp_neg(w)), NULL), AMP_ERR_STATE, "no leaf");
    assert_fails(amp_replica_set_samples(amp_replica_new(world, LIST(w), NULL), -1),
                 AMP_ERR_ARGUMENT, "-1");
    assert_fails(amp_replica_exchange(NULL), AMP_ERR_ARGUMENT, "NULL");
}

int main(void)
{
    join_ranks(1);
    const struct CMUnitTest tests[] = {
        SCOPED(collectives_and_replicas_change_nothing),
        SCOPED(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
