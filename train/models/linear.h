/* Linear layers, with LoRA's adapters and 8-bit frozen weights, and a language model's head.
 * The rules at the top of layers.h hold here too. */
#ifndef AMPKIT_TRAIN_MODELS_LINEAR_H
#define AMPKIT_TRAIN_MODELS_LINEAR_H

#include "models/layers.h"

/* A module's user data. */
typedef struct linear_layer {
    amp_module *module;
    int64_t inputs, outputs;
    bool transposed; /* the weight is [inputs, outputs], as GPT-2 stores it */
    /* Borrowed from the module. The weight is NULL once `quantized` has replaced it. */
    amp_tensor *weight, *bias;
    amp_tensor *lora_a, *lora_b; /* [rank, inputs] and [outputs, rank]; NULL without an adapter */
    double lora_scale, lora_dropout;
    amp_quantized quantized; /* [outputs, inputs]; its tensors are retained, or NULL */
} linear_layer;

/* `bias` may be amp_none(). Both add the layer to those that LoRA may adapt. */
amp_module *linear_new(builder *b, amp_tensor *weight, amp_tensor *bias);
amp_module *transposed_linear_new(builder *b, amp_tensor *weight, amp_tensor *bias);

/* With PyTorch's initial weight and bias. */
amp_module *default_linear_new(builder *b, int64_t inputs, int64_t outputs);

/* It gives the logits, or if its extras have "targets" the float32 mean loss. A `tied` weight is
 * the embedding's parameter, and not one of the head's. */
amp_module *head_new(amp_tensor *weight, bool tied);

/* Makes them the parameters "lora_A.weight" and "lora_B.weight". */
amp_status linear_add_adapter(linear_layer *layer, amp_tensor *a, amp_tensor *b, double scale,
                              double dropout);

/* From now on it computes with an 8-bit copy of its weight. Needs no scope. */
amp_status linear_quantize(linear_layer *layer, bool keep_weight);

/* A new reference to the weight that alone gives the layer's function, in the stored layout. It is
 * float32 if the layer has an adapter or is quantized. Needs no scope. */
amp_tensor *linear_merged_weight(const linear_layer *layer);

#endif
