/* Batches of images. They stay in memory as bytes, a quarter of their size as floats. */
#include "data/dataset.h"
#include "data/image_files.h"
#include "failure.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

enum { LEVELS = 256 };

typedef struct image_data {
    dataset base;
    const run_settings *settings;
    image_files files;
    float normalised[LEVELS]; /* for each value of a pixel */
    int64_t *order;           /* of the training examples in `epoch` */
    int64_t epoch;
} image_data;

/* Gives the training set's pixels a mean of 0 and a variance of 1. */
static void fit_normalisation(float normalised[LEVELS], const idx_file *images)
{
    int64_t histogram[LEVELS] = {0};
    for (int64_t i = 0; i < images->bytes; i++)
        histogram[images->data[i]]++;

    double total = (double)images->bytes, mean = 0, variance = 0;
    for (int level = 0; level < LEVELS; level++)
        mean += (double)histogram[level] / total * level;
    for (int level = 0; level < LEVELS; level++)
        variance += (double)histogram[level] / total * (level - mean) * (level - mean);
    double deviation = variance > 0 ? sqrt(variance) : 1;
    for (int level = 0; level < LEVELS; level++)
        normalised[level] = (float)((level - mean) / deviation);
}

static amp_tensor *as_grids(const dataset *data, amp_tensor *rows_of_pixels)
{
    amp_tensor *grids =
        amp_reshape(rows_of_pixels, AMP_DIMS(-1, data->rows, data->cols, data->channels));
    return amp_permute(grids, AMP_DIMS(0, 3, 1, 2));
}

/* Batch number `index` of a split, whose examples come in `order` if there is one. */
static batch gather(const image_data *self, const image_split *split, const int64_t *order,
                    int64_t index)
{
    int64_t size = self->settings->batch_size, pixels = self->files.pixels;
    int64_t left = split->count - index * size;
    row_range wanted = dataset_wanted_rows(&self->base, left < size ? left : size);
    int64_t first = index * size + wanted.first, count = wanted.count;
    amp_tensor *inputs = amp_empty(AMP_DIMS(count, pixels), AMP_FLOAT32, "cpu");
    amp_tensor *targets = amp_empty(AMP_DIMS(count), AMP_INT64, "cpu");
    float *values = amp_tensor_mutable_data(inputs);
    int64_t *labels = amp_tensor_mutable_data(targets);
    if (!values || !labels)
        return (batch){NULL, NULL};

    for (int64_t i = 0; i < count; i++) {
        int64_t example = order ? order[first + i] : first + i;
        const uint8_t *image = split->images.data + example * pixels;
        for (int64_t pixel = 0; pixel < pixels; pixel++)
            *values++ = self->normalised[image[pixel]];
        labels[i] = idx_element(&split->labels, example);
    }
    const char *device = self->settings->device;
    inputs = amp_to_device(inputs, device);
    return (batch){self->base.channels ? as_grids(&self->base, inputs) : inputs,
                   amp_to_device(targets, device)};
}

/* Each epoch has a generator of its own, apart from the one that draws the weights. */
static void shuffle(image_data *self, int64_t epoch)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t seed = (uint64_t)self->settings->seed + golden_ratio * (uint64_t)(epoch + 1);
    int64_t count = self->files.train.count;
    amp_tensor *order = amp_randperm(count, amp_generator_new(seed));
    if (amp_tensor_read(order, self->order, AMP_INT64, count) == AMP_OK)
        self->epoch = epoch;
}

static batch train_batch(dataset *base, int64_t step)
{
    image_data *self = (image_data *)base;
    int64_t epoch = step / base->batches_per_epoch;
    if (epoch != self->epoch)
        shuffle(self, epoch);
    return gather(self, &self->files.train, self->order, step % base->batches_per_epoch);
}

static batch test_batch(dataset *base, int64_t index)
{
    const image_data *self = (image_data *)base;
    return gather(self, &self->files.test, NULL, index);
}

static uint64_t hash_idx(const idx_file *file, uint64_t seed)
{
    seed = XXH3_64bits_withSeed(file->shape, (size_t)file->ndim * sizeof *file->shape, seed);
    return XXH3_64bits_withSeed(file->data, (size_t)file->bytes, seed);
}

static uint64_t fingerprint(const dataset *base)
{
    const image_files *files = &((const image_data *)base)->files;
    uint64_t train = hash_idx(&files->train.labels, hash_idx(&files->train.images, 0));
    return hash_idx(&files->test.labels, hash_idx(&files->test.images, train));
}

static void close_data(dataset *base)
{
    image_data *self = (image_data *)base;
    image_files_close(&self->files);
    free(self->order);
    free(self);
}

static int64_t batches_in(const image_split *split, int64_t batch_size)
{
    return (split->count + batch_size - 1) / batch_size;
}

dataset *image_data_open(const run_settings *settings)
{
    image_data *self = allocate(1, sizeof *self);
    if (!self)
        return NULL;
    image_files *files = &self->files;
    if (image_files_load(files, settings->data))
        self->order = allocate(files->train.count, sizeof *self->order);
    if (!self->order) {
        close_data(&self->base);
        return NULL;
    }
    fit_normalisation(self->normalised, &files->train.images);
    self->settings = settings;
    self->epoch = -1;
    self->base = (dataset){.features = files->pixels,
                           .outputs = files->classes,
                           .batches_per_epoch = batches_in(&files->train, settings->batch_size),
                           .test_batches = batches_in(&files->test, settings->batch_size),
                           .train_batch = train_batch,
                           .test_batch = test_batch,
                           .fingerprint = fingerprint,
                           .close = close_data};
    return &self->base;
}

dataset *image_grid_open(const run_settings *settings, int64_t least_side)
{
    dataset *data = image_data_open(settings);
    if (!data)
        return NULL;
    const idx_file *images = &((const image_data *)data)->files.train.images;
    data->rows = images->shape[1];
    data->cols = images->ndim > 2 ? images->shape[2] : 1;
    data->channels = images->ndim > 3 ? images->shape[3] : 1;
    if (data->rows >= least_side && data->cols >= least_side)
        return data;
    failure_record(
        EXIT_FAILED_RUN, "%s: its images are %lldx%lld, and this model needs %lld pixels each way",
        images->name, (long long)data->rows, (long long)data->cols, (long long)least_side);
    close_data(data);
    return NULL;
}
