/* Saving, stopping and resuming a run. tests/python/test_interruptions.py sends the signals. */
#include "idx_files.h"
#include "program.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const precisions[] = {"fp32", "bf16", "fp16"};

/* Nine steps cross the end of an epoch. */
#define MLP SMALL_MLP " --steps 9"
#define BYTES "--data-format bytes --data " TRAIN_IMAGES
#define GPT "--model gpt --layers 1 --width 8 --heads 2 --context 4 " BYTES
static const char *const runs[] = {MLP, GPT " --steps 9",
                                   "--model cnn --data . --batch-size 16 --steps 9",
                                   "--model recipe --width 16 --batch-size 8 --steps 9"};

TEST(a_resumed_run_has_the_losses_and_the_file_of_one_that_ran_through)
{
    write_plain(TRAIN_IMAGES, idx_images(TRAIN_COUNT, 4, 4));
    write_plain(TEST_IMAGES, idx_images(TEST_COUNT, 4, 4));
    for (int run = 0; run < LENGTH(runs); run++) {
        for (int i = 0; i < LENGTH(precisions); i++) {
            char flags[256];
            snprintf(flags, sizeof flags, "train %s --precision %s --seed 3 --overwrite", runs[run],
                     precisions[i]);
            double losses[9];
            const json_t *report = ampkit_json("%s --save through", flags);
            for (int step = 0; step < 9; step++)
                losses[step] = loss_at(report, step);

            report = ampkit_json("%s --save parts --stop-after 2", flags);
            assert_near(number_at(report, "steps"), 2, 0);
            assert_near(number_at(report, "total_steps"), 9, 0);
            ampkit_json("%s --resume parts --save parts --stop-after 4", flags);
            report = ampkit_json("train --resume parts --save parts --save-every 2");
            assert_near(number_at(report, "first_step"), 4, 0);
            assert_near(number_at(report, "steps"), 5, 0);
            for (int step = 4; step < 9; step++)
                assert_near(loss_at(report, step - 4), losses[step], 0);
            assert_true(same_bytes("parts", "through"));
        }
    }
}

TEST(a_stopped_run_names_the_flags_that_its_file_forgets)
{
#define OWN_FLAGS "--save run --save-every 3 --threads 1 --checkpoint-activations"
    assert_holds(ampkit("train " MLP " --stop-after 4 " OWN_FLAGS)->err,
                 "stopped at step 4 of 9; go on with --resume run " OWN_FLAGS "\n");
}

TEST(a_run_may_change_its_precision)
{
    double expected = loss_at(ampkit_json("train " MLP " --lr 0.02 --precision fp32"), 8);
    for (int from = 0; from < LENGTH(precisions); from++) {
        ampkit_json("train " MLP " --lr 0.02 --precision %s --save run --overwrite --stop-after 4",
                    precisions[from]);
        const char *to = precisions[from == 0 ? 2 : 0];
        const json_t *report = ampkit_json("train --resume run --precision %s", to);
        assert_string_equal(text_at(report, "precision"), to);
        assert_near(number_at(report, "skipped_steps"), 0, 0);
        assert_near(loss_at(report, 4), expected, expected / 50);
    }
}

TEST(a_finished_run_is_only_tested_unless_it_is_made_longer)
{
    double accuracy = number_at(ampkit_json("train " MLP " --save run"), "accuracy");
    const json_t *report = ampkit_json("train --resume run --save again");
    assert_near(number_at(report, "steps"), 0, 0);
    assert_near(number_at(report, "accuracy"), accuracy, 0);
    assert_true(same_bytes("run", "again"));
    const outcome *result = ampkit("train --resume run");
    assert_holds(result->err, "this run has finished its 9 steps");
    assert_null(strstr(result->out, "NaN"));

    /* The saved schedule has decayed to 0, and would leave the loss as it is. */
    double frozen = number_at(ampkit_json("train --resume run --epochs 9 --lr 0"), "final_loss");
    assert_true(number_at(ampkit_json("train --resume run --epochs 9"), "final_loss") <
                frozen * 0.9);
}

TEST(a_run_that_cannot_go_on_so_is_refused)
{
    ampkit_json("train " MLP " --save run --stop-after 4");
    assert_refused(ampkit("train --resume run --model recipe"), 1,
                   "run: is from a run with --model mlp");
    assert_refused(ampkit("train --resume run --width 8"), 1, "with --width 32");
    assert_refused(ampkit("train --resume run --seed 1"), 1, "with --seed 0");
    assert_refused(ampkit("train --resume run --batch-size 8"), 1, "with --batch-size 16");
    assert_refused(ampkit("train --resume run --steps 3"), 1,
                   "run: is at step 4, and this run ends at step 3");
    assert_refused(ampkit("train --resume absent"), 1, "absent: cannot be opened");
    assert_refused(ampkit("train --resume " TEST_LABELS), 1, "not a safetensors file");
    write_plain(TRAIN_IMAGES, idx_images(TRAIN_COUNT, ROWS, ROWS));
    write_plain(TEST_IMAGES, idx_images(TEST_COUNT, ROWS, ROWS));
    assert_refused(ampkit("train --resume run --data ."), 1, "run: is from another model");
}

TEST(a_new_run_starts_from_the_weights_of_a_saved_one)
{
    double learnt =
        number_at(ampkit_json("train " GPT " --steps 30 --lr 0.02 --save run"), "validation_loss");
    const json_t *report = ampkit_json("train --init run " BYTES " --steps 1 --lr 0 --seed 1");
    assert_near(number_at(report, "first_step"), 0, 0);
    assert_near(number_at(report, "validation_loss"), learnt, 0);
    assert_refused(ampkit("train --init run --heads 4"), 1,
                   "run: is a model with --heads 2, not 4");
    assert_refused(ampkit("train --init run --context 5"), 2, "more than the model's 4 positions");
}

TEST(a_classifier_is_scored_on_its_own_data)
{
    /* A batch larger than the data takes no more memory for that. */
    const json_t *trained = ampkit_json("train " MLP " --batch-size 2000000000 --save run");
    assert_near(number_at(ampkit_json("eval --init run"), "accuracy"),
                number_at(trained, "accuracy"), 0);
}

TEST(a_run_that_diverged_does_not_replace_a_good_file)
{
    ampkit_json("train " MLP " --save run --stop-after 2");
    ampkit_json("train " MLP " --save good --stop-after 2");
    const char *const variants[] = {"", "--save-every 1", "--stop-after 3", "--precision fp16"};
    for (int i = 0; i < LENGTH(variants); i++) {
        const outcome *result = ampkit("train --resume run --save run --lr 1e30 %s", variants[i]);
        assert_int_equal(result->status, 1);
        assert_holds(result->err, "weights are not finite, so run is left as it was");
        assert_true(same_bytes("run", "good"));
    }
}

TEST(a_run_on_more_data_has_a_schedule_of_the_new_length)
{
    ampkit_json("train " SMALL_MLP " --epochs 1 --save run");
    write_plain(TRAIN_IMAGES, idx_images(2 * TRAIN_COUNT, ROWS, COLUMNS));
    write_plain(TRAIN_LABELS, idx_labels(2 * TRAIN_COUNT));
    /* The saved schedule has decayed to 0, and would leave the loss as it is. */
    double frozen = number_at(ampkit_json("train --resume run --data ./ --lr 0"), "final_loss");
    assert_true(number_at(ampkit_json("train --resume run --data ./"), "final_loss") < frozen);
}

TEST(saving_that_cannot_work_is_refused_before_the_first_step)
{
    assert_refused(ampkit("train " MLP " --save no/run"), 1, "no/run: cannot be written");
    assert_refused(ampkit("train " MLP " --save ."), 1, "it is a folder");
    assert_refused(ampkit("train " GPT " --save ./" TRAIN_IMAGES), 2, "would overwrite");
    assert_refused(ampkit("train " MLP " --save " TEST_LABELS), 2, "would overwrite");
    assert_refused(ampkit("train " MLP " --save-every 2"), 2, "--save-every needs --save");
    assert_refused(ampkit("train " MLP " --stop-after 2"), 2, "--stop-after needs --save");
    assert_refused(ampkit("train " MLP " --save run --save-every 0"), 2, "--save-every takes");
    assert_refused(ampkit("compare " MLP " --save run"), 2, "compare has no use for --save");
}

TEST(only_the_run_that_is_resumed_is_replaced_unasked)
{
    ampkit_json("train " MLP " --save run --stop-after 2");
    ampkit_json("train " MLP " --save copy --stop-after 2");
    write_plain("notes", &(file_bytes){5, "notes"});
    assert_refused(ampkit("train " MLP " --save run"), 2, "--save run: holds a saved run");
    assert_refused(ampkit("train --resume copy --save run"), 2, "holds a saved run");
    assert_refused(ampkit("train " MLP " --report run --overwrite"), 2, "would overwrite");
    assert_refused(ampkit("train " GPT " --overwrite --save " TRAIN_IMAGES), 2, "would overwrite");
    assert_refused(ampkit("train " GPT " --save notes"), 2, "--save notes: the file exists");
    assert_refused(ampkit("train " GPT " --report notes"), 2, "--report notes: the file exists");
    assert_refused(ampkit("compare " GPT " --report notes"), 2, "the file exists");
    assert_true(same_bytes("run", "copy") && read_back("notes")->length == 5);

    assert_null(strstr(ampkit("train --resume run --save ./run")->err, "no --save"));
    ampkit_json("train " MLP " --save copy --overwrite");
    assert_true(same_bytes("run", "copy"));
    assert_null(
        strstr(ampkit("compare " GPT " --steps 1 --report notes --overwrite")->err, "no --"));
    assert_true(read_back("notes")->length > 5);
}

TEST(changed_data_is_refused_unless_it_is_named_again)
{
    double expected = loss_at(ampkit_json("train " MLP), 4);
    ampkit_json("train " MLP " --save run --stop-after 4");
    write_gzip(TRAIN_IMAGES, idx_images(TRAIN_COUNT, ROWS, COLUMNS));
    assert_near(loss_at(ampkit_json("train --resume run"), 0), expected, 0);

    const char *const names[] = {TRAIN_IMAGES, TRAIN_LABELS, TEST_IMAGES, TEST_LABELS};
    for (int i = 0; i < LENGTH(names); i++) {
        int count = i < 2 ? TRAIN_COUNT : TEST_COUNT;
        file_bytes *file = i % 2 ? idx_labels(count) : idx_images(count, ROWS, COLUMNS);
        file->bytes[file->length - 1] ^= 1;
        write_plain(names[i], file);
        assert_refused(ampkit("train --resume run"), 1, "is not the data that run was trained on");
        assert_holds(ampkit("train --resume run --data .")->err, "from step 4 with other data");
        file->bytes[file->length - 1] ^= 1;
        write_plain(names[i], file);
    }
}

TEST(a_run_finds_its_data_from_any_folder_and_by_any_name)
{
    assert_true(rename(TRAIN_IMAGES, "caf\xe9") == 0 && mkdir("elsewhere", 0700) == 0);
    double expected = loss_at(ampkit_json("train " GPT " --data caf\xe9 --steps 3"), 2);
    ampkit_json("train " GPT " --data caf\xe9 --steps 3 --stop-after 2 --save run");
    assert_int_equal(chdir("elsewhere"), 0);
    assert_near(loss_at(ampkit_json("train --resume ../run"), 0), expected, 0);
    assert_true(chdir("..") == 0 && rename("caf\xe9", "moved") == 0);
    assert_refused(ampkit("train --resume run"), 1, "give its new place with --data");
    assert_near(loss_at(ampkit_json("train --resume run --data moved"), 0), expected, 0);
}

TEST(a_damaged_run_is_refused)
{
    ampkit_json("train " MLP " --save run --stop-after 4");
    file_bytes *file = read_back("run");
    file->bytes[file->length - 100] ^= 1;
    write_plain("run", file);
    assert_refused(ampkit("train --resume run"), 1, "run: is damaged");
    assert_refused(ampkit("train --init run --data ."), 1, "run: is damaged");
}

#define VERSION_1_RUN SAVED_FILES "/version-1-run.safetensors"
#define VERSION_1_BF16_RUN SAVED_FILES "/version-1-bf16-run.safetensors"

/* Release 0.1.0 wrote that file at step 2 of 4, on this text, and went on to these losses. */
TEST(a_run_of_version_1_goes_on_as_it_would_have)
{
    write_plain("text", &(file_bytes){38, "\ufeffcaf\xe9 au lait\r\nthe quick brown fox\r\n"});
    const json_t *report = ampkit_json("train --resume " VERSION_1_RUN " --save run");
    /* Twenty roundings of a float32 below 8. */
    assert_near(loss_at(report, 0), 5.538863182, 20 * 0x1p-22);
    assert_near(loss_at(report, 1), 5.540774822, 20 * 0x1p-22);
    assert_near(number_at(ampkit_json("train --resume run --steps 5"), "first_step"), 4, 0);

    /* Its file is read as it was, by whatever name. */
    report = ampkit_json("train --resume " VERSION_1_RUN " --data ./text");
    assert_near(loss_at(report, 0), 5.538863182, 20 * 0x1p-22);

    /* That release had no such flag, so only the state tells which optimizer it was. */
    report = ampkit_json("train --resume " VERSION_1_RUN " --optimizer adamw");
    assert_near(loss_at(report, 1), 5.540774822, 20 * 0x1p-22);
    assert_refused(ampkit("train --resume " VERSION_1_RUN " --optimizer adamw8bit"), 1,
                   "is adamw, not adamw8bit");

    /* That release left out a path that was not UTF-8. */
    file_bytes *file = read_back(VERSION_1_RUN);
    char *key = memmem(file->bytes, file->length, "train.data", strlen("train.data"));
    assert_non_null(key);
    key[0] = '_';
    write_plain("nameless", file);
    assert_refused(ampkit("train --resume nameless"), 1, "does not name its data; give --data");
}

/* Release 0.1.0 wrote that file at step 1 of 6, with --weights bf16. */
TEST(a_run_of_version_1_keeps_rounding_to_nearest)
{
    ampkit_json("train --resume " VERSION_1_BF16_RUN " --save kept");
    ampkit_json("train --resume " VERSION_1_BF16_RUN " --save nearest --weights bf16-nearest");
    ampkit_json("train --resume " VERSION_1_BF16_RUN " --save stochastic --weights bf16");
    assert_true(same_bytes("kept", "nearest"));
    assert_false(same_bytes("kept", "stochastic"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DATA(a_resumed_run_has_the_losses_and_the_file_of_one_that_ran_through),
        TEST_WITH_DATA(a_stopped_run_names_the_flags_that_its_file_forgets),
        TEST_WITH_DATA(a_run_may_change_its_precision),
        TEST_WITH_DATA(a_finished_run_is_only_tested_unless_it_is_made_longer),
        TEST_WITH_DATA(a_run_that_cannot_go_on_so_is_refused),
        TEST_WITH_DATA(a_new_run_starts_from_the_weights_of_a_saved_one),
        TEST_WITH_DATA(a_classifier_is_scored_on_its_own_data),
        TEST_WITH_DATA(a_run_that_diverged_does_not_replace_a_good_file),
        TEST_WITH_DATA(a_run_on_more_data_has_a_schedule_of_the_new_length),
        TEST_WITH_DATA(saving_that_cannot_work_is_refused_before_the_first_step),
        TEST_WITH_DATA(only_the_run_that_is_resumed_is_replaced_unasked),
        TEST_WITH_DATA(changed_data_is_refused_unless_it_is_named_again),
        TEST_WITH_DATA(a_run_finds_its_data_from_any_folder_and_by_any_name),
        TEST_WITH_DATA(a_damaged_run_is_refused),
        TEST_WITH_DATA(a_run_of_version_1_goes_on_as_it_would_have),
        TEST_WITH_DATA(a_run_of_version_1_keeps_rounding_to_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
