#include "arguments/load.h"

#include "failure.h"
#include "output/json.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Data ---- */

static amp_dataset *open_files(const settings *self, const char *path, amp_tokenizer *tokenizer,
                               double holdout)
{
    amp_dataset_options options;
    amp_dataset_options_init(&options, sizeof options);
    options.format = self->preset->has & HAS_TEXT ? self->flags.of[FLAG_DATA_FORMAT] : "idx";
    options.context = flag_integer(&self->flags, FLAG_CONTEXT, options.context);
    options.vocabulary = flag_integer(&self->flags, FLAG_VOCABULARY, 0);
    options.from_scratch = self->preset != &fine_tuning;
    options.holdout = holdout;
    options.min_image_side = self->preset->min_image_side;
    options.keep_image_shape = options.min_image_side > 0;
    return amp_dataset_open(path, tokenizer, &options);
}

/* A token file needs no tokenizer, so one that cannot be read matters only to other data. */
static amp_dataset *open_token_file(const settings *self, const char *path, double holdout)
{
    failure cause = failure_take();
    amp_dataset *data = open_files(self, path, amp_tokenizer_none(), holdout);
    amp_dataset_info info;
    if (amp_dataset_get_info(data, &info, sizeof info) == AMP_OK && info.kind == AMP_DATA_TOKENS)
        return data;
    amp_error_clear();
    failure_record(EXIT_FAILED_RUN, "%s", cause.message);
    return NULL;
}

amp_dataset *load_data(const settings *self, flag_id which, double holdout)
{
    const amp_trainer_options *training = &self->training;
    if (!(self->preset->has & HAS_FILES))
        return amp_dataset_random(training->batch_size * training->grad_accum,
                                  flag_integer(&self->flags, FLAG_WIDTH, 0));
    const char *path = self->flags.of[which];
    if (!path) {
        failure_record(EXIT_USAGE_ERROR, "give --data: %s", flags[which].help);
        return NULL;
    }
    if (strcmp(path, FASHION_MNIST) == 0 && access(path, F_OK) != 0) {
        failure_record(EXIT_FAILED_RUN,
                       "%s: missing; install the package dataset-fashion-mnist, "
                       "name a folder with --data, or try --model recipe",
                       path);
        return NULL;
    }
    amp_tokenizer *tokenizer =
        is_pretrained(self) ? amp_tokenizer_load(self->source, &self->hub) : amp_tokenizer_none();
    return tokenizer ? open_files(self, path, tokenizer, holdout)
                     : open_token_file(self, path, holdout);
}

/* ---- Models ---- */

static json_t *sizes_of(const settings *self, const amp_dataset_info *data)
{
    const flag_values *values = &self->flags;
    json_int_t layers = flag_integer(values, FLAG_LAYERS, 0), outputs = data->outputs;
    json_int_t width = flag_integer(values, FLAG_WIDTH, 0);
    if (self->preset->min_image_side > 0)
        return json_pack("{sI s[II] sI}", "num_channels", (json_int_t)data->channels, "image_size",
                         (json_int_t)data->height, (json_int_t)data->width, "num_labels", outputs);
    if (self->preset->has & HAS_TEXT)
        return json_pack("{sI sI sI sI sI si si si}", "num_hidden_layers", layers, "hidden_size",
                         width, "num_attention_heads",
                         (json_int_t)flag_integer(values, FLAG_HEADS, 0), "max_position_embeddings",
                         (json_int_t)flag_integer(values, FLAG_POSITIONS, 0), "vocab_size", outputs,
                         "resid_pdrop", 0, "embd_pdrop", 0, "attn_pdrop", 0);
    return json_pack("{sI sI sI sI ss*}", "num_hidden_layers", layers, "hidden_size", width,
                     "num_features", (json_int_t)data->features, "num_labels", outputs,
                     "problem_type",
                     self->preset->task == AMP_TASK_REGRESSION ? "regression" : NULL);
}

static amp_config *config_for(const settings *self, const amp_dataset *data)
{
    amp_dataset_info info;
    if (amp_dataset_get_info(data, &info, sizeof info) != AMP_OK)
        return NULL;
    if (is_pretrained(self))
        return self->config;
    json_t *json = sizes_of(self, &info);
    json_object_set_new(json, "model_type", json_string(self->preset->model_type));
    char *text = json_dumps(json, 0);
    amp_config *config = amp_config_parse(text);
    free(text);
    json_decref(json);
    return config;
}

static amp_model_options model_options(const settings *self, amp_dtype dtype)
{
    amp_model_options options;
    amp_model_options_init(&options, sizeof options);
    options.device = self->device;
    options.dtype = dtype;
    options.checkpoint_activations = self->flags.of[FLAG_CHECKPOINT_ACTIVATIONS] != NULL;
    options.hub = &self->hub;
    return options;
}

amp_model *load_pretrained(const settings *self, amp_dtype dtype)
{
    amp_model_options options = model_options(self, dtype);
    return amp_model_from_pretrained(self->source, &options);
}

static amp_model *load_model(const settings *self, amp_config *config, amp_dtype dtype)
{
    if (is_pretrained(self))
        return load_pretrained(self, dtype);
    amp_model_options options = model_options(self, dtype);
    amp_model *model = amp_model_new(config, &options);
    if (self->source && !self->flags.of[FLAG_RESUME])
        amp_model_load_weights(model, self->source);
    return model;
}

bool load(const settings *self, double holdout, amp_dtype dtype, loaded *result)
{
    result->data = load_data(self, FLAG_DATA, holdout);
    amp_config *config = config_for(self, result->data);
    result->model = config ? load_model(self, config, dtype) : NULL;
    return all_is_well();
}

/* ---- Training ---- */

static bool quantizes_base(const settings *self)
{
    return flag_texts_agree(self->flags.of[FLAG_LORA_BASE], "int8");
}

static bool plan_run(const settings *self, const amp_config *config, const amp_dataset *data,
                     amp_plan *plan)
{
    amp_plan_options shape;
    amp_plan_options_init(&shape, sizeof shape);
    shape.device = self->device;
    shape.data = data;
    shape.context = flag_integer(&self->flags, FLAG_CONTEXT, 0);
    shape.lora_rank = flag_integer(&self->flags, FLAG_LORA, 0);
    shape.quantize_base = quantizes_base(self);
    shape.checkpoint_activations = self->flags.of[FLAG_CHECKPOINT_ACTIVATIONS] != NULL;
    return amp_trainer_plan(config, &self->training, &shape, plan, sizeof *plan) == AMP_OK;
}

static bool add_lora(const settings *self, amp_model *model)
{
    const flag_values *values = &self->flags;
    if (!values->of[FLAG_LORA] || self->model.lora_rank > 0)
        return true;
    amp_lora_options options;
    amp_lora_options_init(&options, sizeof options);
    options.rank = flag_integer(values, FLAG_LORA, 0);
    options.alpha = flag_number(values, FLAG_LORA_ALPHA, options.alpha);
    options.dropout = flag_number(values, FLAG_LORA_DROPOUT, 0);
    options.targets = values->of[FLAG_LORA_TARGETS];
    options.quantize_base = quantizes_base(self);
    return amp_model_add_lora(model, &options) == AMP_OK;
}

bool load_for_training(settings *self, loaded *result)
{
    bool has_validation = self->flags.of[FLAG_VAL_DATA] != NULL;
    amp_plan plan;
    /* Where the model is known, before the data, which may take long to read. */
    if (amp_trainer_check(&self->training, self->device) != AMP_OK ||
        (is_pretrained(self) && !plan_run(self, self->config, NULL, &plan)))
        return false;
    result->data = load_data(self, FLAG_DATA,
                             resumed_number(self, "holdout", has_validation ? 0 : DEFAULT_HOLDOUT));
    if (result->data && has_validation)
        self->training.validation = load_data(self, FLAG_VAL_DATA, 1);
    amp_config *config = config_for(self, result->data);
    if (!all_is_well() || !plan_run(self, config, result->data, &plan))
        return false;
    result->model = load_model(self, config, plan.dtype);
    return all_is_well() && add_lora(self, result->model);
}
