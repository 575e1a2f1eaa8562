#include "models/layers.h"

#include "models/kv_cache.h"

/* ---- Modules and weights ---- */

amp_module *module_new_owning(const char *name, forward_function *forward, void *user_data,
                              void (*destroy)(void *))
{
    amp_module_def def;
    amp_module_def_init(&def, sizeof def);
    def.name = name;
    def.forward_with = forward;
    def.destroy = destroy;
    def.user_data = user_data;
    amp_module *module = amp_module_new(&def);
    if (!module)
        destroy(user_data);
    return module;
}

amp_module *module_new(const char *name, forward_function *forward, const void *settings,
                       size_t bytes)
{
    void *copy = copy_bytes(settings, bytes);
    return copy ? module_new_owning(name, forward, copy, free) : NULL;
}

typedef amp_status fill_function(amp_tensor *x, double first, double second,
                                 amp_generator *generator);

static amp_tensor *random_weight(const builder *b, const int64_t *shape, int32_t ndim,
                                 fill_function *fill, double first, double second)
{
    if (b->is_loading)
        return amp_empty(shape, ndim, b->dtype, b->device);
    amp_scope scope = amp_scope_begin();
    amp_tensor *drawn = amp_empty(shape, ndim, AMP_FLOAT32, "cpu");
    fill(drawn, first, second, amp_default_generator());
    return amp_scope_return(scope, amp_to_device(amp_cast(drawn, b->dtype), b->device));
}

amp_tensor *normal_weight(const builder *b, const int64_t *shape, int32_t ndim, double std)
{
    return random_weight(b, shape, ndim, amp_fill_normal, 0, std);
}

amp_tensor *uniform_weight(const builder *b, const int64_t *shape, int32_t ndim, double bound)
{
    return random_weight(b, shape, ndim, amp_fill_uniform, -bound, bound);
}

amp_tensor *constant_weight(const builder *b, int64_t length, double value)
{
    return amp_full(value, &length, 1, b->dtype, b->device);
}

/* ---- Embeddings ---- */

static amp_tensor *embedding_forward(amp_module *self, amp_tensor *tokens, const amp_list *extras,
                                     void *user_data)
{
    (void)extras;
    int64_t padding = *(const int64_t *)user_data;
    amp_tensor *weight = amp_module_parameter(self, "weight");
    return padding < 0 ? amp_embedding(tokens, weight)
                       : amp_embedding_padded(tokens, weight, padding);
}

amp_module *embedding_new(amp_tensor *weight, int64_t padding)
{
    amp_module *embedding = module_new("embedding", embedding_forward, &padding, sizeof padding);
    amp_module_add_parameter(embedding, "weight", weight);
    return embedding;
}

/* ---- Norms. Unlike the library's, they take a float32 x with 16-bit weights. ---- */

typedef struct norm_settings {
    int64_t width;
    double eps;
} norm_settings;

static amp_tensor *norm_parameter(const amp_module *self, const char *name, const amp_tensor *x)
{
    amp_tensor *parameter = amp_module_parameter(self, name);
    return amp_tensor_dtype(parameter) == amp_tensor_dtype(x) ? parameter : upcast(parameter);
}

static amp_tensor *layer_norm_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                      void *user_data)
{
    (void)extras;
    const norm_settings *norm = user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *weight = norm_parameter(self, "weight", x), *bias = norm_parameter(self, "bias", x);
    return amp_scope_return(scope, amp_layer_norm(x, &norm->width, 1, weight, bias, norm->eps));
}

static amp_tensor *rms_norm_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                    void *user_data)
{
    (void)extras;
    const norm_settings *norm = user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *weight = norm_parameter(self, "weight", x);
    return amp_scope_return(scope, amp_rms_norm(x, &norm->width, 1, weight, norm->eps));
}

static amp_module *norm_new(const builder *b, const char *name, forward_function *forward,
                            norm_settings settings)
{
    amp_module *norm = module_new(name, forward, &settings, sizeof settings);
    amp_module_add_parameter(norm, "weight", constant_weight(b, settings.width, 1));
    return norm;
}

amp_module *layer_norm_new(const builder *b, int64_t width, double eps)
{
    amp_module *norm = norm_new(b, "layer_norm", layer_norm_forward, (norm_settings){width, eps});
    amp_module_add_parameter(norm, "bias", constant_weight(b, width, 0));
    return norm;
}

amp_module *rms_norm_new(const builder *b, int64_t width, double eps)
{
    return norm_new(b, "rms_norm", rms_norm_forward, (norm_settings){width, eps});
}

/* ---- Forward ---- */

amp_tensor *run_child(const amp_module *self, const char *name, amp_tensor *x)
{
    return amp_forward(amp_module_child(self, name), x);
}

amp_tensor *run_child_with(const amp_module *self, const char *name, amp_tensor *x,
                           const amp_list *extras)
{
    return amp_forward_with(amp_module_child(self, name), x, extras);
}

int64_t size_of(const amp_tensor *x, int32_t dim)
{
    return amp_tensor_ndim(x) > dim ? amp_tensor_shape(x)[dim] : 0;
}

bool is_autocast(const amp_tensor *x)
{
    return x && amp_is_autocast_enabled(amp_tensor_device(x));
}

void autocast_off(const amp_tensor *x)
{
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.enabled = false;
    if (is_autocast(x))
        amp_autocast_begin_with(amp_tensor_device(x), &options);
}

amp_tensor *upcast(amp_tensor *x)
{
    return amp_dtype_size(amp_tensor_dtype(x)) == 2 ? amp_cast(x, AMP_FLOAT32) : x;
}

amp_tensor *residual_stream(amp_tensor *embeddings)
{
    return is_autocast(embeddings) ? upcast(embeddings) : embeddings;
}

amp_tensor *shared_linear_input(amp_tensor *x)
{
    if (!is_autocast(x) || amp_tensor_dtype(x) != AMP_FLOAT32)
        return x;
    amp_explanation linear;
    if (amp_autocast_explain("linear", amp_tensor_device(x), &linear, sizeof linear) != AMP_OK)
        return NULL;
    return linear.dtype == AMP_DTYPE_DEFAULT ? x : amp_cast(x, linear.dtype);
}

amp_tensor *counting_from(int64_t first, int64_t count, const char *device)
{
    int64_t *values = allocate(count, sizeof *values);
    if (!values)
        return NULL;
    for (int64_t i = 0; i < count; i++)
        values[i] = first + i;
    amp_tensor *numbers = amp_from_data(values, AMP_DIMS(1, count), AMP_INT64, device);
    free(values);
    return numbers;
}

bool uses_dropout(const amp_module *self)
{
    return amp_module_is_training(self) && !kv_cache_current();
}

amp_tensor *module_dropout(const amp_module *self, amp_tensor *x, double p)
{
    return p > 0 && uses_dropout(self) ? amp_dropout(x, p, amp_default_generator()) : x;
}
