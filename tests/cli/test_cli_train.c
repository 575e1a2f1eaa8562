/* What `ampkit train` does, and what it reports. */
#include "idx_files.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SMALL_RECIPE "--model recipe --width 32 --batch-size 16"

enum { BATCHES = 7 }; /* six of 16 examples, and one of 4 */

static const char *const precisions[] = {"fp32", "bf16", "fp16"};

TEST(the_report_describes_the_run)
{
    const json_t *report = ampkit_json("train " SMALL_RECIPE " --layers 2 --steps 20 --threads 3");
    assert_string_equal(text_at(report, "precision"), "bf16");
    assert_near(number_at(report, "threads"), 3, 0);
    assert_near(number_at(report, "parameters"), 2 * (32 * 32 + 32), 0);
    assert_near(number_at(report, "steps"), 20, 0);
    assert_int_equal(json_array_size(json_object_get(report, "losses")), 20);
    assert_near(number_at(report, "final_loss"), (loss_at(report, 18) + loss_at(report, 19)) / 2,
                1e-8);
    assert_true(json_is_null(json_object_get(report, "accuracy")));
    assert_true(number_at(report, "step_ms") > 0);
    double weights_and_gradients = 2 * 4 * number_at(report, "parameters") / (1 << 20);
    assert_true(number_at(report, "peak_tensor_mb") >= weights_and_gradients);
    assert_true(number_at(report, "peak_rss_mb") > number_at(report, "peak_tensor_mb"));
}

TEST(both_models_learn_in_every_precision)
{
    for (int i = 0; i < LENGTH(precisions); i++) {
        const json_t *report =
            ampkit_json("train " SMALL_RECIPE " --steps 200 --lr 1 --precision %s", precisions[i]);
        assert_true(loss_at(report, 199) < loss_at(report, 0) / 2);

        report = ampkit_json("train " SMALL_MLP " --lr 0.02 --precision %s", precisions[i]);
        assert_near(number_at(report, "accuracy"), 1, 0);
        assert_true(number_at(report, "final_loss") < loss_at(report, 0) / 10);
        assert_int_equal(number_at(report, "loss_scale") > 1, strcmp(precisions[i], "fp16") == 0);
    }
}

TEST(accuracy_counts_every_test_example_once)
{
    /* The last three, which lie in the partial batch, get a wrong label. */
    file_bytes *labels = idx_labels(TEST_COUNT);
    for (size_t i = labels->length - 3; i < labels->length; i++)
        labels->bytes[i] ^= 1;
    write_plain(TEST_LABELS, labels);
    const json_t *report = ampkit_json("train " SMALL_MLP " --lr 0.02");
    assert_near(number_at(report, "accuracy"), (TEST_COUNT - 3.0) / TEST_COUNT, 1e-9);
    assert_holds(ampkit("train " SMALL_MLP " --lr 0.02")->out, " 90.00%\n");
}

static double mean_loss_of_epoch(const json_t *report, int epoch)
{
    double sum = 0;
    for (int i = 0; i < BATCHES; i++)
        sum += loss_at(report, epoch * BATCHES + i) * fmin(16, TRAIN_COUNT - 16 * i);
    return sum / TRAIN_COUNT;
}

/* With a rate of 0, a loss tells only which examples were in the batch. */
TEST(each_epoch_has_every_example_once_in_a_new_order)
{
    const char *frozen = "train " SMALL_MLP " --precision fp32 --lr 0";
    double whole_set = loss_at(ampkit_json("%s --batch-size 1000", frozen), 0);
    const json_t *report = ampkit_json("%s --epochs 2", frozen);
    assert_near(mean_loss_of_epoch(report, 0), whole_set, 1e-6);
    assert_near(mean_loss_of_epoch(report, 1), whole_set, 1e-6);
    assert_true(fabs(loss_at(report, 0) - loss_at(report, BATCHES)) > 1e-4);
}

static void assert_steps(const char *flags, int steps)
{
    assert_near(number_at(ampkit_json("train " SMALL_MLP " %s", flags), "steps"), steps, 0);
}

TEST(steps_and_epochs_set_the_length)
{
    assert_steps("", 3 * BATCHES);
    assert_steps("--epochs 2", 2 * BATCHES);
    assert_steps("--steps 50", 50);
    assert_steps("--steps 5 --epochs 1", 5);
    assert_steps("--steps 50 --epochs 1", BATCHES);
}

TEST(the_rate_decays_over_the_length_of_the_run)
{
    const json_t *report = ampkit_json("train " SMALL_MLP " --precision fp32 --steps 3");
    double second = loss_at(report, 1), third = loss_at(report, 2);
    report = ampkit_json("train " SMALL_MLP " --precision fp32 --steps 30");
    assert_near(loss_at(report, 1), second, 0);
    assert_true(loss_at(report, 2) < third);
}

TEST(a_seed_repeats_a_run)
{
    const json_t *first = ampkit_json("train " SMALL_MLP " --seed 5");
    const json_t *losses = json_object_get(first, "losses");
    const json_t *again = ampkit_json("train " SMALL_MLP " --seed 5");
    assert_true(json_equal(losses, json_object_get(again, "losses")));
    const json_t *other = ampkit_json("train " SMALL_MLP " --seed 6");
    assert_false(json_equal(losses, json_object_get(other, "losses")));
}

TEST(an_overflow_in_fp16_skips_the_step_and_halves_the_scale)
{
    /* A lone output's gradient is twice its error: at a scale of 65536, too much for fp16. */
    const json_t *report = ampkit_json("train --model recipe --precision fp16 --layers 1 "
                                       "--width 1 --batch-size 1 --steps 12 --seed 1");
    assert_true(loss_at(report, 0) > 0.25);
    assert_in_range(number_at(report, "skipped_steps"), 1, 11);
    assert_near(number_at(report, "loss_scale"), 65536 / exp2(number_at(report, "skipped_steps")),
                0);
    assert_near(loss_at(report, 1), loss_at(report, 0), 0);
}

TEST(a_run_that_diverges_says_so_in_valid_json)
{
    const char *call = "train " SMALL_RECIPE " --precision fp32 --lr 1e30 --steps 5";
    const json_t *report = ampkit_json("%s", call);
    assert_true(json_is_null(json_array_get(json_object_get(report, "losses"), 4)));
    assert_true(json_is_null(json_object_get(report, "final_loss")));
    assert_holds(ampkit("%s", call)->err, "diverged");
}

TEST(overflow_at_the_smallest_scale_fails_the_run)
{
    const outcome *result = ampkit("train " SMALL_RECIPE " --precision fp16 --lr 1e30 --steps 99");
    assert_int_equal(result->status, 1);
    assert_holds(result->err, "ampkit: step 32 in fp16: ");
    assert_string_equal(result->out, "");
}

TEST(any_bytes_in_a_path_give_valid_json)
{
    assert_int_equal(symlink(".", "\"\\\n\t\xc3\xa9\xff\xe2\x82 \xed\xa0\x80"), 0);
    const json_t *report = ampkit_json("train " SMALL_MLP " --steps 1 --data ./\\\"*");
    assert_string_equal(text_at(report, "data"),
                        "./\"\\\n\t\u00e9\ufffd\ufffd\ufffd \ufffd\ufffd\ufffd");
}

TEST(peak_memory_is_the_program_s_and_not_its_parent_s)
{
    enum { BALLAST_MB = 512 };
    volatile char *ballast = malloc((size_t)BALLAST_MB << 20);
    assert_non_null(ballast);
    for (size_t i = 0; i < (size_t)BALLAST_MB << 20; i += 4096)
        ballast[i] = 1;
    double peak = number_at(ampkit_json("train " SMALL_RECIPE " --steps 1"), "peak_rss_mb");
    free((void *)ballast);
    assert_true(peak < BALLAST_MB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_report_describes_the_run),
        TEST_WITH_DATA(both_models_learn_in_every_precision),
        TEST_WITH_DATA(accuracy_counts_every_test_example_once),
        TEST_WITH_DATA(each_epoch_has_every_example_once_in_a_new_order),
        TEST_WITH_DATA(steps_and_epochs_set_the_length),
        TEST_WITH_DATA(the_rate_decays_over_the_length_of_the_run),
        TEST_WITH_DATA(a_seed_repeats_a_run),
        cmocka_unit_test(an_overflow_in_fp16_skips_the_step_and_halves_the_scale),
        cmocka_unit_test(a_run_that_diverges_says_so_in_valid_json),
        cmocka_unit_test(overflow_at_the_smallest_scale_fails_the_run),
        TEST_WITH_DATA(any_bytes_in_a_path_give_valid_json),
        cmocka_unit_test(peak_memory_is_the_program_s_and_not_its_parent_s),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
