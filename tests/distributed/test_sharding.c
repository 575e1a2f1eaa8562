/* Sharded optimizers. Only rank 0 has samples, so the mean gradient is exactly its own, and a
 * sharded run must give the bits of one process. */
#include "distributed/ranks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 4, BUCKET_BYTES = 4096, FROZEN = 3, UNUSED = 4 };

typedef struct run {
    amp_list *weights;
    amp_optimizer *optimizer;
    amp_replica *replica;
} run;

static amp_tensor *noise(const int64_t *shape, int32_t ndim, amp_dtype dtype, const char *device,
                         uint64_t seed)
{
    amp_tensor *values = amp_zeros(shape, ndim, AMP_FLOAT32, "cpu");
    float *data = amp_tensor_mutable_data(values);
    for (int64_t i = 0; i < amp_tensor_numel(values); i++)
        data[i] = (float)next_uniform(&seed) - 0.5F;
    return amp_to_device(amp_cast(values, dtype), device);
}

/* One weight is most of the model, and spans several buckets. The last is transposed in memory, and
 * float32 whatever the others are. */
static run run_new(const char *device, amp_dtype dtype, amp_optimizer_options options)
{
    static const int64_t shapes[][2] = {{1, 5}, {70, 51}, {0, 3}, {9, 100}, {3, 50}};
    run self = {.weights = amp_list_new()};
    for (int32_t i = 0; i < LENGTH(shapes); i++) {
        amp_tensor *weight = noise(shapes[i], 2, dtype, device, i + 1);
        amp_list_append(self.weights, (char[]){(char)('a' + i), 0},
                        i == FROZEN ? weight : trainable(weight));
    }
    amp_tensor *last = noise((int64_t[]){20, 30}, 2, AMP_FLOAT32, device, 9);
    amp_list_append(self.weights, "t", trainable(amp_detach(amp_transpose(last, 0, 1))));
    self.optimizer = amp_optimizer_new(self.weights, &options);
    assert_non_null(self.optimizer);
    return self;
}

static run sharded(run self, bool reduce_scatter)
{
    self.replica = replica_with(self.weights, AMP_DTYPE_DEFAULT, BUCKET_BYTES);
    assert_ok(amp_replica_set_samples(self.replica, rank == 0));
    assert_ok(amp_replica_shard_optimizer(self.replica, self.optimizer, reduce_scatter));
    return self;
}

static amp_optimizer_options options_for(amp_algorithm algorithm)
{
    amp_optimizer_options options;
    amp_optimizer_options_init(&options, sizeof options, algorithm);
    options.lr = 0.01;
    options.momentum = algorithm == AMP_SGD ? 0.9 : 0;
    return options;
}

static run adamw_run(void)
{
    return run_new("cpu", AMP_FLOAT32, options_for(AMP_ADAMW));
}

static amp_tensor *loss_of(const run *self)
{
    amp_tensor *loss = NULL;
    for (int64_t i = 0; i < amp_list_count(self->weights); i++) {
        amp_tensor *weight = amp_list_tensor(self->weights, i);
        amp_tensor *term = amp_sum(amp_cast(amp_mul(weight, weight), AMP_FLOAT32));
        if (i != UNUSED)
            loss = loss ? amp_add(loss, term) : term;
    }
    return loss;
}

static void take_steps(const run *self, int count)
{
    for (int step = 0; step < count; step++) {
        assert_ok(amp_backward(loss_of(self)));
        assert_ok(amp_optimizer_step(self->optimizer));
        assert_ok(amp_optimizer_zero_grad(self->optimizer));
    }
}

#define assert_same_weights(a, b)                                                                  \
    assert_int_equal(fingerprint((a).weights), fingerprint((b).weights))

/* ---- Files ---- */

static char folder[64];

typedef struct path {
    char text[96];
} path;

static path path_of(const char *name)
{
    path joined;
    snprintf(joined.text, sizeof joined.text, "%s/%s", folder, name);
    return joined;
}

static int make_folder(void **unused)
{
    (void)unused;
    amp_scope scope = amp_scope_begin();
    amp_tensor *name = amp_zeros((int64_t[]){sizeof folder}, 1, AMP_UINT8, "cpu");
    char *text = memcpy(amp_tensor_mutable_data(name), "/tmp/ampkit-shards-XXXXXX", 26);
    bool is_made = rank != 0 || mkdtemp(text);
    amp_comm_broadcast(world, name, 0);
    memcpy(folder, text, sizeof folder);
    return amp_scope_end(scope) != AMP_OK || !is_made;
}

static int remove_folder(void **unused)
{
    (void)unused;
    if (amp_comm_barrier(world) != AMP_OK || rank != 0)
        return 0;
    unlink(path_of("alone").text);
    unlink(path_of("sharded").text);
    return rmdir(folder);
}

static amp_training_state state_of(const run *self)
{
    amp_training_state state;
    amp_training_state_init(&state, sizeof state);
    state.weights = self->weights;
    state.optimizers = &self->optimizer;
    state.optimizer_count = 1;
    return state;
}

static amp_status save(const run *self, const char *name)
{
    amp_training_state state = state_of(self);
    return amp_training_state_save(path_of(name).text, &state, 0);
}

static void assert_files_are_equal(void)
{
    const amp_file *ours = amp_file_read(path_of("sharded").text, 1 << 20);
    const amp_file *theirs = amp_file_read(path_of("alone").text, 1 << 20);
    assert_int_equal(amp_file_size(ours), amp_file_size(theirs));
    assert_true(memcmp(amp_file_data(ours), amp_file_data(theirs), amp_file_size(ours)) == 0);
}

static void save_both(const run *alone, const run *together)
{
    assert_ok(amp_comm_barrier(world)); /* after which no rank reads the old files */
    if (rank == 0)
        assert_ok(save(alone, "alone"));
    assert_ok(save(together, "sharded"));
    assert_files_are_equal();
}

/* ---- Tests ---- */

static void check_against_one_process(const char *device, amp_dtype dtype,
                                      amp_optimizer_options options, bool reduce_scatter)
{
    run alone = run_new(device, dtype, options), together = run_new(device, dtype, options);
    take_steps(&alone, 1 + STEPS);
    take_steps(&together, 1); /* so that there is state to be sharded */
    together = sharded(together, reduce_scatter);
    take_steps(&together, STEPS);
    assert_same_weights(together, alone);
    save_both(&alone, &together);

    run resumed = sharded(run_new(device, dtype, options), reduce_scatter);
    amp_training_state state = state_of(&resumed);
    assert_ok(amp_training_state_load(path_of("alone").text, &state, NULL));
    take_steps(&alone, STEPS);
    take_steps(&resumed, STEPS);
    assert_same_weights(resumed, alone);
}

DEVICE_TEST(steps_and_files_have_the_bits_of_one_process)
{
    for (amp_algorithm algorithm = 0; amp_algorithm_name(algorithm); algorithm++) {
        bool has_fused_kernel = strcmp(device, "cpu") == 0;
        if (algorithm == AMP_ADAMW8BIT && !has_fused_kernel)
            continue;
        amp_optimizer_options options = options_for(algorithm);
        check_against_one_process(device, AMP_FLOAT32, options, algorithm % 2 == 0);
        check_against_one_process(device, AMP_BFLOAT16, options, algorithm % 2 == 1);
        options.master_weights = true;
        if (algorithm >= AMP_ADAMW && has_fused_kernel)
            check_against_one_process(device, AMP_BFLOAT16, options, true);
    }
}

/* SGD's update is proportional to the clipping factor, whose norm is summed in another order. */
TEST(clipping_is_by_the_norm_of_all_shards)
{
    amp_optimizer_options options = options_for(AMP_SGD);
    options.lr = options.max_grad_norm = 1;
    run alone = run_new("cpu", AMP_FLOAT32, options);
    run together = sharded(run_new("cpu", AMP_FLOAT32, options), true);
    take_steps(&alone, STEPS);
    take_steps(&together, STEPS);
    for (int64_t i = 0; i < 3570; i += 51)
        assert_near(element(amp_list_tensor(together.weights, 1), i),
                    element(amp_list_tensor(alone.weights, 1), i), 1e-6);
    assert_true(is_same_on_all_ranks(fingerprint(together.weights)));
}

static int64_t weight_bytes_sent(void)
{
    amp_comm_info info = {0};
    amp_comm_get_info(world, &info, sizeof info);
    return info.weight_bytes_sent;
}

TEST(an_inf_in_one_shard_skips_the_step_on_all_ranks)
{
    run alone = adamw_run(), together = sharded(adamw_run(), true);
    amp_scaler *scaler = amp_scaler_new("cpu", NULL);
    amp_tensor *poison =
        amp_mul(amp_sum(amp_list_tensor(together.weights, 0)), amp_scalar(INFINITY));
    for (int step = 0; step < 2; step++) {
        int64_t before = weight_bytes_sent();
        amp_tensor *loss = step == 0 ? amp_add(loss_of(&together), poison) : loss_of(&together);
        assert_ok(amp_backward(amp_scaler_scale(scaler, loss)));
        assert_ok(amp_scaler_step(scaler, together.optimizer));
        assert_ok(amp_scaler_update(scaler));
        assert_ok(amp_optimizer_zero_grad(together.optimizer));
        assert_int_equal(weight_bytes_sent() > before, step == 1);
        take_steps(&alone, step);
        assert_same_weights(together, alone);
    }
}

TEST(a_rank_keeps_its_share_of_one_tensor_and_sends_no_more_than_an_all_reduce)
{
    const int64_t share = 1 << 14, length = share * ranks;
    amp_tensor *weight = trainable(amp_zeros(&length, 1, AMP_FLOAT32, "cpu"));
    amp_list *weights = amp_list_new();
    amp_list_append(weights, "w", weight);
    amp_list_append(weights, "frozen", amp_zeros(&length, 1, AMP_FLOAT32, "cpu"));
    amp_optimizer *optimizer = amp_adamw(weights, 1);
    assert_ok(amp_replica_shard_optimizer(amp_replica_new(world, weights, NULL), optimizer, true));
    int64_t sent = bytes_sent() + weight_bytes_sent();
    assert_ok(amp_backward(amp_sum(weight)));
    int64_t held = memory_of("cpu").bytes_in_use;
    assert_ok(amp_optimizer_step(optimizer));
    assert_in_range(memory_of("cpu").bytes_in_use - held, 2 * share * 4, 2 * share * 4 + 1024);
    assert_int_equal(bytes_sent() + weight_bytes_sent() - sent, 2 * share * 4 * (ranks - 1));
}

TEST(a_parameter_may_be_thawed_and_the_optimizer_replaced)
{
    run alone = adamw_run(), together = sharded(adamw_run(), true);
    for (int round = 0; round < 2; round++) {
        take_steps(&alone, 2);
        take_steps(&together, 2);
        assert_same_weights(together, alone);
        trainable(amp_list_tensor(alone.weights, FROZEN));
        trainable(amp_list_tensor(together.weights, FROZEN));
    }
    amp_scope scope = amp_scope_begin();
    assert_ok(amp_replica_shard_optimizer(together.replica, amp_sgd(together.weights, 1), true));
    assert_ok(amp_scope_end(scope));
    assert_ok(amp_backward(loss_of(&together)));
    assert_non_null(amp_clip_grad_norm(together.weights, 1));
}

TEST(nothing_takes_a_shard_for_the_whole)
{
    run self = adamw_run();
    amp_list *whole = amp_optimizer_get_state(self.optimizer);
    self = sharded(self, true);
    assert_fails_null(amp_optimizer_get_state(self.optimizer), AMP_ERR_STATE, "is sharded");
    assert_fails_null(amp_optimizer_share_state(self.optimizer), AMP_ERR_STATE, "is sharded");
    assert_fails(amp_optimizer_adopt_state(self.optimizer, whole), AMP_ERR_STATE, "is sharded");
    assert_fails(amp_optimizer_add_group(self.optimizer, amp_list_new(), NULL), AMP_ERR_STATE,
                 "is sharded");
    for (int accumulates = 0; accumulates < 2; accumulates++) {
        assert_ok(amp_backward(loss_of(&self)));
        assert_fails_null(amp_clip_grad_norm(self.weights, 1), AMP_ERR_STATE, "max_grad_norm");
        assert_fails(amp_optimizer_step(amp_sgd(self.weights, 1)), AMP_ERR_STATE,
                     "another optimizer");
        assert_ok(amp_replica_set_accumulating(self.replica, accumulates));
        assert_fails(amp_backward(loss_of(&self)), AMP_ERR_STATE, "reduce-scattered");
    }
}

TEST(sharding_fails_on_all_ranks_or_on_none)
{
    run self = adamw_run();
    amp_replica *replica = amp_replica_new(world, self.weights, NULL);
    amp_optimizer *stray = amp_adamw(LIST(WEIGHTS("cpu", 1)), 1);
    amp_optimizer *partial = amp_adamw(LIST(amp_list_tensor(self.weights, 0)), 1);
    assert_fails(amp_replica_shard_optimizer(replica, rank == 1 ? stray : self.optimizer, false),
                 AMP_ERR_ARGUMENT, "is not the replica's");
    assert_fails(amp_replica_shard_optimizer(replica, partial, true), AMP_ERR_ARGUMENT, "lacks");
    assert_fails(amp_replica_shard_optimizer(replica, rank == 1 ? partial : self.optimizer, false),
                 AMP_ERR_STATE, "different tensors");
    assert_ok(amp_replica_shard_optimizer(replica, self.optimizer, false));
    assert_fails(amp_replica_shard_optimizer(replica, self.optimizer, false), AMP_ERR_STATE,
                 "sharded already");
}

TEST(a_save_fails_on_all_ranks_and_leaves_the_file)
{
    run alone = adamw_run(), together = sharded(adamw_run(), true);
    take_steps(&alone, 1);
    take_steps(&together, 1);
    save_both(&alone, &together);
    take_steps(&together, 1);
    assert_fails(save(&together, "missing/file"), AMP_ERR_IO, "cannot be written");
    assert_fails(rank == 0 ? save(&together, "sharded") : amp_comm_barrier(world), AMP_ERR_STATE,
                 "out of step");

    /* Halfway through the file, a rank lacks what rank 0 asks for. */
    if (rank == 1)
        assert_ok(amp_optimizer_set_state(together.optimizer,
                                          amp_optimizer_get_state(adamw_run().optimizer)));
    assert_fails(save(&together, "sharded"), AMP_ERR_STATE, "lacks state");

    assert_ok(amp_add_inplace(amp_list_tensor(together.weights, FROZEN), amp_scalar(NAN)));
    assert_fails(save(&together, "sharded"), AMP_ERR_STATE, "has diverged");
    assert_files_are_equal();
}

int main(void)
{
    join_ranks(2);
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(steps_and_files_have_the_bits_of_one_process),
        SCOPED(clipping_is_by_the_norm_of_all_shards),
        SCOPED(an_inf_in_one_shard_skips_the_step_on_all_ranks),
        SCOPED(a_rank_keeps_its_share_of_one_tensor_and_sends_no_more_than_an_all_reduce),
        SCOPED(a_parameter_may_be_thawed_and_the_optimizer_replaced),
        SCOPED(nothing_takes_a_shard_for_the_whole),
        SCOPED(sharding_fails_on_all_ranks_or_on_none),
        SCOPED(a_save_fails_on_all_ranks_and_leaves_the_file),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
