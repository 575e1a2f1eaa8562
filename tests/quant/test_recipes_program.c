/* The precisions that have a recipe, and their flags. */
#include "cli/idx_files.h"
#include "cli/program.h"

#include <string.h>

#define SMALL_GPT "--model gpt --layers 1 --width 16 --heads 2 --context 8 --batch-size 4 --steps 3"
#define TINY_RECIPE "--model recipe --width 24 --batch-size 8 --steps 6"

static double last_loss(const json_t *report)
{
    return loss_at(report, (int)number_at(report, "steps") - 1);
}

TEST(each_recipe_is_its_own_arithmetic_in_each_model)
{
    static const char *const models[] = {SMALL_MLP " --steps 4", SMALL_GPT};
    for (int m = 0; m < LENGTH(models); m++) {
        double losses[4] = {last_loss(ampkit_json("train %s --precision bf16", models[m]))};
        for (int i = 1; i < LENGTH(losses); i++) {
            const char *recipe = amp_float8_recipe_name(i - 1);
            const json_t *report = ampkit_json("train %s --fp8-recipe %s", models[m], recipe);
            assert_string_equal(text_at(report, "precision"), "fp8");
            assert_string_equal(text_at(report, "fp8_recipe"), recipe);
            losses[i] = last_loss(report);
            assert_near(losses[i], losses[0], 0.01 * losses[0]);
            for (int earlier = 0; earlier < i; earlier++)
                assert_true(losses[i] != losses[earlier]);
        }
        const json_t *report =
            ampkit_json("train %s --precision fp8 --checkpoint-activations", models[m]);
        assert_near(last_loss(report), losses[1], 0);
    }
}

TEST(the_last_linear_layer_stays_in_bf16)
{
    double plain = last_loss(ampkit_json("train " TINY_RECIPE " --layers 1 --precision bf16"));
    assert_near(last_loss(ampkit_json("train " TINY_RECIPE " --layers 1 --precision fp8")), plain,
                0);
}

TEST(keeping_inputs_in_float8_saves_memory_and_changes_no_loss)
{
    const char *call = "train " SMALL_GPT " --context 64 --precision fp8";
    const json_t *report = ampkit_json("%s", call);
    double loss = last_loss(report), saved = number_at(report, "saved_tensor_mb");
    report = ampkit_json("%s --fp8-keep-inputs", call);
    assert_near(last_loss(report), loss, 0);
    assert_true(number_at(report, "saved_tensor_mb") < saved);
}

TEST(a_resumed_run_keeps_its_recipe_or_leaves_float8)
{
    const char *call = "train " TINY_RECIPE " --fp8-recipe rowwise_with_gw_hp --fp8-keep-inputs";
    double whole = last_loss(ampkit_json("%s", call));
    ampkit_json("%s --save run --stop-after 2", call);
    assert_near(last_loss(ampkit_json("train --resume run")), whole, 0);
    const json_t *report = ampkit_json("train --resume run --precision bf16");
    assert_true(json_is_null(json_object_get(report, "fp8_recipe")));
}

TEST(compare_gives_the_recipe_to_its_fp8_run)
{
    const json_t *runs =
        json_object_get(ampkit_json("compare " TINY_RECIPE " --fp8-recipe rowwise"), "runs");
    assert_int_equal(json_array_size(runs), 4);
    assert_string_equal(text_at(json_array_get(runs, 3), "fp8_recipe"), "rowwise");
}

TEST(compare_says_what_its_fp8_column_is)
{
    const outcome *result = ampkit("compare " TINY_RECIPE " --fp8-recipe rowwise");
    assert_holds(result->out, "fp8 is bf16 with rowwise float8");
    assert_holds(result->out, "Only a GPU with float8 arithmetic");
    assert_int_equal(count_of(ampkit("compare " TINY_RECIPE " --precision bf16")->out, "fp8"), 0);
}

#define WIDE_GPT                                                                                   \
    "--model gpt --layers 1 --width 128 --heads 2 --context 32 --batch-size 4 --steps 3"

static const char *const by_name[] = {"int8", "int8-backward", "blockwise", "mxfp8", "nvfp4"};

TEST(every_recipe_resumes_compiles_and_checkpoints_bit_for_bit)
{
    for (int i = 0; i < LENGTH(by_name); i++) {
        const char *call =
            "train --model recipe --width 128 --batch-size 128 --steps 4 --keep-bf16 2 --precision";
        double whole = last_loss(ampkit_json("%s %s", call, by_name[i]));
        ampkit_json("%s %s --save run --overwrite --stop-after 2 --compile", call, by_name[i]);
        const json_t *report = ampkit_json("train --resume run --checkpoint-activations");
        assert_string_equal(text_at(report, "precision"), by_name[i]);
        assert_near(last_loss(report), whole, 0);
    }
    assert_string_equal(text_at(ampkit_json("train --resume run --precision bf16"), "precision"),
                        "bf16");
}

static double int8_share(const json_t *report)
{
    json_t *share;
    const char *name;
    double int8 = 0, all = 0;
    json_object_foreach (json_object_get(report, "matmul_engines"), name, share) {
        all += json_number_value(share);
        int8 += strstr(name, "int8") ? json_number_value(share) : 0;
    }
    assert_near(all, 1, 1e-6);
    return int8;
}

TEST(the_report_has_the_share_of_the_work_that_int8_did)
{
    const json_t *report = ampkit_json("train " WIDE_GPT " --precision bf16");
    double plain = last_loss(report);
    assert_near(int8_share(report), 0, 0);
    report = ampkit_json("train " WIDE_GPT " --precision int8 --keep-bf16 h.*,lm_head");
    assert_near(last_loss(report), plain, 0);

    /* It is 0 on a CPU whose bf16 is faster. The head has 256 of every 1792 weights. */
    report = ampkit_json("train " WIDE_GPT " --precision int8");
    double all = int8_share(report);
    assert_true(all == 0 ? last_loss(report) == plain : all > 0.9);
    assert_near(last_loss(report), plain, 0.01 * plain);
    assert_near(int8_share(ampkit_json("train " WIDE_GPT " --precision int8 --keep-bf16 h.*")),
                all / 7, 1e-6);
    assert_near(int8_share(ampkit_json("train " WIDE_GPT " --precision int8-backward")),
                all * 2 / 3, 1e-6);
}

TEST(a_run_says_when_int8_did_not_run)
{
    const outcome *result = ampkit(
        "compare --model recipe --width 4 --batch-size 2 --steps 2 --precision int8-backward");
    assert_holds(result->out, "fp32  int8-backward");
    assert_holds(result->out, "matmuls, by engine");
    assert_holds(result->out, "int8 did not run");
    assert_holds(ampkit("compare " TINY_RECIPE " --precision mxfp8")->out, "mxfp8 is emulated");
}

TEST(the_audit_names_layers_for_keep_bf16)
{
    const char *call = "audit --model recipe --width 64 --batch-size 16 --precision nvfp4";
    assert_holds(ampkit("%s", call)->out, "Keep in bf16: ");
    assert_holds(ampkit("%s --keep-bf16 0,2", call)->out, "Under bfloat16 autocast, ");
}

TEST(contradictory_flags_are_an_invalid_call)
{
    assert_refused(ampkit("train --fp8-recipe blockwise"), 2,
                   "takes tensorwise, rowwise or rowwise_with_gw_hp, not 'blockwise'");
    assert_refused(ampkit("train --precision fp16 --fp8-recipe rowwise"), 2,
                   "--fp8-recipe needs --precision fp8, not fp16");
    assert_refused(ampkit("compare --precision bf16 --fp8-keep-inputs"), 2, "--fp8-keep-inputs");
    assert_refused(ampkit("train --keep-bf16 0"), 2, "--keep-bf16 needs a --precision");
    assert_refused(ampkit("train " TINY_RECIPE " --precision int8 --keep-bf16 0,head"), 2,
                   "no linear layer is called 'head'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DATA(each_recipe_is_its_own_arithmetic_in_each_model),
        cmocka_unit_test(the_last_linear_layer_stays_in_bf16),
        cmocka_unit_test(keeping_inputs_in_float8_saves_memory_and_changes_no_loss),
        TEST_WITH_DATA(a_resumed_run_keeps_its_recipe_or_leaves_float8),
        cmocka_unit_test(compare_gives_the_recipe_to_its_fp8_run),
        cmocka_unit_test(compare_says_what_its_fp8_column_is),
        TEST_WITH_DATA(every_recipe_resumes_compiles_and_checkpoints_bit_for_bit),
        cmocka_unit_test(the_report_has_the_share_of_the_work_that_int8_did),
        cmocka_unit_test(a_run_says_when_int8_did_not_run),
        cmocka_unit_test(the_audit_names_layers_for_keep_bf16),
        cmocka_unit_test(contradictory_flags_are_an_invalid_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
