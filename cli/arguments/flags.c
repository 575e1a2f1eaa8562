#include "arguments/flags.h"

#include "arguments/presets.h"

#include <ampkit/train.h>

#include <float.h>
#include <string.h>

static const value_range a_count = {1, INT32_MAX, .is_whole = true};
static const value_range a_size = {1, INT32_MAX, .is_whole = true, .may_be_automatic = true};
static const value_range from_zero = {0, INT32_MAX, .is_whole = true};
static const value_range a_step = {1, INT64_MAX, .is_whole = true};
static const value_range a_seed = {0, INT64_MAX, .is_whole = true};
static const value_range layers = {1, 10000, .is_whole = true};
static const value_range threads = {1, 1024, .is_whole = true};
static const value_range a_rate = {0, DBL_MAX, .description = "a number from 0 up, such as 1e-3"};
static const value_range a_number = {0, DBL_MAX, .description = "a number from 0 up, such as 0.5"};
static const value_range a_chance = {0, 1, .description = "a number from 0 to 1"};
static const value_range a_share = {DBL_MIN, DBL_MAX,
                                    .description = "a share above 0, such as 0.05"};

static const struct {
    const char *name;
    amp_dtype dtype;
} dtypes[] = {{"fp32", AMP_FLOAT32}, {"bf16", AMP_BFLOAT16}, {"fp16", AMP_FLOAT16}};

static const char *dtype_name(int32_t index)
{
    return index < COUNT_OF(dtypes) ? dtypes[index].name : NULL;
}

amp_dtype flag_dtype(const flag_values *values, flag_id id)
{
    return values->of[id] ? dtypes[names_find(dtype_name, values->of[id])].dtype
                          : AMP_DTYPE_DEFAULT;
}

static const char *optimizer_name(int32_t index)
{
    return amp_algorithm_name((amp_algorithm)index);
}

static const char *base_name(int32_t index)
{
    static const char *const names[] = {"auto", "int8", NULL};
    return names[index];
}

enum {
    RUNS = TRAIN | COMPARE,
    BUILDS = RUNS | AUDIT,
    BATCHES = BUILDS | EVAL,
    COMPUTES = BATCHES | GENERATE,
    LOADS = COMPUTES | TOKENIZE | EXPORT,
    ALL = LOADS | INFO
};

const flag_def flags[FLAG_COUNT] = {
    [FLAG_MODEL] = {"model", "NAME", BATCHES, FIXED,
                    "one of the models below (default: --init's, or mlp)", .choices = preset_name},
    [FLAG_INIT] = {"init", "MODEL", LOADS, FORGOTTEN,
                   .help = "a name on the Hugging Face hub, a folder, or a saved run"},
    [FLAG_REVISION] = {"revision", "NAME", LOADS, FORGOTTEN, "its branch, tag or commit on the hub",
                       .needs = &flags[FLAG_INIT]},
    [FLAG_DATA] = {"data", "PATH", BATCHES | TOKENIZE, REMEMBERED,
                   "JSONL, text or tokens, or a folder of them or of IDX files",
                   .option = "other_data", .model_needs = HAS_FILES},
    [FLAG_DATA_FORMAT] = {"data-format", "NAME", BATCHES | TOKENIZE, REMEMBERED,
                          "text, bytes, uint16 or jsonl, where it cannot be told",
                          .choices = amp_dataset_format_name,
                          .takes = "text, bytes or uint16 for a bare file, or jsonl",
                          .option = "format", .model_needs = HAS_TEXT},
    [FLAG_VAL_DATA] = {"val-data", "PATH", RUNS, REMEMBERED,
                       "validate on this, and hold none of --data out", .model_needs = HAS_FILES},
    [FLAG_PRECISION] = {"precision", "NAME", COMPUTES, REMEMBERED, "one of the precisions below",
                        .choices = amp_precision_name},
    [FLAG_FP8_RECIPE] = {"fp8-recipe", "NAME", BATCHES, REMEMBERED,
                         "tensorwise (default), rowwise or rowwise_with_gw_hp",
                         .choices = amp_float8_recipe_name},
    [FLAG_FP8_KEEP_INPUTS] = {"fp8-keep-inputs", NULL, BUILDS, REMEMBERED,
                              .help = "save fp8 layers' inputs for backward in float8"},
    [FLAG_KEEP_BF16] = {"keep-bf16", "LAYERS", BATCHES, REMEMBERED,
                        .help = "leave these out of 8 bits, as in 'h.0.*,lm_head'"},
    [FLAG_WEIGHTS] = {"weights", "NAME", TRAIN, REMEMBERED,
                      "fp32 (default), bf16, bf16-nearest or bf16-master",
                      .choices = amp_weight_format_name},
    [FLAG_LORA] = {"lora", "RANK", RUNS, FIXED, "freeze the model, and train adapters of this rank",
                   .range = &a_count, .model_needs = HAS_TEXT},
    [FLAG_LORA_ALPHA] = {"lora-alpha", "X", RUNS, FIXED,
                         "scale them by X over the rank (default: twice the rank)",
                         .range = &a_number, .needs = &flags[FLAG_LORA]},
    [FLAG_LORA_DROPOUT] = {"lora-dropout", "P", RUNS, FIXED, "drop their inputs", "0", &a_chance,
                           .needs = &flags[FLAG_LORA]},
    [FLAG_LORA_TARGETS] = {"lora-targets", "NAMES", RUNS, FIXED,
                           "the layers to adapt, as in q_proj,v_proj (default: all)",
                           .needs = &flags[FLAG_LORA]},
    [FLAG_LORA_BASE] = {"lora-base", "NAME", RUNS, FIXED, "int8 keeps the frozen layers in 8 bits",
                        .choices = base_name, .needs = &flags[FLAG_LORA]},
    [FLAG_OPTIMIZER] = {"optimizer", "NAME", RUNS, FIXED, "sgd, adam, adamw or adamw8bit", "adamw",
                        .choices = optimizer_name},
    [FLAG_LR] = {"lr", "RATE", RUNS, REMEMBERED,
                 "the learning rate (with --init: 5e-5, or 2e-4 for LoRA)", .range = &a_rate},
    [FLAG_WARMUP] = {"warmup", "N", RUNS, REMEMBERED,
                     "steps of warm-up (for text: a tenth, at most 100)", .range = &from_zero,
                     .option = "warmup_steps"},
    [FLAG_WEIGHT_DECAY] = {"weight-decay", "X", RUNS, REMEMBERED,
                           "but not of norms and biases (default: 0.01 for AdamW)",
                           .range = &a_number},
    [FLAG_CLIP] = {"clip", "X", RUNS, REMEMBERED,
                   "limit the gradients' norm; 0 for no limit (with --init: 1)", .range = &a_number,
                   .option = "max_grad_norm"},
    [FLAG_STEPS] = {"steps", "N", RUNS, REMEMBERED, "train for this many steps", .range = &a_count},
    [FLAG_EPOCHS] = {"epochs", "N", RUNS, REMEMBERED, "train for this many passes over the data",
                     .range = &a_count, .model_needs = HAS_FILES},
    [FLAG_BATCH_SIZE] = {"batch-size", "N", BATCHES, FIXED, "rows in a batch", .range = &a_count},
    [FLAG_GRAD_ACCUM] = {"grad-accum", "N", RUNS, FIXED, "batches in a step", "1",
                         .range = &a_count},
    [FLAG_CONTEXT] = {"context", "N", BATCHES, FIXED, "tokens in a row", .range = &a_count,
                      .model_needs = HAS_TEXT},
    [FLAG_EVAL_EVERY] = {"eval-every", "N", RUNS, REMEMBERED,
                         "also validate before step 1 and after every N", .range = &a_step,
                         .model_needs = HAS_FILES},
    [FLAG_LAYERS] = {"layers", "N", BATCHES, FIXED, "the number of layers", .range = &layers,
                     .model_needs = HAS_LAYERS},
    [FLAG_WIDTH] = {"width", "N", BATCHES, FIXED, "the features between layers", .range = &a_count,
                    .model_needs = HAS_LAYERS},
    [FLAG_HEADS] = {"heads", "N", BATCHES, FIXED, "attention heads; they divide the width",
                    .range = &a_count, .model_needs = HAS_TEXT},
    [FLAG_POSITIONS] = {"positions", "N", BATCHES, FIXED,
                        "the longest context that the model can take", .range = &a_size,
                        .model_needs = HAS_TEXT},
    [FLAG_VOCABULARY] = {"vocabulary", "N", BATCHES, FIXED, "how many tokens the model knows",
                         .range = &a_size, .model_needs = HAS_TEXT},
    [FLAG_PROMPT] = {"prompt", "TEXT", GENERATE, FORGOTTEN, .help = "the text to go on from"},
    [FLAG_CHAT] = {"chat", NULL, GENERATE, FORGOTTEN,
                   .help = "take it for a user's message, and answer"},
    [FLAG_SYSTEM] = {"system", "TEXT", GENERATE, FORGOTTEN, "a system message before it",
                     .needs = &flags[FLAG_CHAT]},
    [FLAG_MAX_TOKENS] = {"max-tokens", "N", GENERATE, FORGOTTEN, "stop after so many", "256",
                         .range = &a_count},
    [FLAG_TEMPERATURE] = {"temperature", "X", GENERATE, FORGOTTEN,
                          "0 takes the likeliest token; more samples", "0", .range = &a_number},
    [FLAG_TOP_K] = {"top-k", "N", GENERATE, FORGOTTEN, "sample among the N likeliest",
                    .range = &from_zero},
    [FLAG_TOP_P] = {"top-p", "P", GENERATE, FORGOTTEN,
                    "sample among the likeliest that add up to P", .range = &a_chance},
    [FLAG_DEVICE] = {"device", "NAME", COMPUTES, FORGOTTEN, "one that 'ampkit info' lists",
                     .fallback = "cpu"},
    [FLAG_BACKEND] = {"backend", "FILE", COMPUTES | INFO, FORGOTTEN,
                      .help = "load a device's back end from this shared object"},
    [FLAG_THREADS] = {"threads", "N", LOADS, FORGOTTEN,
                      "CPU threads (default: OMP_NUM_THREADS, or one per core)", .range = &threads},
    [FLAG_SEED] = {"seed", "N", COMPUTES, FIXED, "fixes all that is random", "0", .range = &a_seed},
    [FLAG_CHECKPOINT_ACTIVATIONS] = {"checkpoint-activations", NULL, BUILDS, FORGOTTEN,
                                     .help = "keep fewer activations, and compute them again"},
    [FLAG_COMPILE] = {"compile", NULL, RUNS, FORGOTTEN,
                      .help = "run each step as an optimised graph"},
    [FLAG_NO_MEMORY_CHECK] = {"no-memory-check", NULL, RUNS, FORGOTTEN,
                              .help = "start a run that is estimated not to fit"},
    [FLAG_EXCHANGE] = {"exchange", "NAME", TRAIN, REMEMBERED,
                       "under mpirun, send gradients in fp32, bf16 or fp16", .choices = dtype_name},
    [FLAG_NO_SHARDING] = {"no-sharding", NULL, TRAIN, FORGOTTEN,
                          .help = "under mpirun, keep all optimizer state on each rank"},
    [FLAG_SAVE] = {"save", "FILE", TRAIN, FORGOTTEN,
                   .help = "save the run at its end, or on Ctrl-C, SIGTERM or SIGHUP"},
    [FLAG_SAVE_EVERY] = {"save-every", "N", TRAIN, FORGOTTEN, "also save after every N steps",
                         .range = &a_step, .needs = &flags[FLAG_SAVE]},
    [FLAG_STOP_AFTER] = {"stop-after", "N", TRAIN, FORGOTTEN,
                         "stop and save at step N of a longer run", .range = &a_step,
                         .needs = &flags[FLAG_SAVE]},
    [FLAG_RESUME] = {"resume", "FILE", TRAIN, FORGOTTEN,
                     .help = "go on with a saved run, with the flags that it had"},
    [FLAG_EXPORT] = {"export", "DIR", TRAIN | EXPORT, FORGOTTEN,
                     "write a folder for transformers, with any adapter merged",
                     .model_needs = HAS_TEXT},
    [FLAG_EXPORT_ADAPTER] = {"export-adapter", "DIR", TRAIN | EXPORT, FORGOTTEN,
                             "write LoRA's adapters as a folder for PEFT", .model_needs = HAS_TEXT},
    [FLAG_EXPORT_DTYPE] = {"export-dtype", "NAME", TRAIN | EXPORT, FORGOTTEN,
                           "fp32, bf16 or fp16 (default: as it was trained)", .choices = dtype_name,
                           .needs = &flags[FLAG_EXPORT]},
    [FLAG_LOG] = {"log", "FILE", TRAIN, FORGOTTEN,
                  .help = "write each step's and validation's figures as JSONL"},
    [FLAG_REPORT] = {"report", "FILE", RUNS, FORGOTTEN,
                     .help = "monitor the run, and write an .html page or .json data"},
    [FLAG_MONITOR_EVERY] = {"monitor-every", "N", RUNS, FORGOTTEN,
                            "watch one step in N for the report", "50", &a_step,
                            .needs = &flags[FLAG_REPORT]},
    [FLAG_OVERWRITE] = {"overwrite", NULL, RUNS | EXPORT, FORGOTTEN,
                        .help = "let outputs replace files that exist"},
    [FLAG_TOLERANCE] = {"tolerance", "SHARE", AUDIT, FORGOTTEN, "the relative error to allow",
                        "0.05", .range = &a_share},
    [FLAG_JSON] = {"json", NULL, ALL, FORGOTTEN, .help = "print the result as one JSON object"},
    [FLAG_HELP] = {"help", NULL, ALL, FORGOTTEN, .help = "print this help"},
    [FLAG_VERSION] = {"version", NULL, ALL, FORGOTTEN, .help = "print the version"},
};

static bool spells(const char *ours, const char *name, size_t length)
{
    size_t same = 0;
    while (ours && same < length &&
           (ours[same] == name[same] || (ours[same] == '-' && name[same] == '_')))
        same++;
    return ours && same == length && !ours[same];
}

const flag_def *flag_for_option(const char *name, size_t length)
{
    for (const flag_def *flag = flags; flag < flags + FLAG_COUNT; flag++)
        if (spells(flag->name, name, length) || spells(flag->option, name, length))
            return flag;
    return NULL;
}
