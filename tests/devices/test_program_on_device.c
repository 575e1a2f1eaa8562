/* The program, with nothing changed but --device. */
#include "cli/idx_files.h"
#include "cli/program.h"
#include "devices/chosen_device.h"

#include <math.h>
#include <string.h>

#define TRAIN "train --backend " TOY " --threads 1 --steps 6 "

enum { STEPS = 6 };

static const char *const models[] = {
    SMALL_MLP " --lr 1e-2",
    "--model cnn --data . --batch-size 4 --lr 3e-3",
    "--model gpt --data text --layers 1 --width 16 --heads 2 --context 8 --batch-size 2 --lr 1e-2",
};

/* How far a loss may be from the CPU's in the same precision, as a share of it. */
static const struct {
    const char *name;
    double tolerance;
} precisions[] = {{"fp16", 2e-3}, {"bf16", 1e-2}, {"fp8", 2e-2}};

static int enter_data(void **state)
{
    static const char line[] = "abacad\n";
    static file_bytes text;
    int status = enter_data_set(state);
    write_plain(TRAIN_IMAGES, idx_images(TRAIN_COUNT, 4, 4));
    write_plain(TEST_IMAGES, idx_images(TEST_COUNT, 4, 4));
    for (text.length = 0; text.length < 200; text.length++)
        text.bytes[text.length] = (uint8_t)line[text.length % strlen(line)];
    write_plain("text", &text);
    return status;
}

static void read_losses(const json_t *report, double *losses, int count)
{
    assert_int_equal(json_array_size(json_object_get(report, "losses")), count);
    for (int step = 0; step < count; step++)
        losses[step] = loss_at(report, step);
}

static void assert_tracks(const double *losses, const double *expected, double tolerance)
{
    double worst = 0;
    for (int step = 0; step < STEPS; step++) {
        assert_near(losses[step], expected[step], tolerance * expected[step]);
        worst = fmax(worst, fabs(losses[step] / expected[step] - 1));
    }
    print_message("  off by at most %.1e; from %.3f to %.3f\n", worst, losses[0],
                  losses[STEPS - 1]);
}

TEST(each_model_tracks_the_cpu_in_each_precision)
{
    double last_loss = NAN;
    for (int i = 0; i < LENGTH(models) * LENGTH(precisions); i++) {
        const char *model = models[i / LENGTH(precisions)];
        const char *precision = precisions[i % LENGTH(precisions)].name;
        print_message("%s --precision %s\n", model, precision);
        double expected[STEPS], losses[STEPS];
        const json_t *report = ampkit_json(TRAIN "%s --precision %s", model, precision);
        read_losses(report, expected, STEPS);
        double scale = number_at(report, "loss_scale");
        assert_true(number_at(report, "skipped_steps") < 3);

        report = ampkit_json(TRAIN "%s --precision %s --device %s", model, precision, chosen.name);
        read_losses(report, losses, STEPS);
        assert_string_equal(text_at(report, "device"), chosen.name);
        assert_near(number_at(report, "loss_scale"), scale, 0);
        assert_tracks(losses, expected, precisions[i % LENGTH(precisions)].tolerance);
        /* Else the precision before would pass for this one. */
        assert_true(losses[STEPS - 1] != last_loss);
        last_loss = losses[STEPS - 1];
    }
}

TEST(compiling_and_checkpointing_change_no_loss)
{
    double expected[STEPS], losses[STEPS];
    read_losses(ampkit_json(TRAIN "%s --device %s", models[2], chosen.name), expected, STEPS);
    const json_t *report = ampkit_json(TRAIN "%s --device %s --compile --checkpoint-activations",
                                       models[2], chosen.name);
    read_losses(report, losses, STEPS);
    assert_tracks(losses, expected, 0);
}

TEST(a_run_saved_on_one_device_goes_on_on_another)
{
    double expected[STEPS], losses[STEPS];
    read_losses(ampkit_json(TRAIN "%s --precision fp16", models[0]), expected, STEPS);
    read_losses(ampkit_json(TRAIN "%s --precision fp16 --save run --stop-after 2", models[0]),
                losses, 2);
    read_losses(
        ampkit_json(TRAIN "--resume run --save run --stop-after 4 --device %s", chosen.name),
        losses + 2, 2);
    read_losses(ampkit_json(TRAIN "--resume run"), losses + 4, 2);
    assert_tracks(losses, expected, precisions[0].tolerance);
}

TEST(info_lists_the_device_and_why_another_is_absent)
{
    const outcome *result = ampkit("info --backend " TOY);
    assert_holds(result->out, amp_device_description(chosen.name));
    assert_holds(result->out, "\ntoy:1      bf16       the example back end");
    assert_holds(result->out, "\nmps        fp16       unavailable: no back end is attached\n");
    const json_t *types = json_object_get(ampkit_json("info --backend " TOY), "devices");
    for (size_t i = 0; i < json_array_size(types); i++) {
        const json_t *type = json_array_get(types, i);
        assert_near((double)json_array_size(json_object_get(type, "hardware")),
                    number_at(type, "count"), 0);
    }
    assert_refused(ampkit("info --backend text"), 1, "cannot load");
    assert_refused(ampkit("train --device toy"), 2, "--device takes cpu, cuda");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_model_tracks_the_cpu_in_each_precision),
        cmocka_unit_test(compiling_and_checkpointing_change_no_loss),
        cmocka_unit_test(a_run_saved_on_one_device_goes_on_on_another),
        cmocka_unit_test(info_lists_the_device_and_why_another_is_absent),
    };
    int status = choose_device(argc, argv);
    return status ? status : cmocka_run_group_tests(tests, enter_data, leave_new_folder);
}
