/* Safetensors files, of which each tensor is merged and cast only as it is written. */
#include "export/files.h"

#include "models/peft.h"

#include <math.h>

typedef struct writer {
    const amp_model *model;
    amp_dtype dtype;
    amp_list *layout;
    const weight_file *base;  /* with the originals of 8-bit weights; or NULL */
    const amp_list *adapters; /* or NULL, for the whole model */
} writer;

static amp_status add_to_layout(writer *self, const char *name, const int64_t *shape, int32_t ndim)
{
    amp_tensor *one = amp_zeros(AMP_DIMS(1), self->dtype, "cpu");
    return amp_list_append(self->layout, name, amp_expand(one, shape, ndim));
}

/* The adapter goes onto the original of an 8-bit weight, which has none of its rounding error. */
static amp_tensor *merged_weight(const writer *self, int64_t index)
{
    const model_weight *weight = &self->model->weights[index];
    if (!weight->layer || !weight->layer->quantized.codes)
        return model_merged_weight(self->model, index);
    linear_layer layer = *weight->layer;
    if (self->base) {
        amp_tensor *stored = weight_file_read(self->base, weight->name->data);
        if (!(layer.weight = amp_to_device(amp_cast(stored, AMP_FLOAT32), self->model->device)))
            return NULL;
    }
    if (layer.weight)
        layer.quantized.codes = NULL;
    return linear_merged_weight(&layer);
}

/* A sum needs no second tensor, and overflows only for weights that have diverged anyway. */
static bool is_finite(amp_tensor *x)
{
    return isfinite(amp_item(amp_sum_dims(x, NULL, 0, false, AMP_FLOAT32)));
}

static amp_tensor *make_tensor(int64_t index, void *user_data)
{
    const writer *self = user_data;
    amp_tensor *value =
        self->adapters ? amp_list_tensor(self->adapters, index) : merged_weight(self, index);
    amp_tensor *cast = amp_cast(value, self->dtype);
    if (!cast || is_finite(cast))
        return cast;
    const char *name = amp_list_name(self->layout, index);
    if (is_finite(value))
        return FAIL_NULL(AMP_ERR_OVERFLOW, "\"%s\" has values that are too large for %s", name,
                         amp_dtype_name(self->dtype));
    return FAIL_NULL(AMP_ERR_OVERFLOW, "\"%s\" has inf or NaN, so the model is not exported", name);
}

static amp_status save(const staging *out, const char *name, writer *self)
{
    /* As transformers writes; its older releases insist on it. */
    static const char *const metadata[] = {"format", "pt", NULL};
    return amp_safetensors_save_from(staging_path(out, name).text, self->layout, metadata,
                                     make_tensor, self);
}

static amp_status add_weight_to_layout(writer *self, int64_t index)
{
    const model_weight *weight = &self->model->weights[index];
    const char *name = amp_text_data(model_stored_name(self->model, index));
    const linear_layer *layer = weight->layer;
    if (!layer)
        return add_to_layout(self, name, amp_tensor_shape(weight->tensor),
                             amp_tensor_ndim(weight->tensor));
    return layer->transposed ? add_to_layout(self, name, AMP_DIMS(layer->inputs, layer->outputs))
                             : add_to_layout(self, name, AMP_DIMS(layer->outputs, layer->inputs));
}

amp_status write_merged_weights(const staging *out, const amp_model *model, amp_dtype dtype)
{
    writer self = {.model = model, .dtype = dtype, .layout = amp_list_new()};
    for (int64_t i = 0; i < model->weight_count; i++)
        TRY(add_weight_to_layout(&self, i));
    if (model->lora.quantize_base && model->origin.name &&
        !(self.base = open_unchanged_base(model)))
        emit_warning("%s is gone or has changed, so the adapter is merged into its 8-bit copy",
                     model->origin.name->data);
    return save(out, "model.safetensors", &self);
}

amp_status write_adapter_weights(const staging *out, const amp_model *model, amp_dtype dtype)
{
    writer self = {.dtype = dtype, .layout = amp_list_new(), .adapters = peft_weights(model)};
    for (int64_t i = 0; i < amp_list_count(self.adapters); i++) {
        const amp_tensor *tensor = amp_list_tensor(self.adapters, i);
        TRY(add_to_layout(&self, amp_list_name(self.adapters, i), amp_tensor_shape(tensor),
                          amp_tensor_ndim(tensor)));
    }
    return save(out, PEFT_WEIGHTS_FILE, &self);
}
