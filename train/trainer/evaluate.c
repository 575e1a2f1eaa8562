/* Scoring a model on a validation split. */
#include "trainer/options.h"
#include "trainer/ranks.h"

#include <math.h>

amp_status check_data_suits_model(const amp_dataset *data, const amp_model *model)
{
    amp_dataset_info set;
    amp_config_info config;
    TRY(amp_dataset_get_info(data, &set, sizeof set));
    TRY(amp_config_get_info(amp_model_config(model), &config, sizeof config));
    const char *name = set.path ? set.path : "the data";
    bool is_language_model = config.task == AMP_TASK_LANGUAGE_MODEL;
    if (is_language_model == (set.kind == AMP_DATA_FEATURES))
        return FAIL(AMP_ERR_ARGUMENT, "%s: has no %s, which a model of type %s reads", name,
                    is_language_model ? "text" : "images or features", config.model_type);
    if (is_language_model && set.context > config.positions)
        return FAIL(AMP_ERR_ARGUMENT, "`context` %lld is more than the model's %lld positions",
                    (long long)set.context, (long long)config.positions);
    if (!is_language_model && (set.features != config.features || set.outputs > config.outputs))
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: has %lld features and %lld outputs, and the model has %lld and %lld", name,
                    (long long)set.features, (long long)set.outputs, (long long)config.features,
                    (long long)config.outputs);
    return AMP_OK;
}

enum { LOSS, CORRECT, TARGETS, SUMS };

static void score_classifier(amp_model *model, const amp_list *batch, double targets, double *sums)
{
    amp_tensor *logits = amp_model_forward(model, batch), *labels = amp_list_find(batch, "targets");
    sums[LOSS] += amp_item(amp_cross_entropy(logits, labels)) * targets;
    sums[CORRECT] += amp_item(amp_sum(amp_eq(amp_argmax(logits, -1, false), labels)));
}

static amp_status score_batch(amp_model *model, amp_task task, amp_dataset *data, int64_t index,
                              amp_batch_options rows, double *sums)
{
    row_range own = own_rows(amp_dataset_batch_rows(data, index, &rows));
    if (own.count <= 0)
        return amp_error_stuck();
    rows.first_row = own.first;
    rows.rows = own.count;
    amp_scope scope = amp_scope_begin();
    const amp_list *batch = amp_dataset_batch(data, index, &rows);
    double targets = (double)amp_dataset_batch_targets(data, index, &rows);
    if (task == AMP_TASK_CLASSIFICATION)
        score_classifier(model, batch, targets, sums);
    else
        sums[LOSS] += amp_item(amp_model_loss(model, batch)) * targets;
    sums[TARGETS] += targets;
    return amp_scope_end(scope);
}

amp_status evaluate(amp_model *model, amp_dataset *data, const run_options *options,
                    amp_evaluation *result)
{
    amp_config_info config;
    TRY(amp_config_get_info(amp_model_config(model), &config, sizeof config));
    amp_batch_options rows;
    amp_batch_options_init(&rows, sizeof rows);
    rows.split = AMP_SPLIT_VALIDATION;
    rows.batch_size = options->given.batch_size;
    rows.device = options->device;
    int64_t batches = amp_dataset_batch_count(data, rows.split, rows.batch_size);
    if (options->given.eval_batches)
        batches = min_int(batches, options->given.eval_batches);

    amp_scope scope = amp_scope_begin();
    amp_module *module = amp_model_module(model);
    bool was_training = amp_module_is_training(module);
    amp_module_set_training(module, false);
    amp_no_grad_begin();
    precision_begin(&options->precision, options->device);
    double sums[SUMS] = {0};
    for (int64_t i = 0; i < batches && amp_error_stuck() == AMP_OK; i++)
        score_batch(model, config.task, data, i, rows, sums);
    amp_module_set_training(module, was_training);
    ranks_reduce(sums, SUMS, AMP_COMM_SUM);
    double targets = sums[TARGETS] > 0 ? sums[TARGETS] : NAN;
    *result = (amp_evaluation){
        .loss = sums[LOSS] / targets,
        .accuracy = config.task == AMP_TASK_CLASSIFICATION ? sums[CORRECT] / targets : NAN,
        .targets = (int64_t)sums[TARGETS]};
    return amp_scope_end(scope);
}

amp_status amp_evaluate(amp_model *model, amp_dataset *data, const amp_trainer_options *options,
                        amp_evaluation *result, size_t size)
{
    TRY(CHECK_HANDLE(model));
    TRY(CHECK_HANDLE(data));
    amp_scope scope = amp_scope_begin();
    run_options run;
    amp_evaluation found;
    if (options_read(&run, options, amp_model_device(model)) == AMP_OK &&
        check_data_suits_model(data, model) == AMP_OK &&
        recipe_begin(model, &run.recipe) == AMP_OK && evaluate(model, data, &run, &found) == AMP_OK)
        WRITE_STRUCT(result, size, found);
    recipe_end(model);
    return amp_scope_end(scope);
}
