/* The modules of <ampkit/conv.h>. Each keeps a copy of its settings as its user data. */
#include "base/memory.h"
#include "nn/module.h"
#include "ops/conv.h"

#include <ampkit/ops.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

static amp_module *new_layer_with(const char *name,
                                  amp_tensor *(*forward)(amp_module *, amp_tensor *, void *),
                                  const void *settings, size_t bytes)
{
    void *copy = memory_new(1, bytes);
    if (!copy)
        return NULL;
    amp_module_def def = {sizeof def, name, forward, free,
                          .user_data = memcpy(copy, settings, bytes)};
    amp_module *layer = amp_module_new(&def);
    if (!layer)
        free(copy);
    return layer;
}

/* ---- Convolution ---- */

static amp_tensor *conv_forward(amp_module *self, amp_tensor *x, void *options)
{
    amp_tensor *bias = module_own_parameter(self, "bias");
    return amp_conv2d(x, module_own_parameter(self, "weight"), bias, options);
}

static amp_status check_conv_sizes(const tensor_shape *sizes, int64_t groups)
{
    TRY(shape_check("nn_conv2d", sizes));
    if (shape_numel(sizes) == 0 || sizes->dims[0] % groups != 0 || sizes->dims[1] % groups != 0)
        return FAIL(AMP_ERR_SHAPE,
                    "nn_conv2d: [out, in, height, width] is %s; none may be 0, and %" PRId64
                    " groups must divide the channels",
                    SHAPE_TEXT(sizes), groups);
    return AMP_OK;
}

amp_module *amp_nn_conv2d(int64_t in_channels, int64_t out_channels, int64_t kernel_height,
                          int64_t kernel_width, bool bias, const amp_conv2d_options *options)
{
    amp_conv2d_options ours;
    tensor_shape shape = {4, {out_channels, in_channels, kernel_height, kernel_width}};
    if (conv_options_read("nn_conv2d", &ours, options) != AMP_OK ||
        check_conv_sizes(&shape, ours.groups) != AMP_OK)
        return NULL;
    shape.dims[1] /= ours.groups;
    double bound = 1 / sqrt((double)(shape.dims[1] * kernel_height * kernel_width));
    amp_scope scope = amp_scope_begin();
    amp_module *layer = new_layer_with("conv2d", conv_forward, &ours, sizeof ours);
    amp_module_add_parameter(layer, "weight", uniform_parameter(shape, bound));
    if (bias)
        amp_module_add_parameter(layer, "bias",
                                 uniform_parameter((tensor_shape){1, {out_channels}}, bound));
    return scope_return(scope, layer);
}

/* ---- Pooling and flattening ---- */

static amp_tensor *pool_forward(amp_module *self, amp_tensor *x, void *settings)
{
    (void)self;
    const pooling *how = settings;
    return (how->average ? amp_avg_pool2d : amp_max_pool2d)(x, how->kernel[0], how->kernel[1],
                                                            &how->options);
}

static amp_module *new_pool(const char *call, pooling how, const amp_pool2d_options *options)
{
    if (pool_options_read(call, &how, options) != AMP_OK)
        return NULL;
    return new_layer_with(how.average ? "avg_pool2d" : "max_pool2d", pool_forward, &how,
                          sizeof how);
}

amp_module *amp_nn_max_pool2d(int64_t kernel_height, int64_t kernel_width,
                              const amp_pool2d_options *options)
{
    return new_pool("nn_max_pool2d", (pooling){.kernel = {kernel_height, kernel_width}}, options);
}

amp_module *amp_nn_avg_pool2d(int64_t kernel_height, int64_t kernel_width,
                              const amp_pool2d_options *options)
{
    pooling how = {.average = true, .kernel = {kernel_height, kernel_width}};
    return new_pool("nn_avg_pool2d", how, options);
}

static amp_tensor *flatten_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)self;
    (void)user_data;
    const tensor_shape *shape = tensor_shape_of(x);
    if (shape->ndim < 2)
        return FAIL_NULL(AMP_ERR_SHAPE, "flatten: x has shape %s, not [batch, features, ...]",
                         SHAPE_TEXT(shape));
    tensor_shape features = shape_reduced(shape, 1 << 0, false);
    return amp_reshape(x, AMP_DIMS(shape->dims[0], shape_numel(&features)));
}

amp_module *amp_nn_flatten(void)
{
    return amp_module_new(&(amp_module_def){
        .size = sizeof(amp_module_def), .name = "flatten", .forward = flatten_forward});
}

/* ---- Batch normalisation ---- */

static amp_tensor *batch_norm_forward(amp_module *self, amp_tensor *x, void *settings)
{
    amp_batch_norm_options options = *(const amp_batch_norm_options *)settings;
    amp_tensor *weight = module_own_parameter(self, "weight");
    amp_tensor *bias = module_own_parameter(self, "bias");
    if (!options.track_running_stats)
        return amp_batch_norm(x, amp_none(), amp_none(), weight, bias, true, &options);
    options.num_batches_tracked = amp_module_buffer(self, "num_batches_tracked");
    return amp_batch_norm(x, amp_module_buffer(self, "running_mean"),
                          amp_module_buffer(self, "running_var"), weight, bias, self->training,
                          &options);
}

static amp_tensor *filled(int64_t channels, double value)
{
    return amp_full(value, &channels, 1, AMP_FLOAT32, "cpu");
}

amp_module *amp_nn_batch_norm(int64_t channels, const amp_batch_norm_options *options)
{
    amp_batch_norm_options ours;
    if (shape_check("nn_batch_norm", &(tensor_shape){1, {channels}}) != AMP_OK ||
        batch_norm_options_read("nn_batch_norm", &ours, options) != AMP_OK)
        return NULL;
    ours.num_batches_tracked = amp_none();
    amp_scope scope = amp_scope_begin();
    amp_module *layer = new_layer_with("batch_norm", batch_norm_forward, &ours, sizeof ours);
    if (ours.affine) {
        amp_module_add_parameter(layer, "weight", filled(channels, 1));
        amp_module_add_parameter(layer, "bias", filled(channels, 0));
    }
    if (ours.track_running_stats) {
        amp_module_add_buffer(layer, "running_mean", filled(channels, 0));
        amp_module_add_buffer(layer, "running_var", filled(channels, 1));
        amp_module_add_buffer(layer, "num_batches_tracked", amp_zeros(NULL, 0, AMP_INT64, "cpu"));
    }
    return scope_return(scope, layer);
}
