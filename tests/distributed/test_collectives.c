/* Collectives on three ranks, and what happens when the ranks disagree. */
#include "distributed/ranks.h"

#include <math.h>

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(each_rank_knows_its_place)
{
    amp_comm_info info;
    assert_ok(amp_comm_get_info(world, &info, sizeof info));
    assert_true(ranks == 3 && info.local_size == 3 && info.local_rank == rank);
    assert_ptr_equal(amp_comm_world(), world);
}

DEVICE_TEST(every_op_reduces_every_dtype)
{
    const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16, AMP_INT64};
    const double expected[][2] = {[AMP_COMM_SUM] = {3, -6},
                                  [AMP_COMM_MEAN] = {1, -2},
                                  [AMP_COMM_MIN] = {0, -4},
                                  [AMP_COMM_MAX] = {2, 0}};
    for (int32_t i = 0; i < LENGTH(dtypes); i++) {
        for (int32_t op = 0; op < LENGTH(expected); op++) {
            if (op == AMP_COMM_MEAN && dtypes[i] == AMP_INT64)
                continue;
            amp_tensor *x = vector(device, dtypes[i], VALUES(rank, -2 * rank));
            assert_ok(amp_comm_all_reduce(world, x, (amp_comm_op)op));
            assert_values(x, expected[op][0], expected[op][1]);
        }
    }
    amp_tensor *flags = vector(device, AMP_BOOL, VALUES(rank > 0, false));
    assert_ok(amp_comm_all_reduce(world, flags, AMP_COMM_SUM));
    assert_values(flags, true, false);
}

TEST(a_nan_on_any_rank_reaches_all)
{
    const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_FLOAT64};
    for (int i = 0; i < 2; i++)
        for (int op = AMP_COMM_SUM; op <= AMP_COMM_MAX; op++) {
            double values[] = {1, 2, 3};
            values[rank] = NAN;
            amp_tensor *x = vector("cpu", dtypes[i], VALUES(values[0], values[1], values[2]));
            assert_ok(amp_comm_all_reduce(world, x, (amp_comm_op)op));
            assert_values(amp_eq(x, x), false, false, false);
        }
}

TEST(sixteen_bits_are_summed_in_thirty_two)
{
    amp_tensor *x = vector("cpu", AMP_BFLOAT16, VALUES(rank == 0 ? 256 : 1, rank == 2 ? 256 : 1));
    assert_ok(amp_comm_all_reduce(world, x, AMP_COMM_SUM));
    assert_values(x, 258, 258);
}

DEVICE_TEST(a_view_is_written_through)
{
    amp_tensor *x = FLOATS(device, rank, 10, 2 * rank, 20);
    amp_tensor *every_other = amp_slice(x, 0, 0, 4, 2);
    assert_ok(amp_comm_broadcast(world, every_other, 2));
    assert_values(x, 2, 10, 4, 20);
    assert_ok(amp_comm_all_reduce(world, every_other, AMP_COMM_SUM));
    assert_values(x, 6, 10, 12, 20);
    assert_ok(amp_comm_broadcast(world, amp_narrow(x, 0, 0, 0), 1));
    assert_ok(amp_comm_all_reduce(world, amp_narrow(x, 0, 0, 0), AMP_COMM_MEAN));
}

TEST(ranks_at_different_calls_all_fail_and_can_go_on)
{
    amp_tensor *x = FLOATS("cpu", 1, 2);
    assert_fails(rank == 2 ? amp_comm_barrier(world) : amp_comm_all_reduce(world, x, AMP_COMM_SUM),
                 AMP_ERR_STATE, "rank 0 is at a sum of float32 [2], and rank 2 at a barrier");
    assert_fails(amp_comm_broadcast(world, x, rank), AMP_ERR_STATE,
                 "rank 1 at a broadcast from rank 1");
    assert_fails(amp_comm_all_reduce(world, amp_narrow(x, 0, 0, rank), AMP_COMM_MAX), AMP_ERR_STATE,
                 "a maximum of float32 [1]");
    assert_ok(amp_comm_all_reduce(world, x, AMP_COMM_SUM));
    assert_values(x, 3, 6);
}

TEST(the_first_line_that_differs_is_quoted)
{
    assert_ok(amp_comm_check_same(world, "a\nb"));
    assert_fails(amp_comm_check_same(world, rank == 1 ? "a\nc\nd" : "a\nb\ne"), AMP_ERR_ARGUMENT,
                 "rank 0 has \"b\", and rank 1 has \"c\"");
    assert_fails(amp_comm_check_same(world, rank == 2 ? "a\n" : "a"), AMP_ERR_ARGUMENT,
                 "rank 0 has nothing more, and rank 2 has \"\"");
}

TEST(replicas_must_be_of_one_model)
{
    amp_module *wider = amp_nn_linear(4, rank == 2 ? 3 : 2, true);
    assert_fails_null(amp_replica_new(world, amp_module_get_state(wider), NULL), AMP_ERR_ARGUMENT,
                      "\"weight: float32 [2, 4]\", and rank 2 has \"weight: float32 [3, 4]\"");
    amp_module *longer = amp_nn_linear(4, 2, rank == 1);
    assert_fails_null(amp_replica_new(world, amp_module_get_state(longer), NULL), AMP_ERR_ARGUMENT,
                      "\"the end of the model\", and rank 1 has \"bias: float32 [2]\"");

    amp_tensor *w = WEIGHTS("cpu", rank), *other = WEIGHTS("cpu", 1);
    assert_fails_null(replica_with(LIST(w), rank ? AMP_BFLOAT16 : AMP_FLOAT32, 64),
                      AMP_ERR_ARGUMENT, "exchange_dtype bfloat16");
    assert_fails_null(replica_with(LIST(rank ? w : FLOATS("cpu", 1)), AMP_FLOAT32, 64),
                      AMP_ERR_ARGUMENT, "not trained");
    assert_fails_null(replica_with(LIST(w, rank ? w : other), AMP_FLOAT32, 64), AMP_ERR_ARGUMENT,
                      "tied to entry 1");
    assert_values(w, rank);
}

TEST(a_parameter_has_one_replica_for_as_long_as_that_lives)
{
    amp_tensor *w = WEIGHTS("cpu", 1);
    amp_scope scope = amp_scope_begin();
    assert_non_null(amp_replica_new(world, LIST(w), NULL));
    assert_fails_null(amp_replica_new(world, LIST(w), NULL), AMP_ERR_STATE, "another replica");
    assert_ok(amp_scope_end(scope));
    assert_ok(amp_backward(amp_mul(w, amp_scalar(rank))));
    assert_values(amp_get_grad(w), rank);
    assert_non_null(amp_replica_new(world, LIST(w), NULL));
}

TEST(a_forked_child_is_no_rank_and_its_exit_ends_nothing)
{
    pid_t child = fork();
    if (child == 0)
        exit(amp_comm_barrier(world) == AMP_ERR_STATE ? 7 : 1);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 7);
    assert_ok(amp_comm_barrier(world));
}

int main(void)
{
    join_ranks(3);
    const struct CMUnitTest tests[] = {
        SCOPED(each_rank_knows_its_place),
        SCOPED_ON_EACH_DEVICE(every_op_reduces_every_dtype),
        SCOPED(a_nan_on_any_rank_reaches_all),
        SCOPED(sixteen_bits_are_summed_in_thirty_two),
        SCOPED_ON_EACH_DEVICE(a_view_is_written_through),
        SCOPED(ranks_at_different_calls_all_fail_and_can_go_on),
        SCOPED(the_first_line_that_differs_is_quoted),
        SCOPED(replicas_must_be_of_one_model),
        SCOPED(a_parameter_has_one_replica_for_as_long_as_that_lives),
        SCOPED(a_forked_child_is_no_rank_and_its_exit_ends_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
