#include "data/dataset.h"
#include "failure.h"

#include <stdlib.h>

typedef struct fixed_batch {
    dataset base;
    batch only;
} fixed_batch;

static batch train_batch(dataset *base, int64_t step)
{
    (void)step;
    batch only = ((fixed_batch *)base)->only;
    row_range wanted = dataset_wanted_rows(base, amp_tensor_shape(only.inputs)[0]);
    return (batch){amp_narrow(only.inputs, 0, wanted.first, wanted.count),
                   amp_narrow(only.targets, 0, wanted.first, wanted.count)};
}

static void close_data(dataset *base)
{
    free(base);
}

static amp_tensor *noise(const run_settings *settings)
{
    return amp_randn(AMP_DIMS(settings->batch_size, settings->width), AMP_FLOAT32,
                     settings->device);
}

dataset *random_data_open(const run_settings *settings)
{
    fixed_batch *self = allocate(1, sizeof *self);
    if (!self)
        return NULL;
    self->base = (dataset){.features = settings->width,
                           .outputs = settings->width,
                           .batches_per_epoch = 1,
                           .train_batch = train_batch,
                           .close = close_data};
    self->only.inputs = noise(settings);
    self->only.targets = noise(settings);
    return &self->base;
}
