/* Labelled images. They stay in memory as bytes, a quarter of their size as floats. */
#include "data/formats.h"
#include "data/image_files.h"

#include <math.h>
#include <xxhash.h>

enum { LEVELS = 256 };

typedef struct image_dataset {
    amp_dataset base;
    image_files files;
    float normalised[LEVELS]; /* for each value of a pixel */
    bool keeps_shape;
} image_dataset;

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

static amp_tensor *as_images(const amp_dataset_info *info, amp_tensor *pixels, int64_t count)
{
    amp_tensor *images =
        amp_reshape(pixels, AMP_DIMS(count, info->height, info->width, info->channels));
    return amp_permute(images, AMP_DIMS(0, 3, 1, 2));
}

static amp_status gather(amp_dataset *base, const row_list *list, amp_list *batch)
{
    const image_dataset *self = (image_dataset *)base;
    const image_files *files = &self->files;
    const image_split *split = list->split == AMP_SPLIT_TRAIN ? &files->train : &files->test;
    amp_tensor *inputs = amp_empty(AMP_DIMS(list->count, files->pixels), AMP_FLOAT32, "cpu");
    float *values = amp_tensor_mutable_data(inputs);
    if (!values)
        return last_error();
    for (int64_t i = 0; i < list->count; i++) {
        const uint8_t *image = split->images.data + list->rows[i] * files->pixels;
        for (int64_t pixel = 0; pixel < files->pixels; pixel++)
            *values++ = self->normalised[image[pixel]];
    }
    inputs = amp_to_device(inputs, list->device);
    TRY(amp_list_append(batch, "inputs",
                        self->keeps_shape ? as_images(&base->info, inputs, list->count) : inputs));

    int64_t *labels = NULL;
    TRY(append_integers(batch, "targets", AMP_DIMS(list->count), &labels));
    for (int64_t i = 0; i < list->count; i++)
        labels[i] = idx_element(&split->labels, list->rows[i]);
    return AMP_OK;
}

static int64_t count_targets(const amp_dataset *base, amp_split_kind split, int64_t row)
{
    (void)base, (void)split, (void)row;
    return 1;
}

static void close_images(amp_dataset *base)
{
    image_files_close(&((image_dataset *)base)->files);
}

static uint64_t hash_idx(const idx_file *file, uint64_t seed)
{
    seed = XXH3_64bits_withSeed(file->shape, (size_t)file->ndim * sizeof *file->shape, seed);
    return XXH3_64bits_withSeed(file->data, (size_t)file->bytes, seed);
}

static void describe(amp_dataset_info *info, const image_files *files)
{
    const idx_file *images = &files->train.images;
    info->kind = AMP_DATA_FEATURES;
    info->features = files->pixels;
    info->outputs = files->classes;
    info->height = images->shape[1];
    info->width = images->ndim > 2 ? images->shape[2] : 1;
    info->channels = images->ndim > 3 ? images->shape[3] : 1;
    info->examples = files->train.count;
    uint64_t train = hash_idx(&files->train.labels, hash_idx(images, 0));
    info->fingerprint = hash_idx(&files->test.labels, hash_idx(&files->test.images, train));
}

amp_dataset *open_images(const data_request *request, const file_list *files)
{
    (void)files;
    static const dataset_ops ops = {.gather = gather,
                                    .count_targets = count_targets,
                                    .close = close_images,
                                    .is_shuffled = true};
    image_dataset *self = dataset_new(sizeof *self, &ops, request->path);
    if (!self || image_files_load(&self->files, request->path) != AMP_OK)
        return NULL;
    fit_normalisation(self->normalised, &self->files.train.images);
    describe(&self->base.info, &self->files);
    const amp_dataset_info *info = &self->base.info;
    int64_t least = request->options.min_image_side;
    if (min_int(info->height, info->width) < least)
        return FAIL_NULL(AMP_ERR_FORMAT,
                         "%s: its images are %lldx%lld, and this model needs %lld pixels each way",
                         self->files.train.images.path, (long long)info->height,
                         (long long)info->width, (long long)least);
    self->keeps_shape = request->options.keep_image_shape;
    self->base.rows[AMP_SPLIT_TRAIN] = self->files.train.count;
    self->base.rows[AMP_SPLIT_VALIDATION] = self->files.test.count;
    return &self->base;
}
