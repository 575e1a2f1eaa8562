/* From the number of a batch to its rows, for every kind of data set. */
#include "data/dataset.h"

#include <inttypes.h>
#include <string.h>

static void destroy(void *handle)
{
    amp_dataset *self = handle;
    self->ops->close(self);
    free(self->path);
    free(self->order);
}

void *dataset_new(size_t bytes, const dataset_ops *ops, const char *path)
{
    amp_dataset *self = amp_handle_new(bytes, destroy);
    if (!self)
        return NULL;
    self->ops = ops;
    self->path = path ? copy_bytes(path, strlen(path) + 1) : NULL;
    self->info = (amp_dataset_info){.size = sizeof self->info, .path = self->path};
    return path && !self->path ? NULL : self;
}

amp_status append_integers(amp_list *list, const char *name, const int64_t *shape, int32_t ndim,
                           int64_t **elements)
{
    amp_tensor *tensor = amp_empty(shape, ndim, AMP_INT64, "cpu");
    TRY(amp_list_append(list, name, tensor));
    *elements = amp_tensor_mutable_data(tensor);
    return *elements ? AMP_OK : last_error();
}

amp_status amp_dataset_get_info(const amp_dataset *data, amp_dataset_info *info, size_t size)
{
    TRY(CHECK_HANDLE(data));
    return WRITE_STRUCT(info, size, data->info);
}

/* ---- Counting ---- */

static const amp_batch_options default_options = {
    .size = sizeof default_options, .batch_size = 1, .rows = -1, .device = "cpu"};

void amp_batch_options_init(amp_batch_options *options, size_t size)
{
    WRITE_STRUCT(options, size, default_options);
}

static amp_status check_split(amp_split_kind split, int64_t batch_size)
{
    if (split != AMP_SPLIT_TRAIN && split != AMP_SPLIT_VALIDATION)
        return FAIL(AMP_ERR_ARGUMENT, "a data set has no split %d", (int)split);
    if (batch_size < 1)
        return FAIL(AMP_ERR_ARGUMENT, "the batch size must be at least 1, not %" PRId64,
                    batch_size);
    return AMP_OK;
}

int64_t amp_dataset_batch_count(const amp_dataset *data, amp_split_kind split, int64_t batch_size)
{
    if (CHECK_HANDLE(data) != AMP_OK || check_split(split, batch_size) != AMP_OK)
        return -1;
    return divide_up(data->rows[split], batch_size);
}

/* Where a batch lies. */
typedef struct batch_place {
    amp_batch_options options;
    bool is_drawn; /* with replacement, so that it is always full */
    int64_t pass;
    uint64_t first; /* in the pass, or among all draws */
    int64_t rows;
} batch_place;

static amp_status place_batch(const amp_dataset *self, int64_t index,
                              const amp_batch_options *given, batch_place *place)
{
    amp_batch_options options = default_options;
    TRY(READ_OPTIONS(options, given));
    TRY(check_split(options.split, options.batch_size));
    bool is_training = options.split == AMP_SPLIT_TRAIN;
    int64_t size = options.batch_size, count = divide_up(self->rows[options.split], size);
    if (index < 0 || count == 0 || (!is_training && index >= count))
        return FAIL(AMP_ERR_INDEX, "the %s split has %" PRId64 " batches, so none at %" PRId64,
                    is_training ? "training" : "validation", count, index);
    *place = (batch_place){.options = options, .is_drawn = is_training && self->choices > 0};
    if (place->is_drawn) {
        place->first = (uint64_t)index * (uint64_t)size;
        place->rows = size;
        return AMP_OK;
    }
    place->pass = index / count;
    place->first = (uint64_t)(index % count * size);
    place->rows = min_int(size, self->rows[options.split] - (int64_t)place->first);
    return AMP_OK;
}

int64_t amp_dataset_batch_rows(const amp_dataset *data, int64_t index,
                               const amp_batch_options *options)
{
    batch_place place;
    if (CHECK_HANDLE(data) != AMP_OK || place_batch(data, index, options, &place) != AMP_OK)
        return -1;
    return place.rows;
}

/* ---- Choosing rows ---- */

/* Each pass has a generator of its own, apart from the one that draws the weights. */
static amp_status shuffle(amp_dataset *self, uint64_t run_seed, int64_t pass)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t seed = run_seed + golden_ratio * ((uint64_t)pass + 1);
    if (self->order && seed == self->order_seed)
        return AMP_OK;
    int64_t count = self->rows[AMP_SPLIT_TRAIN];
    int64_t *order = allocate(count, sizeof *order);
    if (!order || amp_tensor_read(amp_randperm(count, amp_generator_new(seed)), order, AMP_INT64,
                                  count) != AMP_OK) {
        free(order);
        return last_error();
    }
    free(self->order);
    self->order = order;
    self->order_seed = seed;
    return AMP_OK;
}

/* The caller frees `*numbers`, which `list` borrows. */
static amp_status choose_rows(amp_dataset *self, int64_t index, const amp_batch_options *given,
                              row_list *list, int64_t **numbers)
{
    batch_place place;
    TRY(place_batch(self, index, given, &place));
    const amp_batch_options *options = &place.options;
    int64_t skipped = options->first_row, count = options->rows;
    if (skipped < 0 || skipped > place.rows || count < -1 || count > place.rows - skipped)
        return FAIL(AMP_ERR_INDEX,
                    "batch %" PRId64 " has %" PRId64 " rows, so not %" PRId64 " from row %" PRId64,
                    index, place.rows, count, skipped);
    count = count < 0 ? place.rows - skipped : count;

    bool is_shuffled = self->ops->is_shuffled && options->split == AMP_SPLIT_TRAIN;
    if (is_shuffled)
        TRY(shuffle(self, options->seed, place.pass));
    int64_t *rows = *numbers = allocate(count, sizeof *rows);
    if (!rows)
        return AMP_ERR_MEMORY;
    for (int64_t i = 0; i < count; i++) {
        uint64_t at = place.first + (uint64_t)(skipped + i);
        if (place.is_drawn)
            rows[i] = (int64_t)(splitmix64(options->seed, at) % (uint64_t)self->choices);
        else
            rows[i] = is_shuffled ? self->order[at] : (int64_t)at;
    }
    *list = (row_list){options->split, rows, count, options->device ? options->device : "cpu"};
    return AMP_OK;
}

int64_t amp_dataset_batch_targets(amp_dataset *data, int64_t index,
                                  const amp_batch_options *options)
{
    if (CHECK_HANDLE(data) != AMP_OK)
        return -1;
    amp_scope scope = amp_scope_begin();
    row_list list = {0};
    int64_t *numbers = NULL, targets = 0;
    amp_status status = choose_rows(data, index, options, &list, &numbers);
    for (int64_t i = 0; i < list.count; i++)
        targets += data->ops->count_targets(data, list.split, list.rows[i]);
    free(numbers);
    amp_scope_end(scope);
    return status == AMP_OK ? targets : -1;
}

static amp_list *make_batch(amp_dataset *self, const row_list *list)
{
    amp_list *gathered = amp_list_new(), *batch = amp_list_new();
    if (!gathered || self->ops->gather(self, list, gathered) != AMP_OK)
        return NULL;
    for (int64_t i = 0; i < amp_list_count(gathered); i++)
        amp_list_append(batch, amp_list_name(gathered, i),
                        amp_to_device(amp_list_tensor(gathered, i), list->device));
    return batch;
}

amp_list *amp_dataset_batch(amp_dataset *data, int64_t index, const amp_batch_options *options)
{
    if (CHECK_HANDLE(data) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    row_list list;
    int64_t *numbers = NULL;
    amp_list *batch = choose_rows(data, index, options, &list, &numbers) == AMP_OK
                          ? make_batch(data, &list)
                          : NULL;
    free(numbers);
    return amp_scope_return(scope, batch);
}

amp_list *amp_dataset_example(amp_dataset *data, int64_t index)
{
    if (CHECK_HANDLE(data) != AMP_OK)
        return NULL;
    if (!data->ops->example)
        return FAIL_NULL(AMP_ERR_UNSUPPORTED, "%s: holds no tokens",
                         data->path ? data->path : "noise");
    if (index < 0 || index >= data->info.examples)
        return FAIL_NULL(AMP_ERR_INDEX, "%s: has %" PRId64 " examples, so none at %" PRId64,
                         data->path, data->info.examples, index);
    amp_scope scope = amp_scope_begin();
    amp_list *example = amp_list_new();
    if (example)
        data->ops->example(data, index, example);
    return amp_scope_return(scope, example);
}
