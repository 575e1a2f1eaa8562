#include "arguments/presets.h"

#include <string.h>

const preset presets[] = {
    {"mlp", "an image classifier: cross-entropy, AdamW with cosine decay", "mlp",
     AMP_TASK_CLASSIFICATION, HAS_FILES | HAS_LAYERS, .beta2 = 0.999,
     .defaults = {{[FLAG_DATA] = FASHION_MNIST,
                   [FLAG_EPOCHS] = "3",
                   [FLAG_BATCH_SIZE] = "256",
                   [FLAG_LR] = "1e-3",
                   [FLAG_WARMUP] = "0",
                   [FLAG_LAYERS] = "3",
                   [FLAG_WIDTH] = "1024"}}},
    {"cnn", "a convolutional image classifier, trained as mlp is", "cnn", AMP_TASK_CLASSIFICATION,
     HAS_FILES, .min_image_side = 4, .beta2 = 0.999,
     .defaults = {{[FLAG_DATA] = FASHION_MNIST,
                   [FLAG_EPOCHS] = "3",
                   [FLAG_BATCH_SIZE] = "128",
                   [FLAG_LR] = "1e-3",
                   [FLAG_WARMUP] = "0"}}},
    /* With a larger beta2, the first steps' large gradients would hold it back for long. */
    {"gpt", "GPT-2's architecture, on a text's bytes or a token file: AdamW", "gpt2",
     AMP_TASK_LANGUAGE_MODEL, HAS_FILES | HAS_LAYERS | HAS_TEXT, .beta2 = 0.95,
     .final_lr_factor = 0.1, .eval_batches = 8,
     .defaults = {{[FLAG_DATA] = "/usr/share/common-licenses/GPL-3",
                   [FLAG_STEPS] = "300",
                   [FLAG_EPOCHS] = "20",
                   [FLAG_BATCH_SIZE] = "8",
                   [FLAG_LR] = "6e-4",
                   [FLAG_LAYERS] = "6",
                   [FLAG_WIDTH] = "384",
                   [FLAG_HEADS] = "6",
                   [FLAG_CONTEXT] = "256",
                   [FLAG_POSITIONS] = AUTOMATIC,
                   [FLAG_VOCABULARY] = AUTOMATIC}}},
    {"recipe", "large linear layers on random data, to time them: MSE, SGD", "mlp",
     AMP_TASK_REGRESSION, HAS_LAYERS, .beta2 = 0.999, .final_lr_factor = 1,
     .defaults = {{[FLAG_OPTIMIZER] = "sgd",
                   [FLAG_STEPS] = "20",
                   [FLAG_BATCH_SIZE] = "512",
                   [FLAG_LR] = "1e-3",
                   [FLAG_WARMUP] = "0",
                   [FLAG_LAYERS] = "3",
                   [FLAG_WIDTH] = "4096"}}},
};

const preset fine_tuning = {
    "--init",
    "a pretrained Llama, Mistral, Qwen2, Qwen3 or GPT-2",
    NULL,
    AMP_TASK_LANGUAGE_MODEL,
    HAS_FILES | HAS_LAYERS | HAS_TEXT,
    .beta2 = 0.95,
    .final_lr_factor = 0.1,
    .eval_batches = 32,
    .defaults = {{[FLAG_EPOCHS] = "3", [FLAG_BATCH_SIZE] = "2", [FLAG_CONTEXT] = "512"}}};

const char *preset_name(int32_t index)
{
    return index < COUNT_OF(presets) ? presets[index].name : NULL;
}

const preset *preset_for(const amp_config_info *model)
{
    for (const preset *each = presets; each < presets + COUNT_OF(presets); each++)
        if (strcmp(each->model_type, model->model_type) == 0 && each->task == model->task)
            return each;
    return NULL;
}
