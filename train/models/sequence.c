/* Backward starts with the last segment or block, so dropping its activations would gain nothing.
 */
#include "models/sequence.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct layer_name {
    char text[24];
} layer_name;

typedef struct sequence_plan {
    int64_t length, segment;
} sequence_plan;

typedef struct layer_range {
    amp_module *sequence;
    int64_t first, end;
} layer_range;

static layer_name name_of(int64_t position)
{
    layer_name name;
    snprintf(name.text, sizeof name.text, "%" PRId64, position);
    return name;
}

/* Runs with no scope open, and so releases each activation at once. Takes over `x`. */
static amp_tensor *run_layers(const layer_range *range, amp_tensor *x)
{
    for (int64_t i = range->first; x && i < range->end; i++) {
        amp_tensor *y = run_child(range->sequence, name_of(i).text, x);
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

static void destroy_range(void *range)
{
    amp_release(((layer_range *)range)->sequence);
    free(range);
}

/* As run_layers(). */
static amp_tensor *run_checkpointed(layer_range range, amp_tensor *x)
{
    amp_function segment;
    amp_function_init(&segment, sizeof segment);
    segment.forward = segment_forward;
    segment.destroy = destroy_range;
    segment.user_data = copy_bytes(&range, sizeof range);
    amp_list *outputs = NULL;
    if (segment.user_data) {
        amp_retain(range.sequence);
        outputs = amp_checkpoint(&segment, &x, 1);
    }
    amp_tensor *y = outputs ? amp_retain(amp_list_tensor(outputs, 0)) : NULL;
    amp_release(outputs);
    amp_release(x);
    return y;
}

static amp_tensor *sequence_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                    void *user_data)
{
    (void)extras;
    const sequence_plan *plan = user_data;
    int64_t first = 0;
    for (amp_retain(x); x && first + plan->segment < plan->length; first += plan->segment)
        x = run_checkpointed((layer_range){self, first, first + plan->segment}, x);
    return run_layers(&(layer_range){self, first, plan->length}, x);
}

amp_module *sequence_new(const builder *b, int64_t length, int64_t segment)
{
    sequence_plan plan = {length, segment};
    return b->checkpoint_activations ? module_new("sequence", sequence_forward, &plan, sizeof plan)
                                     : amp_nn_sequential(NULL, 0);
}

amp_status sequence_append(amp_module *sequence, int64_t position, amp_module *layer)
{
    return amp_module_add_child(sequence, name_of(position).text, layer);
}

amp_module *blocks_new(builder *b, int64_t count, block_maker *make, const void *config)
{
    amp_module *blocks = amp_nn_sequential(NULL, 0);
    for (int64_t i = 0; i < count; i++) {
        amp_scope scope = amp_scope_begin();
        amp_module *block = make(config, b, i);
        amp_module_set_checkpointed(block, b->checkpoint_activations && i < count - 1);
        sequence_append(blocks, i, block);
        if (amp_scope_end(scope) != AMP_OK)
            return NULL;
    }
    return blocks;
}
