/* The layers of transformer.h. */
#include "base/memory.h"
#include "nn/module.h"
#include "ops/layer_norm.h"

#include <ampkit/transformer.h>

typedef struct layer_settings {
    int64_t dim;
    tensor_shape shape;
    double eps;
} layer_settings;

static amp_module *new_layer(const char *name,
                             amp_tensor *(*forward)(amp_module *, amp_tensor *, void *),
                             layer_settings settings)
{
    layer_settings *kept = memory_new(1, sizeof *kept);
    if (!kept)
        return NULL;
    *kept = settings;
    amp_module *layer = amp_module_new(
        &(amp_module_def){sizeof(amp_module_def), name, forward, free, .user_data = kept});
    if (!layer)
        free(kept);
    return layer;
}

static amp_tensor *softmax_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)self;
    return amp_softmax(x, ((const layer_settings *)user_data)->dim, AMP_DTYPE_DEFAULT);
}

amp_module *amp_nn_softmax(int64_t dim)
{
    return new_layer("softmax", softmax_forward, (layer_settings){.dim = dim});
}

static amp_tensor *log_softmax_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)self;
    return amp_log_softmax(x, ((const layer_settings *)user_data)->dim, AMP_DTYPE_DEFAULT);
}

amp_module *amp_nn_log_softmax(int64_t dim)
{
    return new_layer("log_softmax", log_softmax_forward, (layer_settings){.dim = dim});
}

static amp_module *new_norm(const char *name,
                            amp_tensor *(*forward)(amp_module *, amp_tensor *, void *),
                            const int64_t *shape, int32_t ndim, double eps, bool bias)
{
    layer_settings settings = {.eps = eps};
    if (norm_read_arguments(name, &settings.shape, shape, ndim, eps) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_module *layer = new_layer(name, forward, settings);
    amp_module_add_parameter(layer, "weight", amp_full(1, shape, ndim, AMP_FLOAT32, "cpu"));
    if (bias)
        amp_module_add_parameter(layer, "bias", amp_zeros(shape, ndim, AMP_FLOAT32, "cpu"));
    return scope_return(scope, layer);
}

static amp_tensor *layer_norm_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    const layer_settings *settings = user_data;
    return amp_layer_norm(x, settings->shape.dims, settings->shape.ndim,
                          module_own_parameter(self, "weight"), module_own_parameter(self, "bias"),
                          settings->eps);
}

amp_module *amp_nn_layer_norm(const int64_t *shape, int32_t ndim, double eps, bool bias)
{
    return new_norm("layer_norm", layer_norm_forward, shape, ndim, eps, bias);
}

static amp_tensor *rms_norm_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    const layer_settings *settings = user_data;
    return amp_rms_norm(x, settings->shape.dims, settings->shape.ndim,
                        module_own_parameter(self, "weight"), settings->eps);
}

amp_module *amp_nn_rms_norm(const int64_t *shape, int32_t ndim, double eps)
{
    return new_norm("rms_norm", rms_norm_forward, shape, ndim, eps, false);
}
