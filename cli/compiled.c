#include "compiled.h"

#include "failure.h"

#include <stdlib.h>

typedef struct objective {
    const model_def *model;
    amp_module *network;
} objective;

static amp_status forward(amp_context *context, amp_tensor *const *examples, int32_t count,
                          void *user_data)
{
    (void)count;
    const objective *self = user_data;
    amp_scope scope = amp_scope_begin();
    amp_context_return(context,
                       self->model->loss(amp_forward(self->network, examples[0]), examples[1]));
    return amp_scope_end(scope);
}

amp_graph *compile_loss(const model_def *model, amp_module *network)
{
    amp_function loss;
    amp_function_init(&loss, sizeof loss);
    loss.name = model->name;
    loss.forward = forward;
    loss.destroy = free;
    loss.user_data = copy_of(&(objective){model, network}, sizeof(objective));
    return loss.user_data ? amp_compile(&loss, NULL) : NULL;
}

amp_tensor *compiled_loss(amp_graph *graph, batch examples)
{
    amp_tensor *inputs[] = {examples.inputs, examples.targets};
    return amp_list_tensor(amp_graph_call(graph, inputs, 2), 0);
}
