/* Whole runs on any number of ranks. An argument picks tests by name. */
#include "core/trainer.h"
#include "distributed/ranks.h"

#include <math.h>

/* Also the size of the batch, which no number of ranks here divides. */
enum { WIDTH = 17 };
enum { STEPS = 20, BUCKET_BYTES = 100 };

/* Makes the trainer one of the ranks', and returns its part of the batch. */
static double split(trainer *model, amp_dtype exchange_dtype)
{
    int64_t first = WIDTH * rank / ranks, count = WIDTH * (rank + 1) / ranks - first;
    model->x = amp_narrow(model->x, 0, first, count);
    model->labels = amp_narrow(model->labels, 0, first, count);
    amp_list *state = amp_module_get_state(model->net);
    assert_ok(amp_replica_set_samples(replica_with(state, exchange_dtype, BUCKET_BYTES), count));
    return (double)count / WIDTH;
}

static double step_together(const trainer *model, double part)
{
    double loss = NAN;
    assert_ok(trainer_step(model, &loss));
    amp_tensor *whole = vector("cpu", AMP_FLOAT64, VALUES(part * loss));
    assert_ok(amp_comm_all_reduce(world, whole, AMP_COMM_SUM));
    return amp_item(whole);
}

DEVICE_TEST(losses_follow_those_of_the_whole_batch)
{
    trainer_setup setup = {device, AMP_FLOAT32, WIDTH, 1};
    trainer alone = trainer_new(setup), together = trainer_new(setup);
    double part = split(&together, AMP_DTYPE_DEFAULT), expected = NAN;
    for (int step = 0; step < STEPS; step++) {
        assert_ok(trainer_step(&alone, &expected));
        assert_near(step_together(&together, part), expected, 1e-5);
    }
    assert_true(expected < 1);
}

/* The trainer's float16 clips its gradients too. */
DEVICE_TEST(weights_stay_bit_identical_in_every_precision)
{
    const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    for (int32_t i = 0; i < LENGTH(dtypes) * LENGTH(dtypes); i++) {
        trainer model = trainer_new((trainer_setup){device, dtypes[i / LENGTH(dtypes)], WIDTH, 1});
        double part = split(&model, dtypes[i % LENGTH(dtypes)]), loss = NAN;
        for (int step = 0; step < STEPS; step++) {
            loss = step_together(&model, part);
            assert_true(is_same_on_all_ranks(fingerprint(model.parameters)));
        }
        assert_true(loss < 1);
    }
}

static bool is_last(void)
{
    return rank == ranks - 1;
}

DEVICE_TEST(an_inf_in_one_ranks_data_skips_the_step_on_all)
{
    const amp_dtype exchanges[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    for (int32_t i = 0; i < LENGTH(exchanges); i++) {
        trainer model = trainer_new((trainer_setup){device, AMP_FLOAT16, WIDTH, 1});
        split(&model, exchanges[i]);
        uint64_t before = fingerprint(model.parameters);
        trainer poisoned = model;
        poisoned.x = amp_mul(model.x, amp_scalar(is_last() ? INFINITY : 1));
        assert_ok(trainer_step(&poisoned, NULL));
        assert_false(amp_scaler_last_step_applied(model.scaler));
        assert_int_equal(fingerprint(model.parameters), before);
        assert_near(amp_scaler_get_scale(model.scaler), 512, 0);

        assert_ok(trainer_step(&model, NULL));
        assert_true(amp_scaler_last_step_applied(model.scaler));
    }
}

DEVICE_TEST(an_inf_that_no_exchange_carries_is_still_everyones)
{
    amp_tensor *shared = WEIGHTS(device, 0), *own = WEIGHTS(device, 0);
    assert_non_null(amp_replica_new(world, LIST(shared), NULL));
    amp_optimizer *optimizer = amp_sgd(LIST(shared), 1), *own_optimizer = amp_sgd(LIST(own), 1);
    amp_scaler *scaler = amp_scaler_new(device, NULL);
    amp_tensor *poison = amp_scalar(is_last() ? INFINITY : 0);

    assert_ok(amp_backward(amp_scaler_scale(scaler, shared)));
    assert_ok(amp_add_inplace(amp_get_grad(shared), poison));
    assert_ok(amp_scaler_step(scaler, optimizer));
    assert_ok(amp_scaler_update(scaler));
    assert_ok(amp_optimizer_zero_grad(optimizer));
    assert_values(shared, 0);
    assert_near(amp_scaler_get_scale(scaler), 32768, 0);

    /* In a parameter of one rank's own, it lowers all the scales. */
    assert_ok(amp_backward(amp_scaler_scale(scaler, amp_add(shared, amp_mul(own, poison)))));
    assert_ok(amp_scaler_step(scaler, optimizer));
    assert_ok(amp_scaler_step(scaler, own_optimizer));
    assert_ok(amp_scaler_update(scaler));
    assert_near(element(shared, 0), -1, 1e-6);
    assert_near(amp_scaler_get_scale(scaler), 16384, 0);
}

TEST(ranks_with_different_scales_do_not_step)
{
    amp_tensor *w = WEIGHTS("cpu", 0);
    assert_non_null(amp_replica_new(world, LIST(w), NULL));
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.init_scale = is_last() ? 1024 : 8;
    amp_scaler *scaler = amp_scaler_new("cpu", &options);
    assert_ok(amp_backward(amp_scaler_scale(scaler, w)));
    assert_fails(amp_scaler_step(scaler, amp_sgd(LIST(w), 1)), AMP_ERR_STATE, "loss scale of 1024");
    assert_values(w, 0);
}

int main(int argc, char **argv)
{
    join_ranks(2);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(losses_follow_those_of_the_whole_batch),
        SCOPED_ON_EACH_DEVICE(weights_stay_bit_identical_in_every_precision),
        SCOPED_ON_EACH_DEVICE(an_inf_in_one_ranks_data_skips_the_step_on_all),
        SCOPED_ON_EACH_DEVICE(an_inf_that_no_exchange_carries_is_still_everyones),
        SCOPED(ranks_with_different_scales_do_not_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
