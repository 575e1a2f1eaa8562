/* Giving a model's linear layers a recipe. */
#include "autocast/override.h"
#include "base/memory.h"
#include "nn/linear.h"
#include "quant/float8_config.h"
#include "quant/layer.h"
#include "quant/quantized_linear.h"

#include <stdio.h>
#include <string.h>

/* The layers of one conversion share it. */
typedef struct shared_recipe {
    object object;
    recipe recipe;
} shared_recipe;

amp_status amp_module_mark_linear(amp_module *module)
{
    TRY(require_handle(module, "module_mark_linear", "the module"));
    module->takes_recipe = true;
    return AMP_OK;
}

amp_tensor *amp_module_linear(amp_module *module, amp_tensor *x, amp_tensor *weight,
                              amp_tensor *bias)
{
    const char *call = "module_linear";
    if (require_handle(module, call, "the module") != AMP_OK)
        return NULL;
    return module->recipe ? recipe_linear(call, x, weight, bias, &module->recipe->recipe)
                          : amp_linear(x, weight, bias);
}

amp_tensor *amp_module_linear_cross_entropy(amp_module *module, amp_tensor *x, amp_tensor *weight,
                                            amp_tensor *bias, amp_tensor *labels,
                                            const amp_linear_cross_entropy_options *options)
{
    const char *call = "module_linear_cross_entropy";
    if (require_handle(module, call, "the module") != AMP_OK)
        return NULL;
    return module->recipe && !override_drops_recipe()
               ? recipe_linear_cross_entropy(call, x, weight, bias, labels, options,
                                             &module->recipe->recipe)
               : amp_linear_cross_entropy(x, weight, bias, labels, options);
}

amp_tensor *amp_module_quantized_linear(amp_module *module, amp_tensor *x,
                                        const amp_quantized *weight, amp_tensor *bias)
{
    if (require_handle(module, "module_quantized_linear", "the module") != AMP_OK)
        return NULL;
    return quantized_linear(x, weight, bias, module->recipe ? &module->recipe->recipe : NULL);
}

/* What amp_nn_linear() runs once it is converted. */
static amp_tensor *converted_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)user_data;
    return amp_module_linear(self, x, module_own_parameter(self, "weight"),
                             module_own_parameter(self, "bias"));
}

typedef struct search {
    amp_layer_filter filter;
    void *user_data;
    struct {
        amp_module *layer;
    } * chosen;
    int64_t count, capacity;
} search;

static amp_status consider(search *self, amp_module *layer, const char *path)
{
    callback_frame frame;
    callback_enter(&frame);
    bool accepted = !self->filter || self->filter(layer, path, self->user_data);
    if (callback_leave(&frame))
        return error_last();
    if (accepted) {
        TRY(RESERVE(self->chosen, self->capacity, self->count + 1));
        self->chosen[self->count++].layer = layer;
    }
    return AMP_OK;
}

static amp_status visit(search *self, amp_module *module, const char *path)
{
    if (module_is_linear(module) || module->takes_recipe)
        TRY(consider(self, module, path));
    for (int64_t i = 0; i < module->member_count; i++) {
        const member *inner = &module->members[i];
        if (!inner->child)
            continue;
        size_t bytes = strlen(path) + strlen(inner->name) + 2;
        char *inner_path = memory_new(bytes, 1);
        if (!inner_path)
            return AMP_ERR_MEMORY;
        snprintf(inner_path, bytes, "%s%s%s", path, *path ? "." : "", inner->name);
        amp_status status = visit(self, inner->child, inner_path);
        free(inner_path);
        TRY(status);
    }
    return AMP_OK;
}

static void give_recipe(amp_module *layer, shared_recipe *shared)
{
    if (module_is_linear(layer))
        layer->def.forward = converted_forward;
    layer->takes_recipe = true;
    amp_release(layer->recipe);
    layer->recipe = amp_retain(shared);
}

static amp_status convert(const char *call, amp_module *module, const recipe *how, search found)
{
    TRY(require_handle(module, call, "the module"));
    shared_recipe *shared = object_new(sizeof *shared, object_holds_nothing);
    if (!shared)
        return AMP_ERR_MEMORY;
    shared->recipe = *how;
    amp_status status = visit(&found, module, "");
    for (int64_t i = 0; status == AMP_OK && i < found.count; i++)
        give_recipe(found.chosen[i].layer, shared);
    free(found.chosen);
    amp_release(shared);
    return status;
}

amp_status amp_recipe_convert(amp_module *module, const char *name, amp_layer_filter filter,
                              void *user_data)
{
    const char *call = "recipe_convert";
    TRY(error_stuck());
    const recipe *how = recipe_named(call, name);
    return how ? convert(call, module, how, (search){filter, .user_data = user_data})
               : AMP_ERR_ARGUMENT;
}

amp_status amp_recipe_remove(amp_module *module)
{
    TRY(require_handle(module, "recipe_remove", "the module"));
    amp_release(module->recipe);
    module->recipe = NULL;
    for (int64_t i = 0; i < module->member_count; i++)
        if (module->members[i].child)
            amp_recipe_remove(module->members[i].child);
    return AMP_OK;
}

amp_status amp_float8_convert(amp_module *module, const amp_float8_config *config,
                              amp_float8_filter filter, void *user_data)
{
    const char *call = "float8_convert";
    recipe how;
    TRY(error_stuck());
    TRY(float8_config_read(call, &how, config));
    return convert(call, module, &how, (search){filter, .user_data = user_data});
}
