/* --precision fp8 and its flags. */
#include "cli/idx_files.h"
#include "cli/program.h"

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

TEST(contradictory_flags_are_a_wrong_call)
{
    assert_refused(ampkit("train --fp8-recipe blockwise"), 2,
                   "takes tensorwise, rowwise or rowwise_with_gw_hp, not 'blockwise'");
    assert_refused(ampkit("train --precision fp16 --fp8-recipe rowwise"), 2,
                   "--fp8-recipe needs --precision fp8, not fp16");
    assert_refused(ampkit("compare --precision bf16 --fp8-keep-inputs"), 2, "--fp8-keep-inputs");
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
        cmocka_unit_test(contradictory_flags_are_a_wrong_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
