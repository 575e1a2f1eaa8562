/* The scalers' reduction callback, with threads for ranks and a barrier for a transport. */
#include "core/fixture.h"

#include <math.h>
#include <pthread.h>

enum { RANKS = 3, STEPS = 4, BAD_RANK = 1, BAD_STEP = 2 };

static pthread_barrier_t barrier;
static bool votes[RANKS];

typedef struct worker {
    int rank;
    double weight, scale;
    amp_status status;
} worker;

static amp_status vote(bool *overflow, void *user_data)
{
    votes[((const worker *)user_data)->rank] = *overflow;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < RANKS; i++)
        *overflow = *overflow || votes[i];
    pthread_barrier_wait(&barrier);
    return AMP_OK;
}

static amp_scaler_options options_with(amp_status (*reduce)(bool *, void *), void *user_data)
{
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.init_scale = 8;
    options.reduce_overflow = reduce;
    options.user_data = user_data;
    return options;
}

static float slope_for(const worker *self, int step)
{
    return self->rank == BAD_RANK && step == BAD_STEP ? INFINITY : 1;
}

static void *train_on_buffers(void *argument)
{
    worker *self = argument;
    amp_scaler_options options = options_with(vote, self);
    amp_raw_scaler *scaler = amp_raw_scaler_new(&options);
    for (int step = 0; step < STEPS; step++) {
        float gradient = slope_for(self, step) * amp_raw_scaler_get_scale(scaler);
        bool overflow = false;
        amp_raw_scaler_unscale(scaler, &(amp_array){&gradient, AMP_FLOAT32, 1}, 1, &overflow);
        self->weight -= overflow ? 0 : gradient;
        amp_raw_scaler_update(scaler, overflow);
    }
    self->scale = amp_raw_scaler_get_scale(scaler);
    self->status = amp_error_code();
    amp_release(scaler);
    return NULL;
}

static void *train_on_tensors(void *argument)
{
    worker *self = argument;
    amp_scope scope = amp_scope_begin();
    amp_scaler_options options = options_with(vote, self);
    amp_scaler *scaler = amp_scaler_new("cpu", &options);
    amp_tensor *weight = WEIGHTS("cpu", 0);
    amp_optimizer *optimizer = amp_sgd(LIST(weight), 1);
    for (int step = 0; step < STEPS; step++) {
        amp_backward(amp_scaler_scale(scaler, amp_mul(weight, amp_scalar(slope_for(self, step)))));
        amp_scaler_step(scaler, optimizer);
        amp_scaler_update(scaler);
        amp_optimizer_zero_grad(optimizer);
    }
    self->weight = amp_item(weight);
    self->scale = amp_scaler_get_scale(scaler);
    self->status = amp_scope_end(scope);
    return NULL;
}

TEST(all_skip_the_step_in_which_one_overflows)
{
    void *(*const loops[])(void *) = {train_on_buffers, train_on_tensors};
    assert_int_equal(pthread_barrier_init(&barrier, NULL, RANKS), 0);
    for (int32_t loop = 0; loop < LENGTH(loops); loop++) {
        worker workers[RANKS];
        pthread_t threads[RANKS];
        for (int i = 0; i < RANKS; i++) {
            workers[i] = (worker){.rank = i};
            assert_int_equal(pthread_create(&threads[i], NULL, loops[loop], &workers[i]), 0);
        }
        for (int i = 0; i < RANKS; i++)
            assert_int_equal(pthread_join(threads[i], NULL), 0);
        for (int i = 0; i < RANKS; i++) {
            assert_ok(workers[i].status);
            assert_near(workers[i].weight, 1 - STEPS, 0);
            assert_near(workers[i].scale, 4, 0);
        }
    }
    pthread_barrier_destroy(&barrier);
}

typedef struct script {
    int calls;
    bool heard;
    amp_status status;
} script;

static amp_status deny_any_overflow(bool *overflow, void *user_data)
{
    script *self = user_data;
    self->calls++;
    self->heard = *overflow;
    *overflow = false;
    return amp_error_set(self->status, "the link is down");
}

TEST(no_failure_and_no_callback_hides_an_overflow)
{
    script said = {0};
    amp_scaler_options options = options_with(deny_any_overflow, &said);
    amp_raw_scaler *scaler = amp_raw_scaler_new(&options);
    float gradient = NAN;
    amp_array array = {&gradient, AMP_FLOAT32, 1};
    bool overflow = false;
    assert_ok(amp_raw_scaler_unscale(scaler, &array, 1, &overflow));
    assert_true(overflow && said.heard);

    said.heard = false;
    assert_fails(amp_raw_scaler_unscale(scaler, NULL, 1, &overflow), AMP_ERR_ARGUMENT, "NULL");
    assert_true(overflow && said.heard && said.calls == 2);

    gradient = 8;
    said.status = AMP_ERR_IO;
    assert_fails(amp_raw_scaler_unscale(scaler, &array, 1, &overflow), AMP_ERR_IO, "link is down");
    assert_true(overflow && !said.heard);

    options.enabled = false;
    gradient = 8;
    assert_ok(amp_raw_scaler_unscale(amp_raw_scaler_new(&options), &array, 1, &overflow));
    assert_true(!overflow && gradient == 8 && said.calls == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSCOPED(all_skip_the_step_in_which_one_overflows),
        SCOPED(no_failure_and_no_callback_hides_an_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
