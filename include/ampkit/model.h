/* Models, built from a config.json.
 *
 * A batch is a list of named tensors on the model's device:
 *
 *     "inputs"     int64 tokens [rows, length], or a classifier's features or images
 *     "targets"    the next tokens [rows, length], with -100 for one that is not trained on;
 *                  a classifier's int64 labels [rows]; or the values to regress to
 *     "positions"  optional, int64 [rows, length]: each packed example counts from 0, and
 *                  attends to no other
 */
#ifndef AMPKIT_MODEL_H
#define AMPKIT_MODEL_H

#include <ampkit/hub.h>
#include <ampkit/nn.h>
#include <ampkit/tokenizer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Configurations ---- */

typedef struct amp_config amp_config; /* a parsed config.json */

/* Each "model_type" in turn, then NULL. Static strings. */
AMP_API const char *amp_model_type_name(int32_t index);

/* A new reference to a checked configuration. Every type takes transformers' common names:
 * "num_hidden_layers", "hidden_size", "num_attention_heads", "max_position_embeddings" and
 * "vocab_size". "mlp" also has "num_features", "num_labels" and "problem_type" ("regression", or
 * the default "single_label_classification"); "cnn" has "num_channels", "image_size" [rows, cols]
 * and "num_labels". AMP_ERR_UNSUPPORTED names a setting that would change the function and is not
 * supported, and AMP_ERR_FORMAT one that is invalid. AMP_ERR_SHAPE for sizes too large for any
 * memory. */
AMP_API amp_config *amp_config_parse(const char *json);

/* The same for `name`: a folder, a file of weights beside a config.json, a saved run (of any
 * release), a PEFT adapter or a model on the hub. It reads no weights. AMP_ERR_STATE for valid
 * weights with no configuration; other errors are those of amp_hub_resolve(), and AMP_ERR_IO or
 * AMP_ERR_FORMAT with the file's name. */
AMP_API amp_config *amp_config_load(const char *name, const amp_hub_options *options);

/* A new reference to the tokenizer of the model at `name`, or amp_tokenizer_none() if it has none.
 * It reads no weights, and fails as amp_config_load() and amp_tokenizer_open(). */
AMP_API amp_tokenizer *amp_tokenizer_load(const char *name, const amp_hub_options *options);

/* What a model's loss is for. */
typedef enum amp_task {
    AMP_TASK_LANGUAGE_MODEL = 0,
    AMP_TASK_CLASSIFICATION = 1,
    AMP_TASK_REGRESSION = 2
} amp_task;

/* A size that the type does not have is 0. */
typedef struct amp_config_info {
    size_t size;
    const char *model_type; /* static */
    amp_task task;
    int64_t layers, width, heads, positions, vocabulary;
    int64_t features, outputs; /* of one example of an mlp or a cnn */
    int64_t parameters;        /* counted from the sizes, with no model built */
    int64_t linear_parameters; /* those of them that LoRA adapts, and may quantize */
    int64_t lora_parameters_per_rank;
    /* About how many values forward keeps for backward for one token or example, in one layer. */
    int64_t saved_values_per_layer;
    int64_t lora_rank; /* of the adapter that `name` has; else 0 */
} amp_config_info;

/* Fills in `info`. */
AMP_API amp_status amp_config_get_info(const amp_config *config, amp_config_info *info,
                                       size_t size);

/* ---- Models ---- */

typedef struct amp_model amp_model; /* a module, with its configuration and tokenizer */

typedef struct amp_model_options {
    size_t size;
    const char *device;          /* "cpu" */
    amp_dtype dtype;             /* of the weights; float32 by default, or a 16-bit one */
    bool checkpoint_activations; /* false */
    const amp_hub_options *hub;  /* NULL */
} amp_model_options;

/* Fills in the defaults. */
AMP_API void amp_model_options_init(amp_model_options *options, size_t size);

/* A new reference to a model with random weights from the default generator, and no tokenizer. It
 * starts in training mode. AMP_ERR_MEMORY, at once, if the weights would not fit the machine. */
AMP_API amp_model *amp_model_new(amp_config *config, const amp_model_options *options);

/* A new reference to the model at `name`, as for amp_config_load(), with its weights, adapter and
 * tokenizer. It draws no random numbers, and holds one tensor at a time beside the model. It starts
 * in evaluation mode, with no dropout. AMP_ERR_FORMAT for weights that do not fit the
 * configuration, and for a LoRA run whose base has changed. */
AMP_API amp_model *amp_model_from_pretrained(const char *name, const amp_model_options *options);

/* Replaces the tensors of amp_model_state() by those at `path`: a file, a folder or a saved run.
 * After an error, such as AMP_ERR_FORMAT for another model's, nothing has changed. */
AMP_API amp_status amp_model_load_weights(amp_model *model, const char *path);

/* These are borrowed from the model. With no tokenizer.json the tokenizer is amp_tokenizer_none();
 * with one that cannot be read it is NULL, with that error. amp_forward() on the module gives the
 * logits too. */
AMP_API amp_config *amp_model_config(const amp_model *model);
AMP_API amp_module *amp_model_module(const amp_model *model);
AMP_API amp_tokenizer *amp_model_tokenizer(const amp_model *model);
AMP_API const char *amp_model_device(const amp_model *model);

typedef struct amp_model_info {
    size_t size;
    /* The path of the weights under its adapters, borrowed from the model; else NULL. */
    const char *base_path;
    int64_t lora_rank; /* 0 without adapters */
    amp_dtype dtype;   /* of the weights */
    bool has_quantized_base, checkpoints_activations;
    bool has_stored_base; /* a file or the hub holds the weights under its adapters */
} amp_model_info;

/* AMP_ERR_ARGUMENT if `size` is too small. */
AMP_API amp_status amp_model_get_info(const amp_model *model, amp_model_info *info, size_t size);

/* New references to the logits, and to the float32 mean loss over the trained targets. Both follow
 * the thread's autocast. A language model's loss never holds all the logits, except under a recipe
 * other than int8. AMP_ERR_ARGUMENT if the batch lacks an entry; other errors are the ops'. */
AMP_API amp_tensor *amp_model_forward(amp_model *model, const amp_list *batch);
AMP_API amp_tensor *amp_model_loss(amp_model *model, const amp_list *batch);

/* ---- LoRA ---- */

typedef struct amp_lora_options {
    size_t size;
    int64_t rank;   /* 16 */
    double alpha;   /* the default, NaN, is twice the rank */
    double dropout; /* 0 */
    /* NULL, for every linear layer of the blocks; or the ends of their paths, as "q_proj,v_proj" */
    const char *targets;
    bool quantize_base; /* false; true keeps the frozen linear layers' weights in 8 bits */
} amp_lora_options;

/* Fills in the defaults. */
AMP_API void amp_lora_options_init(amp_lora_options *options, size_t size);

/* Freezes the weights, and adds float32 adapters from the default generator. AMP_ERR_STATE if it
 * has some already; AMP_ERR_UNSUPPORTED unless it is a language model; AMP_ERR_ARGUMENT for an
 * option out of range or a target that matches nothing. After these nothing has changed. */
AMP_API amp_status amp_model_add_lora(amp_model *model, const amp_lora_options *options);

/* ---- A model's part of a checkpoint ---- */

/* A new reference to a list of the model's own tensors, not copies: all of them, or under LoRA the
 * adapters. Base weights that are in no file, because they are random or changed since loading, are
 * listed too. */
AMP_API amp_list *amp_model_state(const amp_model *model);

/* Metadata, as in safetensors.h and with keys "model.*", from which amp_model_from_pretrained()
 * rebuilds the model of a checkpoint. Borrowed from the model until it next changes. */
AMP_API const char *const *amp_model_metadata(amp_model *model);

#ifdef __cplusplus
}
#endif

#endif
