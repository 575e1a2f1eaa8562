/* Setting a trainer up. */
#include "trainer/trainer.h"

#include "data/file_list.h"
#include "trainer/ranks.h"

#include <inttypes.h>
#include <math.h>

/* The rate that trains a model from nothing would undo what a pretrained one has learnt. */
#define FINE_TUNING_LR 5e-5
#define LORA_LR 2e-4
enum { DEFAULT_EPOCHS = 3 };

static void destroy(void *trainer)
{
    amp_trainer *self = trainer;
    if (self->log)
        fclose(self->log);
    void *handles[] = {self->replica, self->graph, self->monitor,    self->scaler,  self->optimizer,
                       self->model,   self->data,  self->validation, self->findings};
    for (int i = 0; i < COUNT_OF(handles); i++)
        amp_release(handles[i]);
    for (int i = 0; i < OUTPUT_KINDS; i++)
        amp_release(self->locks[i]);
    string_list_free(&self->settings);
    string_list_free(&self->options.strings);
    free(self->history.losses);
    free(self->history.seconds);
}

static amp_status lock_outputs(amp_trainer *self, const amp_model_info *model)
{
    if (own_rank() != 0)
        return AMP_OK;
    amp_dataset_info data, validation;
    TRY(amp_dataset_get_info(self->data, &data, sizeof data));
    TRY(amp_dataset_get_info(self->validation, &validation, sizeof validation));
    amp_status status =
        claim_outputs(&self->options.given,
                      (const char *[]){data.path, validation.path, model->base_path}, self->locks);
    for (int i = 0; i < OUTPUT_KINDS; i++)
        amp_retain(self->locks[i]);
    return status;
}

static amp_status check_validation_is_apart(const amp_trainer *self)
{
    amp_dataset_info data, validation;
    TRY(amp_dataset_get_info(self->data, &data, sizeof data));
    TRY(amp_dataset_get_info(self->validation, &validation, sizeof validation));
    return data.kind == AMP_DATA_FEATURES ? AMP_OK
                                          : refuse_if_read_with(validation.path, data.path);
}

static amp_status check_same_data(const amp_dataset *data, int64_t batches, const char *kind)
{
    amp_dataset_info info;
    TRY(amp_dataset_get_info(data, &info, sizeof info));
    return ranks_check_same("data of %" PRId64 " %s batches, with fingerprint %016" PRIx64, batches,
                            kind, info.fingerprint);
}

static amp_status count_steps(amp_trainer *self)
{
    amp_trainer_options *given = &self->options.given;
    int64_t batches =
        amp_dataset_batch_count(self->data, AMP_SPLIT_TRAIN, given->batch_size * given->grad_accum);
    TRY(check_same_data(self->data, batches, "training"));
    TRY(check_same_data(
        self->validation,
        amp_dataset_batch_count(self->validation, AMP_SPLIT_VALIDATION, given->batch_size),
        "validation"));
    if (batches <= 0)
        return FAIL(AMP_ERR_ARGUMENT, "the data has nothing to train on: all of it is held out");
    if (!given->steps && !given->epochs)
        given->epochs = DEFAULT_EPOCHS;
    int64_t total = given->steps ? given->steps : INT64_MAX;
    if (given->epochs && batches <= total / given->epochs)
        total = given->epochs * batches;
    self->result.total_steps = total;
    self->result.last_step = given->stop_after ? min_int(given->stop_after, total) : total;
    return AMP_OK;
}

/* Has the weights' format follow the option, or the option follow the weights. */
static amp_status settle_weights(amp_trainer *self, const amp_model_info *model)
{
    run_options *options = &self->options;
    if (model->lora_rank > 0) {
        if (options->weights && options->weights->dtype != AMP_FLOAT32)
            return FAIL(AMP_ERR_ARGUMENT, "`weights` %s is not for LoRA, whose adapters are fp32",
                        options->weights->name);
        /* So that the base is counted as it is, and loaded so again for a resume. */
        bool is_wider = model->dtype == AMP_FLOAT32 && options->precision.autocast == AMP_BFLOAT16;
        options->weights = is_wider ? weight_format_named("fp32") : options->weights;
        return AMP_OK;
    }
    if (options->weights)
        return amp_module_to(amp_model_module(self->model), NULL, options->weights->dtype);
    if (model->dtype == AMP_FLOAT16)
        return FAIL(AMP_ERR_ARGUMENT, "float16 weights cannot be trained; give `weights` fp32");
    options->weights = model->dtype == AMP_BFLOAT16 ? default_bf16_format(options) : NULL;
    return AMP_OK;
}

static amp_status check_memory(const amp_trainer *self, const amp_model_info *model)
{
    amp_dataset_info data;
    amp_memory_stats memory;
    TRY(amp_dataset_get_info(self->data, &data, sizeof data));
    TRY(amp_memory_get_stats(self->options.device, &memory, sizeof memory));
    amp_plan_options shape = {.device = self->options.device,
                              .context = data.context,
                              .data = self->data,
                              .lora_rank = model->lora_rank,
                              .quantize_base = model->has_quantized_base,
                              .checkpoint_activations = model->checkpoints_activations};
    amp_plan plan;
    return plan_memory(amp_model_config(self->model), &self->options, &shape,
                       (double)memory.bytes_in_use, &plan);
}

static amp_status create_scaler(amp_trainer *self)
{
    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.enabled = self->options.precision.needs_scaler;
    self->scaler = amp_retain(amp_scaler_new(self->options.device, &options));
    return amp_error_stuck();
}

static amp_status create_replica(amp_trainer *self)
{
    self->sent_before = bytes_sent();
    if (rank_count() == 1)
        return AMP_OK;
    amp_replica_options options;
    amp_replica_options_init(&options, sizeof options);
    options.exchange_dtype = self->options.given.exchange;
    self->replica =
        amp_retain(amp_replica_new(amp_comm_world(), amp_model_state(self->model), &options));
    return amp_error_stuck();
}

static amp_status start_result(amp_trainer *self, const amp_model_info *model)
{
    amp_config_info config;
    TRY(amp_config_get_info(amp_model_config(self->model), &config, sizeof config));
    self->counts_tokens = config.task == AMP_TASK_LANGUAGE_MODEL;
    double lr = self->options.given.lr, default_lr = model->lora_rank ? LORA_LR : FINE_TUNING_LR;
    self->result = (amp_trainer_result){.precision = self->options.precision.name,
                                        .lr = isnan(lr) ? default_lr : lr,
                                        .initial_validation_loss = NAN,
                                        .validation_loss = NAN,
                                        .accuracy = NAN,
                                        .peak_tensor_bytes = NAN};
    return AMP_OK;
}

static amp_status set_up(amp_trainer *self, const amp_trainer_options *options)
{
    const amp_trainer_options *given = &self->options.given;
    amp_model_info model;
    TRY(CHECK_HANDLE(amp_comm_world()));
    TRY(amp_model_get_info(self->model, &model, sizeof model));
    TRY(options_read(&self->options, options, amp_model_device(self->model)));
    self->validation = amp_retain(given->validation ? given->validation : self->data);
    TRY(lock_outputs(self, &model));
    TRY(check_data_suits_model(self->data, self->model));
    TRY(check_data_suits_model(self->validation, self->model));
    TRY(check_validation_is_apart(self));
    TRY(start_result(self, &model));
    TRY(count_steps(self));
    TRY(settle_weights(self, &model));
    TRY(check_memory(self, &model));
    TRY(describe_run(self));
    TRY(recipe_begin(self->model, &self->options.recipe));
    TRY(create_scaler(self));
    TRY(create_replica(self));
    TRY(given->resume ? resume_run(self) : create_optimizer(self, false));
    self->result.first_step = self->step;
    self->monitor = amp_retain(monitor_new(self));
    TRY(given->compile ? compile_loss(self) : amp_error_stuck());
    return options_keep(&self->options);
}

amp_trainer *amp_trainer_new(amp_model *model, amp_dataset *data,
                             const amp_trainer_options *options)
{
    if (CHECK_HANDLE(model) != AMP_OK || CHECK_HANDLE(data) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_trainer *self = amp_error_stuck() == AMP_OK ? amp_handle_new(sizeof *self, destroy) : NULL;
    if (self) {
        self->model = amp_retain(model);
        self->data = amp_retain(data);
        set_up(self, options);
        recipe_end(model);
    }
    return amp_scope_return(scope, self);
}
