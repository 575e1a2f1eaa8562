/* Training a model on a data set.
 *
 *     amp_model *model = amp_model_from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", NULL);
 *     amp_dataset *data = amp_dataset_open("chats.jsonl", amp_model_tokenizer(model), NULL);
 *     amp_trainer_run(amp_trainer_new(model, data, NULL));
 *     amp_model_export(model, "tuned");
 *
 * Under an MPI launcher the calls that take a data set are collective (distributed.h): the ranks
 * split each batch, and rank 0 writes the files. A message names an option in backquotes.
 */
#ifndef AMPKIT_TRAINER_H
#define AMPKIT_TRAINER_H

#include <ampkit/data.h>
#include <ampkit/float8.h>
#include <ampkit/model.h>
#include <ampkit/monitor.h>
#include <ampkit/optim.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Options. The defaults suit fine-tuning. ---- */

/* Each name in turn, then NULL: "fp32", "bf16" (rounded stochastically, also "bf16-stochastic"),
 * "bf16-nearest" and "bf16-master". Static strings. */
AMP_API const char *amp_weight_format_name(int32_t index);

typedef enum amp_event_kind {
    AMP_EVENT_BEGIN = 0,      /* before the first step and validation */
    AMP_EVENT_STEP = 1,       /* a step is done */
    AMP_EVENT_VALIDATION = 2, /* `loss` and `accuracy` are the validation set's */
    AMP_EVENT_SAVE = 3,       /* the checkpoint is written */
    AMP_EVENT_END = 4 /* the steps and the last save are done; the last validation follows */
} amp_event_kind;

/* Fields that do not apply to the event's kind are NaN. */
typedef struct amp_event {
    size_t size;
    amp_event_kind kind;
    int64_t step; /* how many are done, counted from the run's first start */
    double loss, accuracy, lr, seconds, tokens;
} amp_event;

/* Runs with no scope open, on every rank. False, on any rank, stops the run before its next step,
 * and saves it. An error that it records fails the run. */
typedef bool (*amp_event_callback)(const amp_event *event, void *user_data);

/* Strings and structs are copied, and the data set is retained. */
typedef struct amp_trainer_options {
    size_t size;

    /* NULL, for the device's; a name of precision.h. Its recipe lasts for one call. */
    const char *precision;
    const amp_float8_config *float8; /* NULL, for the defaults; only for "fp8" */
    const char *keep_bf16; /* NULL; linear layers to leave out of a recipe: patterns and commas */
    /* The storage format of the trained weights. NULL leaves their dtype, and gives bfloat16 ones
     * master bits where the optimizer has those. Not for LoRA, whose adapters are float32. */
    const char *weights;

    double lr;              /* NaN, for 5e-5, or 2e-4 with LoRA */
    double beta2;           /* 0.95 */
    double weight_decay;    /* NaN, for the optimizer's. Norms and biases do not decay. */
    double max_grad_norm;   /* 1; 0 for no clipping */
    int64_t warmup_steps;   /* -1, for a tenth of the run and at most 100 */
    double final_lr_factor; /* 0.1: where the cosine ends; 1 is a constant rate */
    int64_t steps, epochs;  /* 0 and 0, for 3 epochs. With both, the run ends at the first. */
    int64_t batch_size;     /* 2: the rows in one forward pass, over all ranks */
    int64_t grad_accum;     /* 1: the batches in a step, which equals one on their rows together */
    uint64_t seed; /* 0: of the data's order and the rounding; not the default generator's */

    amp_dataset *validation; /* NULL, for the training set's own; its validation split is used */
    int64_t eval_every;      /* 0; validates after every N steps, besides at the end */
    int64_t eval_batches;    /* 0, for all; or the most batches in a validation */

    const char *save;   /* NULL; the checkpoint to write at the end */
    int64_t save_every; /* 0; and after every N steps */
    int64_t stop_after; /* 0; the step at which to stop a longer run */
    /* NULL; a checkpoint to resume from. The schedule is that of these options, entered at its
     * step. */
    const char *resume;
    const char *const *settings; /* NULL; name, value, ..., NULL, for amp_saved_run_setting() */
    const char *log;             /* NULL; a JSONL file of metrics, which a resumed run appends to */
    const char *report;          /* NULL; the monitor's page or JSON, as for amp_report_save() */
    const char *title;           /* NULL; the report's */
    int64_t monitor_every;       /* 50 */
    const char *const *inputs;   /* NULL; paths, then NULL, that no output may destroy */

    amp_event_callback on_event; /* NULL */
    void *user_data;

    amp_algorithm optimizer; /* AMP_ADAMW */
    amp_dtype exchange;      /* as amp_replica_options.exchange_dtype */
    bool compile;            /* false; true runs the loss as an optimised graph */
    bool eval_first;         /* true: validates before step 1 too */
    bool other_data;         /* false; true lets `resume` continue on different data */
    bool overwrite;          /* false; true lets outputs replace files, except inputs */
    bool check_memory;       /* true: refuses a run that amp_trainer_plan() says cannot fit */
    bool shard_optimizer;    /* true: each rank keeps an equal share of the optimizer's state */
} amp_trainer_options;

/* Fills in the defaults. */
AMP_API void amp_trainer_options_init(amp_trainer_options *options, size_t size);

/* ---- Before a model is loaded ---- */

/* Checks the options and the paths of the outputs, and writes nothing. AMP_ERR_ARGUMENT for an
 * option that is out of range, or an output that would replace a file; AMP_ERR_IO or AMP_ERR_STATE
 * for one that cannot be written or is another run's. */
AMP_API amp_status amp_trainer_check(const amp_trainer_options *options, const char *device);

typedef struct amp_plan_options {
    size_t size;
    const char *device;          /* "cpu" */
    int64_t context;             /* 256: the tokens in a row */
    int64_t lora_rank;           /* 0, for the config's own adapter if it has one */
    const amp_dataset *data;     /* NULL; if it is open, it may have fewer rows than a batch */
    bool quantize_base;          /* false; as in amp_lora_options */
    bool checkpoint_activations; /* false */
} amp_plan_options;

/* Fills in the defaults. */
AMP_API void amp_plan_options_init(amp_plan_options *options, size_t size);

/* Sizes are estimates, in bytes, for one rank. */
typedef struct amp_plan {
    size_t size;
    amp_dtype dtype; /* to load the model in */
    double weights, gradients, optimizer_state, activations, total;
    double available; /* of the host's memory, within its limits; INFINITY on another device */
} amp_plan;

/* Estimates a run's memory. AMP_ERR_MEMORY, with the options that would help, if it cannot fit;
 * `plan` is then filled in too. AMP_ERR_ARGUMENT for an option that is out of range. */
AMP_API amp_status amp_trainer_plan(const amp_config *config, const amp_trainer_options *options,
                                    const amp_plan_options *shape, amp_plan *plan, size_t size);

/* ---- The trainer ---- */

typedef struct amp_trainer amp_trainer; /* one training run */

/* A new reference, which retains the model and the data, and locks its outputs. It gives the model
 * the weights' format, and loads `resume`. Fails as amp_trainer_check(), amp_trainer_plan() and
 * amp_training_state_load(); AMP_ERR_ARGUMENT if the data does not suit the model; AMP_ERR_STATE
 * for a checkpoint with other data, batches or seed, or past the run's end. */
AMP_API amp_trainer *amp_trainer_new(amp_model *model, amp_dataset *data,
                                     const amp_trainer_options *options);

/* Takes the steps that are left, saves, validates, and writes the report, that even after a
 * failure. A run that was stopped can be run again. AMP_ERR_OVERFLOW, with the cause, if float16
 * gradients overflow at the smallest scale; AMP_ERR_STATE, and the checkpoint stays, if a run to be
 * saved has diverged. The model keeps the steps that were taken. */
AMP_API amp_status amp_trainer_run(amp_trainer *trainer);

/* What was not measured is NaN. The pointers are the trainer's, until it next runs. */
typedef struct amp_trainer_result {
    size_t size;
    const char *precision;
    double lr;
    int64_t parameters;              /* that are trained */
    int64_t first_step, total_steps; /* where this trainer began; the whole run's length */
    int64_t last_step;               /* where it is to end */
    int64_t steps, skipped_steps;    /* that it took; of those, that the scaler skipped */
    const double *losses;            /* one for each step */
    double final_loss;               /* the mean of their last tenth */
    double initial_validation_loss, validation_loss, accuracy;
    double step_seconds;      /* the median */
    double tokens_per_second; /* in a step of that time, padding included */
    double loss_scale;
    double peak_tensor_bytes, saved_tensor_bytes; /* the latter between forward and backward */
    double sent_bytes;           /* of gradients and weights, by a rank in a step */
    const char *const *engines;  /* the CPU's matmul engines that the steps used, then NULL */
    const double *engine_shares; /* of their multiply-adds */
    const char *findings;        /* the monitor's summary; NULL without `report` */
    bool has_diverged;           /* its weights, or its loss on the next batches, are not finite */
    bool was_stopped;            /* by the callback */
    bool has_other_data;         /* its data differs from the resumed checkpoint's */
} amp_trainer_result;

/* AMP_ERR_ARGUMENT if `size` is too small. */
AMP_API amp_status amp_trainer_get_result(amp_trainer *trainer, amp_trainer_result *result,
                                          size_t size);

/* ---- Without training. Of the options, these read the precision's and the batches'. ---- */

typedef struct amp_evaluation {
    size_t size;
    double loss;     /* per target: in nats, or a squared error. NaN if there are none. */
    double accuracy; /* from 0 to 1 for a classifier; else NaN */
    int64_t targets;
} amp_evaluation;

/* Scores the validation split in evaluation mode, and puts the mode back.
 * AMP_ERR_ARGUMENT for a bad option, or if the data does not suit the model. */
AMP_API amp_status amp_evaluate(amp_model *model, amp_dataset *data,
                                const amp_trainer_options *options, amp_evaluation *result,
                                size_t size);

/* A new reference to amp_audit_run()'s result for the first training batch. Fails as that and as
 * amp_evaluate(); AMP_ERR_ARGUMENT for the precision "fp32". */
AMP_API amp_audit *amp_model_audit(amp_model *model, amp_dataset *data,
                                   const amp_trainer_options *options, double tolerance);

/* ---- The settings stored in a checkpoint ---- */

typedef struct amp_saved_run amp_saved_run; /* the settings in a checkpoint's header */

/* A new reference. It reads only the header, and fails as amp_safetensors_open(). */
AMP_API amp_saved_run *amp_saved_run_open(const char *path);

/* One of the options' `settings`, or of the trainer's own: "data" and "val-data" (absolute paths),
 * "data_fingerprint", "context", "batch-size", "grad-accum", "seed", "optimizer", "precision",
 * "lr", "steps", "epochs", "holdout", "beta2" and "final_lr_factor". Borrowed from the run; NULL,
 * with no error, if it has none. */
AMP_API const char *amp_saved_run_setting(const amp_saved_run *run, const char *name);

#ifdef __cplusplus
}
#endif

#endif
