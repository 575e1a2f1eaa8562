/* What every kind of data set has. Each is a struct that starts with an amp_dataset. */
#ifndef AMPKIT_TRAIN_DATA_DATASET_H
#define AMPKIT_TRAIN_DATA_DATASET_H

#include "base/support.h"

#include <ampkit/ampkit.h>
#include <ampkit/data.h>

#define DEFAULT_HOLDOUT 0.1

enum { IGNORED_TARGET = -100, SPLIT_COUNT = 2, BYTE_VOCABULARY = 256 };

/* Some rows of a split, by their numbers. */
typedef struct row_list {
    amp_split_kind split;
    const int64_t *rows;
    int64_t count;
    const char *device;
} row_list;

/* Each but `close` runs inside a scope. */
typedef struct dataset_ops {
    /* Appends the tensors of these rows to `batch`. */
    amp_status (*gather)(amp_dataset *self, const row_list *rows, amp_list *batch);
    int64_t (*count_targets)(const amp_dataset *self, amp_split_kind split, int64_t row);
    /* Appends "tokens" and "trained". NULL for data that has no tokens. */
    amp_status (*example)(const amp_dataset *self, int64_t index, amp_list *example);
    void (*close)(amp_dataset *self);
    bool is_shuffled; /* whether each pass has the training rows in a new order */
} dataset_ops;

struct amp_dataset {
    amp_handle handle;
    const dataset_ops *ops;
    amp_dataset_info info;
    char *path;
    int64_t rows[SPLIT_COUNT]; /* in one pass */
    /* Unless this is 0, a training row's number is drawn from so many, with replacement. */
    int64_t choices;
    /* The training rows of the pass that was last shuffled. */
    int64_t *order;
    uint64_t order_seed;
};

/* What amp_dataset_open() was asked for, checked. */
typedef struct data_request {
    const char *path;
    amp_tokenizer *tokenizer; /* NULL for none */
    amp_tokenizer_info tokenizer_info;
    amp_dataset_options options;
} data_request;

/* A new reference to a zeroed struct of `bytes`. `path` is copied, and may be NULL. */
void *dataset_new(size_t bytes, const dataset_ops *ops, const char *path);

/* Appends an int64 tensor on the CPU to `list`, and gives its elements to fill in. */
amp_status append_integers(amp_list *list, const char *name, const int64_t *shape, int32_t ndim,
                           int64_t **elements);

/* SplitMix64's number `index` for the seed. */
static inline uint64_t splitmix64(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline int64_t divide_up(int64_t count, int64_t size)
{
    return count / size + (count % size != 0);
}

#endif
