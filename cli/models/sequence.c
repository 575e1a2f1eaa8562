#include "models/sequence.h"

#include "failure.h"
#include "models/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct layer_name {
    char text[24];
} layer_name;

typedef struct sequence_plan {
    int64_t length, segment;
} sequence_plan;

typedef struct layer_range {
    const amp_module *sequence; /* which outlives each step's graph */
    int64_t first, end;
} layer_range;

static layer_name name_of(int64_t position)
{
    layer_name name;
    snprintf(name.text, sizeof name.text, "%" PRId64, position);
    return name;
}

/* Runs with no scope open, and so lets go of each activation at once. Takes over `x`. */
static amp_tensor *run_layers(const layer_range *range, amp_tensor *x)
{
    for (int64_t i = range->first; x && i < range->end; i++) {
        amp_tensor *y = amp_forward(amp_module_child(range->sequence, name_of(i).text), x);
        amp_release(x);
        x = y;
    }
    return x;
}

static amp_status segment_forward(amp_context *context, amp_tensor *const *inputs, int32_t count,
                                  void *user_data)
{
    (void)count;
    amp_tensor *y = run_layers(user_data, amp_retain(inputs[0]));
    amp_status status = amp_context_return(context, y);
    amp_release(y);
    return status;
}

/* As run_layers(). */
static amp_tensor *run_checkpointed(layer_range range, amp_tensor *x)
{
    amp_function segment;
    amp_function_init(&segment, sizeof segment);
    segment.forward = segment_forward;
    segment.destroy = free;
    segment.user_data = copy_of(&range, sizeof range);
    amp_list *outputs = segment.user_data ? amp_checkpoint(&segment, &x, 1) : NULL;
    amp_tensor *y = outputs ? amp_retain(amp_list_tensor(outputs, 0)) : NULL;
    amp_release(outputs);
    amp_release(x);
    return y;
}

/* Backward starts with the last segment, so dropping its activations would gain nothing. */
static amp_tensor *sequence_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    const sequence_plan *plan = user_data;
    int64_t first = 0;
    for (amp_retain(x); x && first + plan->segment < plan->length; first += plan->segment)
        x = run_checkpointed((layer_range){self, first, first + plan->segment}, x);
    return run_layers(&(layer_range){self, first, plan->length}, x);
}

amp_module *sequence_new(int64_t length, int64_t segment)
{
    if (segment == 0)
        return amp_nn_sequential(NULL, 0);
    sequence_plan *plan = copy_of(&(sequence_plan){length, segment}, sizeof *plan);
    return plan ? custom_module("sequence", sequence_forward, plan) : NULL;
}

void sequence_append(amp_module *sequence, int64_t position, amp_module *layer)
{
    amp_module_add_child(sequence, name_of(position).text, layer);
}
