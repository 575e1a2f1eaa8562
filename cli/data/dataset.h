/* Data sets, as the training loop sees them. */
#ifndef AMPKIT_CLI_DATASET_H
#define AMPKIT_CLI_DATASET_H

#include "settings.h"

#include <ampkit/ampkit.h>

/* Where Debian's dataset-fashion-mnist puts its files. */
#define FASHION_MNIST_FOLDER "/usr/share/datasets/fashion-mnist"

/* Both are on the run's device and live as long as the innermost scope. A failure to
 * make them sticks to that scope. */
typedef struct batch {
    amp_tensor *inputs, *targets;
} batch;

/* The last two are texts, whose `outputs` is the size of the vocabulary. */
typedef enum data_kind { DATA_EXAMPLES, DATA_TOKENS, DATA_BYTES } data_kind;

typedef struct row_range {
    int64_t first, count;
} row_range;

typedef struct dataset dataset;
struct dataset {
    data_kind kind;
    int64_t features, outputs;    /* of one example */
    int64_t channels, rows, cols; /* of an image, where batches keep that shape; else 0 */
    int64_t batches_per_epoch;
    int64_t test_batches; /* 0 if there is no test set */

    /* Depends on the seed and the step alone, not on the batches that were asked for before. */
    batch (*train_batch)(dataset *self, int64_t step);
    batch (*test_batch)(dataset *self, int64_t index);
    /* A hash of the data as parsed, however it was stored. NULL for data that has no files. */
    uint64_t (*fingerprint)(const dataset *self);
    void (*close)(dataset *self);

    /* A user that wants only a part of each batch sets these. */
    row_range (*choose_rows)(void *chooser, int64_t rows);
    void *chooser;
};

/* Which rows to make of a batch that has so many. */
static inline row_range dataset_wanted_rows(const dataset *self, int64_t rows)
{
    return self->choose_rows ? self->choose_rows(self->chooser, rows) : (row_range){0, rows};
}

/* Each returns NULL after recording a failure. The settings must outlive the data set. */

/* One batch of normal noise, `width` features to as many targets. */
dataset *random_data_open(const run_settings *settings);

/* Labelled images from the IDX files in the folder `data`. */
dataset *image_data_open(const run_settings *settings);

/* The same, as [images, channels, rows, cols], with no side below `least_side`. */
dataset *image_grid_open(const run_settings *settings, int64_t least_side);

/* Windows of `context` tokens from the file `data`: see tokens.h. */
dataset *text_data_open(const run_settings *settings);

#endif
