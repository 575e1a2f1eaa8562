/* Turning a model's linear layers into float8 ones. A layer only changes its forward. */
#include "base/memory.h"
#include "float8/config.h"
#include "nn/linear.h"

#include <stdio.h>
#include <string.h>

#define CALL "float8_convert"

/* The layers of one conversion share it. */
typedef struct shared_config {
    object object;
    amp_float8_config config;
} shared_config;

static amp_tensor *float8_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    return amp_float8_linear(x, module_own_parameter(self, "weight"),
                             module_own_parameter(self, "bias"),
                             &((const shared_config *)user_data)->config);
}

typedef struct search {
    amp_float8_filter filter;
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
    if (module_is_linear(module) || module->def.forward == float8_forward)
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

static void convert(amp_module *layer, shared_config *config)
{
    void *before = layer->def.user_data;
    layer->def.forward = float8_forward;
    layer->def.user_data = amp_retain(config);
    layer->def.destroy = amp_release;
    amp_release(before);
}

amp_status amp_float8_convert(amp_module *module, const amp_float8_config *config,
                              amp_float8_filter filter, void *user_data)
{
    TRY(error_stuck());
    TRY(require_handle(module, CALL, "the module"));
    shared_config *shared = object_new(sizeof *shared, object_holds_nothing);
    if (!shared)
        return AMP_ERR_MEMORY;
    search found = {.filter = filter, .user_data = user_data};
    amp_status status = float8_config_read(CALL, &shared->config, config);
    if (status == AMP_OK)
        status = visit(&found, module, "");
    for (int64_t i = 0; status == AMP_OK && i < found.count; i++)
        convert(found.chosen[i].layer, shared);
    free(found.chosen);
    amp_release(shared);
    return status;
}
