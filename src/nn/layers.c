/* The built-in modules. They are made as a user's own would be. */
#include "nn/linear.h"

#include <ampkit/ops.h>
#include <ampkit/random.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static amp_module *new_layer(const char *name,
                             amp_tensor *(*forward)(amp_module *, amp_tensor *, void *))
{
    return amp_module_new(
        &(amp_module_def){.size = sizeof(amp_module_def), .name = name, .forward = forward});
}

amp_tensor *uniform_parameter(tensor_shape shape, double bound)
{
    amp_tensor *parameter = tensor_new(device_host(), &shape, AMP_FLOAT32);
    amp_fill_uniform(parameter, -bound, bound, amp_default_generator());
    return parameter;
}

static amp_tensor *linear_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)user_data;
    amp_tensor *bias = module_own_parameter(self, "bias");
    return amp_linear(x, module_own_parameter(self, "weight"), bias);
}

bool module_is_linear(const amp_module *module)
{
    return module->def.forward == linear_forward;
}

amp_module *amp_nn_linear(int64_t in_features, int64_t out_features, bool bias)
{
    tensor_shape shape = {2, {out_features, in_features}};
    if (shape_check("nn_linear", &shape) != AMP_OK)
        return NULL;
    double bound = in_features > 0 ? 1 / sqrt((double)in_features) : 0;
    amp_scope scope = amp_scope_begin();
    amp_module *layer = new_layer("linear", linear_forward);
    amp_module_add_parameter(layer, "weight", uniform_parameter(shape, bound));
    if (bias)
        amp_module_add_parameter(layer, "bias",
                                 uniform_parameter((tensor_shape){1, {out_features}}, bound));
    return scope_return(scope, layer);
}

static amp_tensor *embedding_forward(amp_module *self, amp_tensor *indices, void *user_data)
{
    (void)user_data;
    return amp_embedding(indices, amp_module_parameter(self, "weight"));
}

amp_module *amp_nn_embedding(int64_t rows, int64_t width)
{
    tensor_shape shape = {2, {rows, width}};
    if (shape_check("nn_embedding", &shape) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_module *layer = new_layer("embedding", embedding_forward);
    amp_module_add_parameter(layer, "weight", amp_randn(shape.dims, 2, AMP_FLOAT32, "cpu"));
    return scope_return(scope, layer);
}

/* Releases each activation at once, where a scope would hold all of them to the end. */
static amp_tensor *sequential_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                      void *user_data)
{
    (void)user_data;
    amp_retain(x);
    for (int64_t i = 0; x && i < self->member_count; i++) {
        if (!self->members[i].child)
            continue;
        amp_tensor *y = amp_forward_with(self->members[i].child, x, extras);
        amp_release(x);
        x = y;
    }
    return x;
}

amp_module *amp_nn_sequential(amp_module *const *modules, int64_t count)
{
    if (count < 0 || (count > 0 && !modules))
        return FAIL_NULL(AMP_ERR_ARGUMENT, "nn_sequential: there is no list of %" PRId64 " modules",
                         count);
    amp_scope scope = amp_scope_begin();
    amp_module *sequence = amp_module_new(&(amp_module_def){
        .size = sizeof(amp_module_def), .name = "sequential", .forward_with = sequential_forward});
    for (int64_t i = 0; i < count && error_stuck() == AMP_OK; i++) {
        char name[24];
        snprintf(name, sizeof name, "%" PRId64, i);
        amp_module_add_child(sequence, name, modules[i]);
    }
    return scope_return(scope, sequence);
}
