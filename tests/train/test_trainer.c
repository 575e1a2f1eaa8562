/* The trainer's own rules. tests/cli has its runs, and tests/python holds its steps to PyTorch's.
 */
#include "support/check.h"

#include <ampkit/train.h>

#include <math.h>
#include <string.h>

#define MLP                                                                                        \
    "{\"model_type\": \"mlp\", \"problem_type\": \"regression\", \"num_hidden_layers\": 2, "       \
    "\"hidden_size\": 8, \"num_features\": 8, \"num_labels\": 8}"

static amp_trainer_options for_steps(int64_t steps)
{
    amp_trainer_options options;
    amp_trainer_options_init(&options, sizeof options);
    options.precision = "fp32";
    options.steps = steps;
    options.batch_size = 6;
    options.lr = 1e-2;
    return options;
}

static amp_model *new_model(void)
{
    amp_manual_seed(1);
    return amp_model_new(amp_config_parse(MLP), NULL);
}

static amp_trainer_result run(amp_model *model, const amp_trainer_options *options)
{
    amp_trainer *trainer = amp_trainer_new(model, amp_dataset_random(6, 8), options);
    amp_trainer_result result;
    assert_int_equal(amp_trainer_run(trainer), AMP_OK);
    assert_int_equal(amp_trainer_get_result(trainer, &result, sizeof result), AMP_OK);
    return result;
}

TEST(micro_batches_give_the_whole_batch_s_steps)
{
    amp_trainer_options options = for_steps(5);
    const double *whole = run(new_model(), &options).losses;
    options.batch_size = 2;
    options.grad_accum = 3;
    const double *parts = run(new_model(), &options).losses;
    assert_true(whole[4] < whole[0]);
    for (int step = 0; step < 5; step++) /* 48 terms a loss, and as many roundings a step */
        assert_near(parts[step], whole[step], whole[step] * 48 * (step + 1) * 0x1p-24);
}

TEST(biases_do_not_decay)
{
    amp_trainer_options options = for_steps(1);
    options.optimizer = AMP_SGD;
    double sums[2][2];
    for (int decays = 0; decays < 2; decays++) {
        options.weight_decay = decays;
        amp_model *model = new_model();
        run(model, &options);
        sums[decays][0] =
            amp_item(amp_sum(amp_module_parameter(amp_model_module(model), "0.weight")));
        sums[decays][1] =
            amp_item(amp_sum(amp_module_parameter(amp_model_module(model), "0.bias")));
    }
    assert_true(sums[0][0] != sums[1][0] && sums[0][1] == sums[1][1]);
}

TEST(a_run_leaves_the_thread_s_modes_as_they_were)
{
    amp_model *model = new_model();
    amp_trainer_options options = for_steps(2);
    amp_module_set_training(amp_model_module(model), false);
    amp_no_grad_begin();
    amp_trainer_result result = run(model, &options);
    assert_true(result.losses[1] < result.losses[0] && isnan(result.tokens_per_second));
    assert_false(amp_is_grad_enabled() || amp_module_is_training(amp_model_module(model)));
    amp_no_grad_end();
}

TEST(gradients_from_before_a_run_are_not_its_own)
{
    amp_trainer_options options = for_steps(2);
    double clean = run(new_model(), &options).losses[1];
    amp_model *model = new_model();
    amp_backward(amp_sum(amp_module_parameter(amp_model_module(model), "0.weight")));
    assert_true(run(model, &options).losses[1] == clean);
}

static double output_sum(amp_model *model)
{
    amp_tensor *x = amp_full(0.3, AMP_DIMS(2, 8), AMP_FLOAT32, "cpu");
    return amp_item(amp_sum(amp_forward(amp_model_module(model), x)));
}

typedef struct evaluated {
    amp_model *model;
    amp_dataset *data;
} evaluated;

static bool evaluate_in_fp8(const amp_event *event, void *user_data)
{
    (void)event;
    const evaluated *self = user_data;
    amp_trainer_options options = for_steps(1);
    options.precision = "fp8";
    amp_evaluation scores;
    return amp_evaluate(self->model, self->data, &options, &scores, sizeof scores) == AMP_OK;
}

TEST(a_recipe_lasts_for_one_call)
{
    amp_trainer_options options = for_steps(3);
    options.precision = "nvfp4";
    options.lr = 0;
    evaluated subject = {.data = amp_dataset_random(6, 8)};
    double before = output_sum(new_model()), alone = run(new_model(), &options).losses[2];

    subject.model = new_model();
    options.on_event = evaluate_in_fp8;
    options.user_data = &subject;
    assert_true(run(subject.model, &options).losses[2] == alone);
    assert_true(output_sum(subject.model) == before);
    assert_non_null(amp_model_audit(subject.model, subject.data, &options, 0.05));
    assert_true(output_sum(subject.model) == before);

    options.precision = "bf16";
    assert_true(run(new_model(), &options).losses[2] != alone);
}

static void assert_refused(const amp_trainer_options *options, amp_dataset *data, const char *part)
{
    assert_null(amp_trainer_new(new_model(), data, options));
    assert_int_equal(amp_error_code(), AMP_ERR_ARGUMENT);
    if (!strstr(amp_error_message(), part))
        fail_msg("\"%s\" lacks \"%s\"", amp_error_message(), part);
    amp_error_clear();
}

#define ASSERT_REFUSED(field, value, part)                                                         \
    do {                                                                                           \
        amp_trainer_options options = for_steps(1);                                                \
        options.field = value;                                                                     \
        assert_refused(&options, amp_dataset_random(6, 8), part);                                  \
    } while (0)

TEST(bad_options_and_data_are_named)
{
    ASSERT_REFUSED(lr, -1, "`lr` must be");
    ASSERT_REFUSED(max_grad_norm, NAN, "`max_grad_norm` must be");
    ASSERT_REFUSED(batch_size, 0, "`batch_size` must be");
    ASSERT_REFUSED(precision, "fp4", "fp4");
    ASSERT_REFUSED(weights, "bf16", "needs `precision` bf16");
    ASSERT_REFUSED(keep_bf16, "0", "`keep_bf16` needs");
    ASSERT_REFUSED(save_every, 2, "needs `save`");
    ASSERT_REFUSED(optimizer, (amp_algorithm)99, "`optimizer`");
    assert_refused(NULL, amp_dataset_random(2, 5), "has 5 features");
    assert_int_not_equal(amp_trainer_run(NULL), AMP_OK);
    amp_error_clear();
}

TEST(a_plan_counts_each_kind_of_bytes)
{
    amp_config *config = amp_config_parse(MLP);
    const double parameters = 2 * (8 * 8 + 8);
    amp_trainer_options options = for_steps(1);
    amp_plan plan;
    assert_int_equal(amp_trainer_plan(config, &options, NULL, &plan, sizeof plan), AMP_OK);
    assert_true(plan.weights + plan.gradients + plan.optimizer_state == 16 * parameters);
    assert_true(plan.total < plan.available && isfinite(plan.available));
    options.precision = "bf16";
    options.optimizer = AMP_ADAMW8BIT;
    options.weights = "bf16-master";
    assert_int_equal(amp_trainer_plan(config, &options, NULL, &plan, sizeof plan), AMP_OK);
    assert_true(plan.weights + plan.gradients + plan.optimizer_state == 7 * parameters);
    assert_int_equal(plan.dtype, AMP_BFLOAT16);
}

static amp_scope scope;

static int open_scope(void **state)
{
    (void)state;
    scope = amp_scope_begin();
    return 0;
}

static int close_scope(void **state)
{
    (void)state;
    return amp_scope_end(scope) == AMP_OK ? 0 : -1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(micro_batches_give_the_whole_batch_s_steps, open_scope,
                                        close_scope),
        cmocka_unit_test_setup_teardown(biases_do_not_decay, open_scope, close_scope),
        cmocka_unit_test_setup_teardown(a_run_leaves_the_thread_s_modes_as_they_were, open_scope,
                                        close_scope),
        cmocka_unit_test_setup_teardown(gradients_from_before_a_run_are_not_its_own, open_scope,
                                        close_scope),
        cmocka_unit_test_setup_teardown(a_recipe_lasts_for_one_call, open_scope, close_scope),
        cmocka_unit_test_setup_teardown(bad_options_and_data_are_named, open_scope, close_scope),
        cmocka_unit_test_setup_teardown(a_plan_counts_each_kind_of_bytes, open_scope, close_scope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
