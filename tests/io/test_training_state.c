/* Saving a run and resuming it. */
#include "core/fixture.h"
#include "core/trainer.h"
#include "support/folder.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static amp_training_state state_of(const trainer *run)
{
    amp_training_state state;
    amp_training_state_init(&state, sizeof state);
    state.weights = amp_module_get_state(run->net);
    state.optimizers = &run->optimizer;
    state.optimizer_count = 1;
    state.scaler = run->scaler;
    return state;
}

static void save(const char *path, const trainer *run)
{
    amp_training_state state = state_of(run);
    assert_ok(amp_training_state_save(path, &state, 7));
}

static amp_status load(const char *path, const trainer *run)
{
    amp_training_state state = state_of(run);
    return amp_training_state_load(path, &state, NULL);
}

/* Its batches depend on the generator. */
static void take_steps(const trainer *run, int count)
{
    for (int step = 0; step < count; step++) {
        assert_ok(amp_fill_normal(run->x, 0, 1, amp_default_generator()));
        assert_ok(trainer_step(run, NULL));
    }
}

static trainer after_steps(const char *device, amp_dtype precision, int count)
{
    trainer run = trainer_new((trainer_setup){device, precision, 8, 1});
    amp_manual_seed(5);
    take_steps(&run, count);
    return run;
}

DEVICE_TEST(a_resumed_run_ends_with_the_same_bytes)
{
    const amp_dtype precisions[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    for (int32_t i = 0; i < LENGTH(precisions); i++) {
        trainer through = after_steps(device, precisions[i], 9);
        save("through", &through);
        for (int stop = 0; stop < 6; stop += 4) {
            trainer first = after_steps(device, precisions[i], stop);
            save("stopped", &first);
            trainer second = after_steps(device, precisions[i], 2);
            assert_ok(load("stopped", &second));
            take_steps(&second, 9 - stop);
            save("resumed", &second);
            assert_true(same_bytes("resumed", "through"));
            assert_false(same_bytes("stopped", "through"));
        }
    }
}

TEST(a_scaler_on_one_side_only_is_passed_over)
{
    trainer scaled = after_steps("cpu", AMP_FLOAT16, 4), plain = scaled;
    plain.scaler = NULL;
    save("scaled", &scaled);
    save("plain", &plain);
    trainer fresh = after_steps("cuda", AMP_FLOAT16, 0);
    assert_ok(load("scaled", &plain));
    assert_ok(load("plain", &fresh));
    assert_near(amp_scaler_get_scale(fresh.scaler), 1024, 0);
    assert_true(fingerprint(fresh.parameters) == fingerprint(scaled.parameters));
    assert_ok(load("scaled", &fresh));
    assert_near(amp_scaler_get_scale(fresh.scaler), 2048, 0);
}

/* Copies "good" to "edited", with one tensor replaced, or dropped for amp_none(). */
static void edit(const char *name, amp_tensor *value, const char *version)
{
    amp_list *before = amp_safetensors_load("good", "cpu"), *after = amp_list_new();
    for (int64_t i = 0; i < amp_list_count(before); i++)
        if (strcmp(amp_list_name(before, i), name) != 0)
            amp_list_append(after, amp_list_name(before, i), amp_list_tensor(before, i));
    if (!amp_is_none(value))
        amp_list_append(after, name, value);
    const char *metadata[] = {version ? "ampkit.training_state" : NULL, version, NULL};
    assert_ok(amp_safetensors_save("edited", after, metadata));
}

TEST(a_file_that_is_refused_changes_nothing)
{
    const struct {
        const char *name;
        amp_tensor *value;
        const char *version;
        amp_status code;
        const char *cause;
    } cases[] = {
        {"", amp_none(), "3", AMP_ERR_FORMAT, "version 3"},
        {"", amp_none(), "2", AMP_ERR_FORMAT, "lost its checksum"},
        {"", amp_none(), NULL, AMP_ERR_FORMAT, "no training state"},
        {"position", amp_scalar(1), "1", AMP_ERR_FORMAT, "is not one int64"},
        {"model.2.bias", amp_none(), "1", AMP_ERR_ARGUMENT,
         "another model: the model's \"2.bias\""},
        {"model.4.bias", amp_scalar(1), "1", AMP_ERR_ARGUMENT, "the model has no \"4.bias\""},
        {"model.2.bias", FLOATS("cpu", 1), "1", AMP_ERR_SHAPE, "[1], and the model's has [4]"},
        {"optimizer.0.algorithm", amp_scalar_int(0), "1", AMP_ERR_ARGUMENT, "another optimizer"},
        {"optimizer.0.parameter.2.bias.group", amp_scalar_int(1), "1", AMP_ERR_ARGUMENT,
         "is 1, not 0"},
        {"optimizer.0.parameter.2.bias.exp_avg", amp_none(), "1", AMP_ERR_FORMAT,
         "exp_avg\" is missing"},
        {"optimizer.0.parameter.2.bias.exp_avg", amp_scalar(1), "1", AMP_ERR_FORMAT,
         "has shape []"},
        {"optimizer.0.group.0.lr", amp_scalar(-1), "1", AMP_ERR_FORMAT, "lr is -1"},
        {"optimizer.0.schedule.final_factor", amp_scalar(2), "1", AMP_ERR_FORMAT, "final_factor"},
        {"generator.position", amp_none(), "1", AMP_ERR_FORMAT, "is missing"},
        {"scaler.scale", amp_scalar(0), "1", AMP_ERR_FORMAT, "the scale is 0"},
    };
    trainer ahead = after_steps("cpu", AMP_FLOAT16, 5);
    save("good", &ahead);
    trainer run = after_steps("cpu", AMP_FLOAT16, 1);
    save("before", &run);
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        edit(cases[i].name, cases[i].value, cases[i].version);
        assert_int_equal(load("edited", &run), cases[i].code);
        assert_memory_equal(amp_error_message(), "edited: ", strlen("edited: "));
        assert_error(cases[i].code, cases[i].cause);
        save("after", &run);
        assert_true(same_bytes("before", "after"));
    }
    edit("from.a.later.release", amp_scalar(1), "1");
    assert_ok(load("edited", &run));
}

static void flip_bits(int descriptor, off_t offset, uint8_t bits)
{
    uint8_t byte = 0;
    assert_int_equal(pread(descriptor, &byte, 1, offset), 1);
    byte ^= bits;
    assert_int_equal(pwrite(descriptor, &byte, 1, offset), 1);
}

TEST(damage_to_any_byte_is_refused)
{
    amp_training_state parts = {sizeof parts, .weights = amp_list_new()};
    amp_list_append((amp_list *)parts.weights, "w", FLOATS("cpu", 1, 2, 3));
    parts.metadata = (const char *[]){"note", "mine", NULL};
    assert_ok(amp_training_state_save("small", &parts, 5));
    int file = open("small", O_RDWR | O_CLOEXEC);
    for (off_t offset = 0; offset < lseek(file, 0, SEEK_END); offset++) {
        /* 3 turns the version's 2 into a 1. */
        for (uint8_t bits = 1; bits <= 4; bits++) {
            flip_bits(file, offset, bits);
            assert_fails(amp_training_state_load("small", &parts, NULL), AMP_ERR_FORMAT, "small: ");
            flip_bits(file, offset, bits);
        }
    }
    close(file);
    assert_ok(amp_training_state_load("small", &parts, NULL));
}

static amp_status save_weight(const char *path, const char *device, amp_dtype dtype, double last)
{
    amp_tensor *weight = amp_full(60000, AMP_DIMS(5000), dtype, device);
    amp_fill(amp_narrow(weight, 0, 4999, 1), last);
    amp_list *weights = amp_list_new();
    amp_list_append(weights, "mask", amp_full(-INFINITY, AMP_DIMS(2), dtype, device));
    amp_list_append(weights, "w", weight);
    return amp_training_state_save(
        path, &(amp_training_state){sizeof(amp_training_state), .weights = weights}, 0);
}

DEVICE_TEST(weights_that_are_no_longer_finite_do_not_replace_good_ones)
{
    const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    for (int32_t i = 0; i < LENGTH(dtypes); i++) {
        assert_ok(save_weight("sound", device, dtypes[i], 1));
        assert_ok(save_weight("copy", device, dtypes[i], 1));
        assert_fails(save_weight("sound", device, dtypes[i], NAN), AMP_ERR_STATE, "\"w\" is no");
        assert_fails(save_weight("sound", device, dtypes[i], INFINITY), AMP_ERR_STATE, "diverged");
        assert_true(same_bytes("sound", "copy"));
        assert_ok(save_weight("for-debugging", device, dtypes[i], NAN));
        assert_int_equal(amp_error_code(), AMP_OK);
    }
}

TEST(a_state_that_could_not_be_resumed_is_not_saved)
{
    trainer run = after_steps("cpu", AMP_FLOAT32, 0);
    amp_training_state parts = state_of(&run);
    parts.metadata = (const char *[]){"ampkit.mine", "", NULL};
    assert_fails(amp_training_state_save("no", &parts, 0), AMP_ERR_ARGUMENT, "reserved");
    parts = state_of(&run);
    amp_error_set(AMP_ERR_CALLBACK, "the step failed");
    assert_fails(amp_training_state_save("no", &parts, 0), AMP_ERR_CALLBACK, "the step failed");
    parts.weights = amp_list_new();
    assert_fails(amp_training_state_save("no", &parts, 0), AMP_ERR_ARGUMENT, "not among the");
    assert_fails_null(amp_safetensors_open("no"), AMP_ERR_IO, "No such file");
}

/* That file must never be written again. It is from one step of AdamW with betas of 0.5 and 0.75,
 * on w = [1, 2] at rate 0.25 with gradient [2, -4], and b = [3] at rate 0.5 with gradient [1]. */
TEST(version_1_opens)
{
    amp_tensor *w = WEIGHTS("cpu", 0, 0), *b = WEIGHTS("cpu", 0);
    amp_tensor *seen = vector("cpu", AMP_BFLOAT16, VALUES(0));
    amp_list *weights = amp_list_new();
    amp_list_append(weights, "b", b);
    amp_list_append(weights, "seen", seen);
    amp_list_append(weights, "w", w);
    amp_optimizer *optimizer = amp_adamw(LIST(w), 1);
    amp_optimizer_add_group(optimizer, LIST(b), NULL);
    amp_training_state run = {sizeof run,
                              weights,
                              &optimizer,
                              1,
                              amp_scaler_new("cpu", NULL),
                              amp_generator_new(0),
                              (const char *[]){"note", "version 1", NULL},
                              .keep_options = false};
    int64_t position = 0;
    assert_ok(amp_training_state_load(HERE "/version-1.safetensors", &run, &position));

    assert_int_equal(position, 42);
    assert_values(w, 0.75, 2.25);
    assert_values(b, 2.5);
    assert_values(seen, 5);
    assert_values(amp_list_find(amp_optimizer_get_state(optimizer), "0.exp_avg"), 1, -2);
    assert_values(amp_list_find(amp_optimizer_get_state(optimizer), "0.exp_avg_sq"), 1, 4);
    assert_near(amp_optimizer_get_lr(optimizer, 1), 0.5, 0);
    assert_near(amp_scaler_get_scale(run.scaler), 512, 0);
    uint64_t seed = 0, drawn = 0;
    assert_ok(amp_generator_get_state(run.generator, &seed, &drawn));
    assert_true(seed == UINT64_MAX - 1 && drawn == 9);

    /* So nothing else was lost either, and the tensors are still laid out as in that version. */
    assert_ok(amp_training_state_save("again", &run, position));
    const char *metadata[] = {"ampkit.training_state", "1", "note", "version 1", NULL};
    assert_ok(amp_safetensors_save("again", amp_safetensors_load("again", "cpu"), metadata));
    assert_true(same_bytes("again", HERE "/version-1.safetensors"));
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(a_resumed_run_ends_with_the_same_bytes),
        SCOPED(a_scaler_on_one_side_only_is_passed_over),
        SCOPED(a_file_that_is_refused_changes_nothing),
        SCOPED(damage_to_any_byte_is_refused),
        SCOPED_ON_EACH_DEVICE(weights_that_are_no_longer_finite_do_not_replace_good_ones),
        SCOPED(a_state_that_could_not_be_resumed_is_not_saved),
        SCOPED(version_1_opens),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, leave_new_folder);
}
