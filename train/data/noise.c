/* One batch of normal noise, as many targets as features. */
#include "data/dataset.h"

#include <inttypes.h>

typedef struct noise_dataset {
    amp_dataset base;
    amp_tensor *inputs, *targets;
} noise_dataset;

/* The noise stays where it was last wanted, so that a timed step has no transfer in it. */
static amp_tensor *take_rows(amp_tensor **noise, const row_list *list)
{
    amp_tensor *moved = amp_retain(amp_to_device(*noise, list->device));
    if (!moved)
        return NULL;
    amp_release(*noise);
    *noise = moved;
    return amp_narrow(moved, 0, list->count > 0 ? list->rows[0] : 0, list->count);
}

static amp_status gather(amp_dataset *base, const row_list *list, amp_list *batch)
{
    noise_dataset *self = (noise_dataset *)base;
    TRY(amp_list_append(batch, "inputs", take_rows(&self->inputs, list)));
    return amp_list_append(batch, "targets", take_rows(&self->targets, list));
}

static int64_t count_targets(const amp_dataset *base, amp_split_kind split, int64_t row)
{
    (void)split, (void)row;
    return base->info.outputs;
}

static void close_noise(amp_dataset *base)
{
    noise_dataset *self = (noise_dataset *)base;
    amp_release(self->inputs);
    amp_release(self->targets);
}

amp_dataset *amp_dataset_random(int64_t rows, int64_t features)
{
    static const dataset_ops ops = {
        .gather = gather, .count_targets = count_targets, .close = close_noise};
    if (rows < 1 || features < 1)
        return FAIL_NULL(AMP_ERR_ARGUMENT,
                         "noise needs positive sizes, not %" PRId64 " rows of %" PRId64, rows,
                         features);
    amp_scope scope = amp_scope_begin();
    noise_dataset *self = dataset_new(sizeof *self, &ops, NULL);
    if (self) {
        self->base.info.kind = AMP_DATA_FEATURES;
        self->base.info.features = self->base.info.outputs = features;
        self->base.rows[AMP_SPLIT_TRAIN] = self->base.info.examples = rows;
        self->inputs = amp_retain(amp_randn(AMP_DIMS(rows, features), AMP_FLOAT32, "cpu"));
        self->targets = amp_retain(amp_randn(AMP_DIMS(rows, features), AMP_FLOAT32, "cpu"));
    }
    return amp_scope_return(scope, self);
}
