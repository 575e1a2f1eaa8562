/* What `ampkit compare` runs, and what it says of it. */
#include "idx_files.h"
#include "program.h"

#include <string.h>
#include <unistd.h>

#define MOSTLY_WEIGHTS "--model recipe --width 256 --layers 1 --batch-size 64 --steps 2"
#define MOSTLY_ACTIVATIONS "--model recipe --width 32 --layers 24 --batch-size 16384 --steps 1"

static const json_t *run_at(const json_t *comparison, int index)
{
    return json_array_get(json_object_get(comparison, "runs"), (size_t)index);
}

TEST(each_column_is_the_run_that_train_makes)
{
    static const char *const precisions[] = {"fp32", "bf16", "fp16", "fp8"};
    static const char *const repeatable[] = {"precision", "losses", "accuracy", "peak_tensor_mb"};
    const json_t *comparison = ampkit_json("compare " SMALL_MLP " --seed 3");
    assert_int_equal(json_array_size(json_object_get(comparison, "runs")), LENGTH(precisions));
    const json_t *fp32 = run_at(comparison, 0);

    for (int i = 0; i < LENGTH(precisions); i++) {
        const json_t *run = run_at(comparison, i);
        const json_t *alone =
            ampkit_json("train " SMALL_MLP " --seed 3 --precision %s", precisions[i]);
        for (int key = 0; key < LENGTH(repeatable); key++)
            assert_true(json_equal(json_object_get(run, repeatable[key]),
                                   json_object_get(alone, repeatable[key])));
        double speedup = number_at(fp32, "step_ms") / number_at(run, "step_ms");
        assert_near(number_at(run, "speedup"), speedup, 1e-8 * speedup);

        /* The same weights and batches, but not the same arithmetic. */
        for (int step = 0; step < number_at(run, "steps"); step++)
            assert_near(loss_at(run, step), loss_at(fp32, step), 0.01);
        assert_int_equal(loss_at(run, 0) == loss_at(fp32, 0), i == 0);
    }
}

TEST(a_later_run_does_not_inherit_the_peak_of_an_earlier_one)
{
    const json_t *comparison = ampkit_json("compare " MOSTLY_ACTIVATIONS " --precision bf16");
    assert_int_equal(json_array_size(json_object_get(comparison, "runs")), 2);
    const json_t *fp32 = run_at(comparison, 0), *bf16 = run_at(comparison, 1);
    assert_string_equal(text_at(bf16, "precision"), "bf16");
    assert_true(number_at(bf16, "peak_tensor_mb") < 0.7 * number_at(fp32, "peak_tensor_mb"));
    assert_true(number_at(bf16, "peak_rss_mb") < number_at(fp32, "peak_rss_mb"));
}

TEST(the_table_has_a_row_for_each_figure)
{
    static const char *const parts[] = {
        "mlp: 1700 parameters, 21 steps of batch 16, on cpu (",
        "fp32         bf16         fp16          fp8\n",
        "\ntime per step ",
        "\nspeed against fp32           1.00x ",
        "\npeak tensor memory ",
        "\npeak process memory ",
        "\nfinal loss ",
        "\ntest accuracy              100.00%      100.00%      100.00%      100.00%\n",
        "\nskipped steps                    0            0 ",
    };
    const outcome *result = ampkit("compare " SMALL_MLP " --lr 0.02");
    assert_int_equal(result->status, 0);
    for (int i = 0; i < LENGTH(parts); i++)
        assert_holds(result->out, parts[i]);
}

TEST(the_verdict_on_memory_follows_the_figures)
{
    const outcome *result = ampkit("compare " MOSTLY_WEIGHTS);
    assert_int_equal(count_of(result->out, "saves no memory"), 3);
    assert_null(strstr(result->out, "accuracy"));

    result = ampkit("compare " MOSTLY_ACTIVATIONS " --precision bf16");
    assert_holds(result->out, "% of fp32's tensor memory");
    assert_null(strstr(result->out, "no memory"));
}

TEST(a_precision_that_fails_leaves_the_others_results)
{
    const char *call = "compare --model recipe --width 8 --batch-size 4 --lr 1e30 --steps 40";
    const outcome *result = ampkit("%s", call);
    assert_int_equal(result->status, 1);
    assert_holds(result->err, " in fp16: ");
    assert_holds(result->out,
                 "\nfinal loss                     NaN          NaN       failed          NaN\n");

    json_t *comparison = json_loads(ampkit("%s --json", call)->out, 0, NULL);
    assert_near(number_at(run_at(comparison, 1), "steps"), 40, 0);
    assert_true(json_is_true(json_object_get(run_at(comparison, 2), "failed")));
    json_decref(comparison);
}

TEST(bad_data_is_reported_once)
{
    assert_int_equal(unlink(TEST_LABELS), 0);
    assert_refused(ampkit("compare " SMALL_MLP), 1, TEST_LABELS ": missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DATA(each_column_is_the_run_that_train_makes),
        cmocka_unit_test(a_later_run_does_not_inherit_the_peak_of_an_earlier_one),
        TEST_WITH_DATA(the_table_has_a_row_for_each_figure),
        cmocka_unit_test(the_verdict_on_memory_follows_the_figures),
        cmocka_unit_test(a_precision_that_fails_leaves_the_others_results),
        TEST_WITH_DATA(bad_data_is_reported_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
