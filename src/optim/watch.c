#include "optim/watch.h"

#include "base/integer.h"
#include "tensor/launch.h"

static _Thread_local update_watcher *thread_watcher;

void optimizer_set_watcher(update_watcher *watcher)
{
    thread_watcher = watcher;
}

void announce_update(const update_event *event)
{
    if (thread_watcher && tensor_numel(event->weight) > 0)
        thread_watcher->will_update(thread_watcher, event);
}

amp_tensor *every_nth(amp_tensor *input, int64_t stride)
{
    amp_tensor *dense = tensor_contiguous(input);
    if (!dense || tensor_numel(dense) <= 1)
        return tensor_reshaped(dense, &(tensor_shape){1, {tensor_numel(input)}});
    int64_t count = ceil_div(tensor_numel(dense), stride);
    return tensor_alias(dense, &(tensor_layout){{1, {count}}, {stride}, dense->layout.offset});
}
