#include "models/linear.h"

#include "models/kv_cache.h"

#include <math.h>

/* ---- Forward ---- */

static amp_tensor *base_forward(const linear_layer *layer, amp_tensor *x)
{
    if (layer->quantized.codes)
        return amp_module_quantized_linear(layer->module, x, &layer->quantized, layer->bias);
    amp_tensor *weight = layer->transposed ? amp_transpose(layer->weight, 0, 1) : layer->weight;
    return amp_module_linear(layer->module, x, weight, layer->bias);
}

/* Plain amp_linear() keeps the adapter out of the layer's recipe. */
static amp_tensor *add_adapter_output(const linear_layer *layer, amp_tensor *x, amp_tensor *y)
{
    if (!is_autocast(x))
        x = amp_cast(x, amp_tensor_dtype(layer->lora_a));
    x = module_dropout(layer->module, x, layer->lora_dropout);
    /* The scale goes where the values are fewest. */
    amp_tensor *low_rank =
        amp_mul(amp_linear(x, layer->lora_a, amp_none()), amp_scalar(layer->lora_scale));
    amp_tensor *sum = amp_add(y, amp_linear(low_rank, layer->lora_b, amp_none()));
    return amp_cast(sum, amp_tensor_dtype(y));
}

static amp_tensor *linear_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                  void *user_data)
{
    (void)self, (void)extras;
    const linear_layer *layer = user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *y = base_forward(layer, x);
    return amp_scope_return(scope, layer->lora_a ? add_adapter_output(layer, x, y) : y);
}

static amp_tensor *head_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                void *weight)
{
    amp_tensor *targets = amp_list_find_optional(extras, "targets");
    amp_scope scope = amp_scope_begin();
    if (kv_cache_current()) /* decoding wants the last token's logits alone */
        x = amp_narrow(x, 1, -1, 1);
    if (amp_is_none(targets))
        return amp_scope_return(scope, amp_module_linear(self, x, weight, amp_none()));
    /* Only under autocast is the loss of 16-bit operands not rounded to their type. */
    if (!is_autocast(x) && amp_dtype_size(amp_tensor_dtype(x)) == 2)
        amp_autocast_begin(amp_tensor_device(x), amp_tensor_dtype(x));
    return amp_scope_return(
        scope, amp_module_linear_cross_entropy(self, x, weight, amp_none(), targets, NULL));
}

/* ---- Building ---- */

static void destroy_layer(void *self)
{
    linear_layer *layer = self;
    amp_release(layer->quantized.codes);
    amp_release(layer->quantized.scales);
    free(layer);
}

static amp_module *layer_new(builder *b, const char *name, amp_tensor *weight, amp_tensor *bias,
                             bool transposed)
{
    if (!weight || !bias ||
        reserve_items((void *)&b->adaptable, &b->adaptable_capacity, b->adaptable_count + 1,
                      sizeof(linear_layer *)) != AMP_OK)
        return NULL;
    linear_layer *layer = allocate(1, sizeof *layer);
    amp_module *module =
        layer ? module_new_owning(name, linear_forward, layer, destroy_layer) : NULL;
    if (!module)
        return NULL;
    *layer = (linear_layer){.module = module,
                            .inputs = size_of(weight, transposed ? 0 : 1),
                            .outputs = size_of(weight, transposed ? 1 : 0),
                            .transposed = transposed,
                            .weight = weight,
                            .bias = bias};
    b->adaptable[b->adaptable_count++] = layer;
    amp_module_mark_linear(module);
    amp_module_add_parameter(module, "weight", weight);
    if (!amp_is_none(bias))
        amp_module_add_parameter(module, "bias", bias);
    return module;
}

amp_module *linear_new(builder *b, amp_tensor *weight, amp_tensor *bias)
{
    return layer_new(b, "linear", weight, bias, false);
}

amp_module *transposed_linear_new(builder *b, amp_tensor *weight, amp_tensor *bias)
{
    return layer_new(b, "projection", weight, bias, true);
}

amp_module *default_linear_new(builder *b, int64_t inputs, int64_t outputs)
{
    double bound = 1 / sqrt((double)inputs);
    amp_tensor *weight = uniform_weight(b, AMP_DIMS(outputs, inputs), bound);
    return linear_new(b, weight, uniform_weight(b, AMP_DIMS(outputs), bound));
}

amp_module *head_new(amp_tensor *weight, bool tied)
{
    amp_module *head =
        weight ? module_new_owning("head", head_forward, amp_retain(weight), amp_release) : NULL;
    amp_module_mark_linear(head);
    if (!tied)
        amp_module_add_parameter(head, "weight", weight);
    return head;
}

/* ---- LoRA ---- */

/* A child that only holds the weight, which so gets PEFT's name. */
static amp_status add_factor(amp_module *module, const char *name, amp_tensor *weight)
{
    amp_module *holder = module_new("adapter", NULL, NULL, 0);
    TRY(amp_module_add_parameter(holder, "weight", weight));
    return amp_module_add_child(module, name, holder);
}

amp_status linear_add_adapter(linear_layer *layer, amp_tensor *a, amp_tensor *b, double scale,
                              double dropout)
{
    TRY(add_factor(layer->module, "lora_A", a));
    TRY(add_factor(layer->module, "lora_B", b));
    layer->lora_a = a;
    layer->lora_b = b;
    layer->lora_scale = scale;
    layer->lora_dropout = dropout;
    return AMP_OK;
}

static amp_status quantize(linear_layer *layer, bool keep_weight)
{
    amp_quantize_options options;
    amp_quantize_options_init(&options, sizeof options);
    options.format = "int8";
    amp_tensor *weight = layer->transposed ? amp_transpose(layer->weight, 0, 1) : layer->weight;
    amp_quantized result;
    TRY(amp_quantize(amp_contiguous(weight), &options, &result, sizeof result));
    result.codes = amp_to_device(result.codes, amp_tensor_device(weight));
    result.scales = amp_to_device(result.scales, amp_tensor_device(weight));
    if (!result.codes || !result.scales)
        return last_error();
    layer->quantized = result;
    amp_retain(result.codes);
    amp_retain(result.scales);
    if (keep_weight)
        return AMP_OK;
    layer->weight = NULL;
    return amp_module_remove_parameter(layer->module, "weight");
}

amp_status linear_quantize(linear_layer *layer, bool keep_weight)
{
    amp_scope scope = amp_scope_begin();
    quantize(layer, keep_weight);
    return amp_scope_end(scope);
}

static amp_tensor *merge(const linear_layer *layer)
{
    amp_tensor *weight = layer->quantized.codes ? amp_dequantize(&layer->quantized, AMP_FLOAT32)
                         : layer->transposed    ? amp_transpose(layer->weight, 0, 1)
                                                : layer->weight;
    if (layer->lora_a)
        weight = amp_add_scaled(upcast(weight), upcast(amp_matmul(layer->lora_b, layer->lora_a)),
                                layer->lora_scale);
    return amp_contiguous(layer->transposed ? amp_transpose(weight, 0, 1) : weight);
}

amp_tensor *linear_merged_weight(const linear_layer *layer)
{
    amp_scope scope = amp_scope_begin();
    amp_no_grad_begin();
    if (layer->lora_a)
        autocast_off(layer->lora_a);
    return amp_scope_return(scope, merge(layer));
}
