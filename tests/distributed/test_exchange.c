/* What one backward leaves on three ranks. With samples 1, 1 and 2, all the means here are exact.
 */
#include "distributed/ranks.h"

#include <math.h>

/* So small that a few values make several buckets, and more than can be in flight at once. */
enum { BUCKET_BYTES = 12 };

/* The weighted mean of these over the ranks is 5. */
#define OWN (4.0 * rank)
#define MEAN 5.0

static amp_replica *replicate(const amp_list *state)
{
    amp_replica *replica = replica_with(state, AMP_DTYPE_DEFAULT, BUCKET_BYTES);
    assert_ok(amp_replica_set_samples(replica, rank == 2 ? 2 : 1));
    return replica;
}

/* A loss whose gradient is `slope` everywhere. */
static amp_tensor *sloped(amp_tensor *w, double slope)
{
    return amp_sum(amp_mul(w, amp_scalar(slope)));
}

DEVICE_TEST(all_start_from_rank_zeros_state_and_get_the_weighted_mean)
{
    amp_tensor *tied = WEIGHTS(device, rank + 1, 7),
               *empty = trainable(amp_zeros(AMP_DIMS(0), AMP_FLOAT32, device));
    amp_tensor *narrow = trainable(vector(device, AMP_BFLOAT16, VALUES(rank)));
    amp_tensor *count = vector(device, AMP_INT64, VALUES(9 - rank));
    replicate(LIST(tied, empty, narrow, count, tied));
    assert_values(tied, 1, 7);
    assert_values(count, 9);

    amp_tensor *loss = amp_add(sloped(tied, OWN), amp_add(sloped(tied, 1), sloped(empty, 1)));
    assert_ok(amp_backward(amp_add(loss, sloped(narrow, -OWN))));
    assert_values(amp_get_grad(tied), MEAN + 1, MEAN + 1);
    assert_values(amp_get_grad(narrow), -MEAN);
    assert_dtype(amp_get_grad(narrow), AMP_BFLOAT16);
}

TEST(float64_keeps_its_precision)
{
    amp_tensor *w = trainable(vector("cpu", AMP_FLOAT64, VALUES(0)));
    replicate(LIST(w));
    assert_ok(amp_backward(sloped(w, OWN + 0x1p-40)));
    assert_values(amp_get_grad(w), MEAN + 0x1p-40);
}

/* A 16-bit sum would lose the 1 beside 8192, and three times 49152 overflows float16. */
TEST(sixteen_bits_halve_the_bytes_and_are_summed_in_float32)
{
    const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    for (int32_t i = 0; i < LENGTH(dtypes); i++) {
        amp_tensor *w = WEIGHTS("cpu", 0, 0, 0);
        amp_replica_set_samples(replica_with(LIST(w), dtypes[i], 64), rank == 2 ? 2 : 1);
        const double cancelling[] = {8192, 1, -4096};
        int64_t before = bytes_sent();
        assert_ok(amp_backward(amp_sum(amp_mul(w, FLOATS("cpu", cancelling[rank], 49152, OWN)))));
        assert_values(amp_get_grad(w), 0.25, 49152, MEAN);
        assert_dtype(amp_get_grad(w), AMP_FLOAT32);
        /* Two thirds of the values, twice. */
        assert_int_equal(bytes_sent() - before, 4 * amp_dtype_size(dtypes[i]));
    }
}

TEST(a_gradient_that_some_ranks_lack_counts_as_zero_and_one_that_all_lack_stays_absent)
{
    amp_tensor *common = WEIGHTS("cpu", 0), *rare = WEIGHTS("cpu", 0, 0), *idle = WEIGHTS("cpu", 0);
    replicate(LIST(common, rare, idle));
    amp_tensor *loss = sloped(common, OWN);
    assert_ok(amp_backward(rank == 1 ? amp_add(loss, sloped(rare, 8)) : loss));
    assert_values(amp_get_grad(common), MEAN);
    assert_values(amp_get_grad(rare), 2, 2);
    assert_true(amp_is_none(amp_get_grad(idle)));
}

TEST(a_rank_with_no_samples_is_ignored)
{
    amp_tensor *w = WEIGHTS("cpu", 0), *idle = WEIGHTS("cpu", 0);
    amp_replica *replica = replicate(LIST(w, idle));
    assert_ok(amp_replica_set_samples(replica, rank > 0));
    assert_ok(amp_backward(rank ? sloped(w, OWN) : amp_add(sloped(w, NAN), sloped(idle, 1))));
    assert_values(amp_get_grad(w), 6);
    assert_true(amp_is_none(amp_get_grad(idle)));

    assert_ok(amp_replica_set_samples(replica, 0));
    assert_fails(amp_backward(sloped(w, 1)), AMP_ERR_STATE, "no rank has any samples");
}

DEVICE_TEST(a_rank_with_no_loss_exchanges_and_steps_with_the_others)
{
    amp_tensor *w = WEIGHTS(device, 0);
    amp_replica *replica = replicate(LIST(w));
    amp_optimizer *optimizer = amp_sgd(LIST(w), 1);
    amp_scaler *scaler = amp_scaler_new(device, NULL);
    assert_ok(amp_replica_set_samples(replica, rank > 0));
    assert_ok(rank ? amp_backward(amp_scaler_scale(scaler, sloped(w, OWN)))
                   : amp_replica_exchange(replica));
    assert_ok(amp_scaler_step(scaler, optimizer));
    assert_ok(amp_scaler_update(scaler));
    assert_values(w, -6);
}

DEVICE_TEST(accumulating_sends_nothing_until_it_ends)
{
    amp_tensor *w = WEIGHTS(device, 0), *early = WEIGHTS(device, 0);
    amp_replica *replica = replicate(LIST(w, early));
    int64_t before = bytes_sent();
    assert_ok(amp_replica_set_accumulating(replica, true));
    for (int32_t pass = 0; pass <= rank; pass++)
        assert_ok(amp_backward(amp_add(sloped(w, 4), sloped(early, 4))));
    assert_int_equal(bytes_sent(), before);
    amp_tensor *held = amp_get_grad(early);
    assert_values(held, OWN + 4);

    assert_ok(amp_replica_set_accumulating(replica, false));
    for (int32_t pass = 1; pass <= 2; pass++) {
        assert_ok(amp_backward(sloped(w, OWN)));
        assert_values(amp_get_grad(w), MEAN + 4 + pass * MEAN);
        assert_values(held, MEAN + 4);
    }
}

/* A copy of them all would take as much memory as sharding saves on two ranks. */
TEST(gradients_are_averaged_where_they_lie)
{
    const int64_t length = 1 << 16, bucket_bytes = 3 << 10;
    const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16};
    for (int32_t i = 0; i < LENGTH(dtypes); i++) {
        amp_tensor *w = trainable(amp_zeros(&length, 1, AMP_FLOAT32, "cpu"));
        amp_replica *replica = replica_with(LIST(w), dtypes[i], bucket_bytes);
        assert_ok(amp_replica_set_samples(replica, rank == 2 ? 2 : 1));
        assert_ok(amp_replica_set_accumulating(replica, true));
        assert_ok(amp_backward(sloped(w, OWN)));
        int64_t before = memory_of("cpu").bytes_in_use;
        assert_ok(amp_memory_reset_peak("cpu"));
        assert_ok(amp_replica_exchange(replica));
        assert_in_range(memory_of("cpu").peak_bytes_in_use - before, 0, 10 * bucket_bytes);
        assert_values(amp_sum(amp_get_grad(w)), MEAN * (double)length);
    }
}

DEVICE_TEST(a_transposed_gradient_gets_the_mean_whether_or_not_it_is_held)
{
    amp_tensor *rows = amp_zeros(AMP_DIMS(3, 2), AMP_FLOAT32, device);
    amp_tensor *w = trainable(amp_detach(amp_transpose(rows, 0, 1)));
    amp_tensor *slopes = amp_reshape(FLOATS(device, 1, 2, 3, 4, 5, 6), AMP_DIMS(2, 3));
    amp_replica *replica = replicate(LIST(w));
    for (int is_held = 0; is_held < 2; is_held++) {
        assert_ok(amp_set_grad(w, amp_none()));
        assert_ok(amp_replica_set_accumulating(replica, true));
        assert_ok(amp_backward(sloped(amp_mul(w, slopes), OWN)));
        amp_tensor *held = is_held ? amp_get_grad(w) : NULL;
        assert_ok(amp_replica_exchange(replica));
        assert_values(held ? held : amp_get_grad(w), 5, 10, 15, 20, 25, 30);
    }
}

TEST(parameters_may_be_frozen_and_thawed_by_all_ranks)
{
    amp_tensor *first = WEIGHTS("cpu", 0), *later = FLOATS("cpu", 0);
    replicate(LIST(first, later));
    assert_ok(amp_set_requires_grad(later, true));
    assert_ok(amp_set_requires_grad(first, rank == 1));
    assert_fails(amp_backward(sloped(later, OWN)), AMP_ERR_STATE, "out of step");
    assert_ok(amp_set_requires_grad(first, false));
    assert_ok(amp_backward(sloped(later, OWN)));
    assert_values(amp_get_grad(later), MEAN);
}

DEVICE_TEST(batch_norms_statistics_follow_the_first_rank_with_samples)
{
    for (int shares = 0; shares <= 1; shares++) {
        amp_module *norm = amp_nn_batch_norm(1, NULL);
        assert_ok(amp_module_to(norm, device, AMP_DTYPE_DEFAULT));
        amp_replica_options options;
        amp_replica_options_init(&options, sizeof options);
        options.broadcast_buffers = shares;
        amp_replica_set_samples(amp_replica_new(world, amp_module_get_state(norm), &options), rank);
        amp_tensor *x = amp_reshape(FLOATS(device, 0, 20 * rank), AMP_DIMS(2, 1));
        assert_ok(amp_backward(amp_sum(amp_forward(norm, x))));
        assert_near(amp_item(amp_module_buffer(norm, "running_mean")), shares ? 1 : rank, 1e-6);
    }
}

TEST(one_backward_serves_two_replicas)
{
    amp_tensor *first = WEIGHTS("cpu", 0, 0, 0, 0, 0), *second = WEIGHTS("cpu", 0, 0, 0, 0);
    replicate(LIST(first));
    replicate(LIST(second));
    amp_tensor *loss = sloped(rank == 1 ? first : second, OWN);
    assert_ok(amp_backward(amp_add(loss, sloped(rank == 1 ? second : first, OWN))));
    assert_values(amp_get_grad(first), MEAN, MEAN, MEAN, MEAN, MEAN);
    assert_values(amp_get_grad(second), MEAN, MEAN, MEAN, MEAN);
}

/* ---- Users' code inside backward ---- */

typedef struct intervention {
    amp_status (*act)(void *subject);
    void *subject;
} intervention;

static amp_status pass_on(amp_context *context, amp_tensor *const *tensors, int32_t count,
                          void *user_data)
{
    (void)count, (void)user_data;
    return amp_context_return(context, tensors[0]);
}

static amp_status act_and_pass_on(amp_context *context, amp_tensor *const *tensors, int32_t count,
                                  void *user_data)
{
    const intervention *self = user_data;
    amp_scope scope = amp_scope_begin();
    amp_status status = self->act(self->subject);
    amp_scope_end(scope);
    return status == AMP_OK ? pass_on(context, tensors, count, NULL) : status;
}

/* `x`, through a function that does something when backward gets to it. */
static amp_tensor *through(amp_tensor *x, intervention *action)
{
    amp_function function;
    amp_function_init(&function, sizeof function);
    function.forward = pass_on;
    function.backward = act_and_pass_on;
    function.user_data = action;
    return amp_list_tensor(amp_apply(&function, &x, 1), 0);
}

/* So that all ranks are known to have begun. */
static amp_status meet(void *unused)
{
    (void)unused;
    amp_comm_barrier(world);
    return amp_comm_barrier(world);
}

static amp_status note_bytes_sent(void *place)
{
    *(int64_t *)place = bytes_sent();
    return AMP_OK;
}

TEST(buckets_leave_while_backward_runs_even_from_a_checkpoint)
{
    for (int checkpointed = 0; checkpointed <= 1; checkpointed++) {
        amp_tensor *first = WEIGHTS("cpu", 1, 1, 1, 1);
        amp_module *last = amp_nn_linear(4, 1, false);
        amp_tensor *weight = amp_module_parameter(last, "weight");
        assert_ok(amp_module_set_checkpointed(last, checkpointed));
        replicate(LIST(first, weight));

        int64_t before = bytes_sent(), halfway = 0;
        intervention noting = {note_bytes_sent, &halfway}, meeting = {meet, NULL};
        amp_tensor *output = amp_forward(last, through(first, &noting));
        assert_ok(amp_backward(sloped(through(output, &meeting), OWN)));
        assert_in_range(halfway, before + 1, bytes_sent() - 1);
        assert_values(amp_get_grad(weight), MEAN, MEAN, MEAN, MEAN);
        assert_true(is_same_on_all_ranks(fingerprint(LIST(amp_get_grad(first)))));
    }
}

static amp_status run_inner_backward(void *parameter)
{
    amp_set_grad_enabled(true);
    amp_tensor *loss = sloped(parameter, OWN);
    amp_set_grad_enabled(false);
    return amp_backward(loss);
}

TEST(a_backward_inside_backward_joins_its_exchange)
{
    amp_tensor *outer = WEIGHTS("cpu", 0), *inner = WEIGHTS("cpu", 0);
    replicate(LIST(outer, inner));
    intervention action = {run_inner_backward, inner};
    assert_ok(amp_backward(sloped(through(through(outer, &action), &action), OWN)));
    assert_values(amp_get_grad(outer), MEAN);
    assert_values(amp_get_grad(inner), 2 * MEAN);

    assert_fails(amp_backward(amp_mul(through(outer, &action), inner)), AMP_ERR_STATE,
                 "after it was sent");
}

static amp_status fail_on_rank_one(void *unused)
{
    (void)unused;
    return rank == 1 ? amp_error_set(AMP_ERR_IO, "the disk is full") : AMP_OK;
}

TEST(a_backward_that_fails_on_one_rank_fails_on_all_and_they_can_go_on)
{
    amp_tensor *first = WEIGHTS("cpu", 1, 1, 1, 1), *last = WEIGHTS("cpu", 1, 1, 1, 1);
    replicate(LIST(first, last));
    intervention action = {fail_on_rank_one, NULL};
    assert_fails(amp_backward(amp_sum(amp_mul(through(first, &action), last))), AMP_ERR_IO,
                 rank == 1 ? "the disk is full"
                           : "rank 1 failed: backward of \"function\": the disk");
    assert_true(amp_is_none(amp_get_grad(first)) && amp_is_none(amp_get_grad(last)));

    assert_fails(rank ? amp_backward(sloped(last, 1)) : amp_comm_barrier(world), AMP_ERR_STATE,
                 "rank 0 is at a barrier, and rank 1 at the all-reduce");
    assert_ok(amp_backward(sloped(last, OWN)));
    assert_values(amp_get_grad(last), MEAN, MEAN, MEAN, MEAN);
}

TEST(ranks_count_by_what_their_means_divide_by)
{
    amp_tensor *w = WEIGHTS("cpu", 0);
    amp_replica *replica = replica_with(LIST(w), AMP_DTYPE_DEFAULT, BUCKET_BYTES);
    amp_tensor *x = amp_full(OWN, AMP_DIMS(rank == 2 ? 2 : 1), AMP_FLOAT32, "cpu");
    assert_ok(amp_backward(amp_mean(amp_mul(w, x))));
    assert_values(amp_get_grad(w), MEAN);

    amp_set_grad(w, amp_none());
    assert_ok(amp_backward(amp_sum(amp_mul(w, amp_mul(x, amp_scalar(3))))));
    assert_near(amp_item(amp_get_grad(w)), 20, 20 * 0x1p-22); /* sums count alike, by thirds */

    amp_set_grad(w, amp_none());
    assert_ok(rank == 0 ? amp_replica_exchange(replica)
                        : amp_backward(amp_mean(amp_mul(w, FLOATS("cpu", OWN)))));
    assert_values(amp_get_grad(w), 6);
}

TEST(a_replaced_buffer_is_shared_in_place_of_the_old_one)
{
    amp_tensor *w = WEIGHTS("cpu", 0), *old = FLOATS("cpu", 7), *fresh = FLOATS("cpu", rank + 1);
    amp_list *tensors = LIST(w);
    amp_list_append(tensors, "level", old);
    amp_replica *replica = replicate(tensors);
    assert_fails(amp_replica_replace_buffer(replica, "levle", fresh), AMP_ERR_ARGUMENT, "levle");
    assert_fails(amp_replica_replace_buffer(replica, "level", FLOATS("cpu", 1, 2)),
                 AMP_ERR_ARGUMENT, "shape");
    assert_ok(amp_replica_replace_buffer(replica, "level", fresh));
    assert_ok(amp_backward(sloped(w, OWN)));
    assert_values(fresh, 1);
    assert_values(old, 7);
}

int main(void)
{
    join_ranks(3);
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(all_start_from_rank_zeros_state_and_get_the_weighted_mean),
        SCOPED(float64_keeps_its_precision),
        SCOPED(sixteen_bits_halve_the_bytes_and_are_summed_in_float32),
        SCOPED(a_gradient_that_some_ranks_lack_counts_as_zero_and_one_that_all_lack_stays_absent),
        SCOPED(a_rank_with_no_samples_is_ignored),
        SCOPED_ON_EACH_DEVICE(a_rank_with_no_loss_exchanges_and_steps_with_the_others),
        SCOPED_ON_EACH_DEVICE(accumulating_sends_nothing_until_it_ends),
        SCOPED(gradients_are_averaged_where_they_lie),
        SCOPED_ON_EACH_DEVICE(a_transposed_gradient_gets_the_mean_whether_or_not_it_is_held),
        SCOPED(parameters_may_be_frozen_and_thawed_by_all_ranks),
        SCOPED_ON_EACH_DEVICE(batch_norms_statistics_follow_the_first_rank_with_samples),
        SCOPED(one_backward_serves_two_replicas),
        SCOPED(buckets_leave_while_backward_runs_even_from_a_checkpoint),
        SCOPED(a_backward_inside_backward_joins_its_exchange),
        SCOPED(a_backward_that_fails_on_one_rank_fails_on_all_and_they_can_go_on),
        SCOPED(ranks_count_by_what_their_means_divide_by),
        SCOPED(a_replaced_buffer_is_shared_in_place_of_the_old_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
