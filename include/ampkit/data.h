/* Data sets, which give the batches of model.h.
 *
 * Errors name the file, and the line where there is one. AMP_ERR_IO means that a system call
 * failed, and AMP_ERR_FORMAT that the contents are wrong or do not suit the model. */
#ifndef AMPKIT_DATA_H
#define AMPKIT_DATA_H

#include <ampkit/tokenizer.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amp_dataset amp_dataset; /* a training and a validation split */

/* Each name in turn, then NULL: "text", "bytes", "uint16", "jsonl", "idx". Static strings. */
AMP_API const char *amp_dataset_format_name(int32_t index);

typedef struct amp_dataset_options {
    size_t size;
    const char *format; /* NULL, to detect it from names and contents; a token header always wins */
    /* 256: the most tokens in a row of a batch. With 0 there are no batches, only the examples, so
     * none is too long or too short. */
    int64_t context;
    int64_t vocabulary; /* 0; or the model's, which the tokens must fit */
    /* The share that is held out for validation, from 0 to 1; the default is 0.1. With 1 every
     * token is scored once. Of JSONL it is otherwise at most 256 distinct examples with their
     * copies, and by default none of fewer than 20. IDX has its own test set, which is the
     * validation split whatever this is. */
    double holdout;
    int64_t min_image_side; /* 0; smaller images are AMP_ERR_FORMAT */
    /* false, for [rows, features]; true, for [rows, channels, height, width] */
    bool keep_image_shape;
    /* false; true if `vocabulary` is a free choice and no pretrained model's, so that without a
     * tokenizer any token file will do whose ids fit. */
    bool from_scratch;
} amp_dataset_options;

/* Fills in the defaults. */
AMP_API void amp_dataset_options_init(amp_dataset_options *options, size_t size);

/* A new reference to the data at `path`, all of which has been checked. With amp_tokenizer_none() a
 * text's tokens are its bytes. It keeps no reference to the tokenizer, and may keep a large token
 * file open. AMP_ERR_ARGUMENT for an unknown format or an option out of range. */
AMP_API amp_dataset *amp_dataset_open(const char *path, amp_tokenizer *tokenizer,
                                      const amp_dataset_options *options);

/* A new reference to one batch of normal noise from the default generator, for timing.
 * AMP_ERR_ARGUMENT unless both sizes are positive. */
AMP_API amp_dataset *amp_dataset_random(int64_t rows, int64_t features);

typedef enum amp_split_kind { AMP_SPLIT_TRAIN = 0, AMP_SPLIT_VALIDATION = 1 } amp_split_kind;

typedef enum amp_data_kind {
    AMP_DATA_FEATURES = 0, /* images or noise */
    AMP_DATA_BYTES = 1,    /* windows of a text's bytes */
    AMP_DATA_TOKENS = 2,   /* windows of tokens */
    AMP_DATA_EXAMPLES = 3  /* JSONL, packed */
} amp_data_kind;

typedef struct amp_dataset_info {
    size_t size;
    amp_data_kind kind;
    const char *path; /* as it was given; NULL for noise. Borrowed from the data set. */
    int64_t features; /* of one example */
    int64_t outputs;  /* classes, regressed values, or the vocabulary */
    int64_t channels, height, width; /* of an image; else 0 */
    int64_t context;                 /* 0 unless it is text */
    int64_t examples;                /* JSONL's lines, a text's files, or the training images */
    int64_t tokens, trained_tokens;  /* all that were read; the targets of both splits */
    int64_t truncated;               /* examples that were cut to the context */
    int64_t dropped; /* examples left out since they have no trained token within the context */
    int64_t split;   /* "text" examples that were divided among rows, and so lost nothing */
    uint64_t fingerprint; /* of the data as parsed, however it was stored; 0 for noise */
    int64_t unanswered;   /* those of `dropped` that have no trained token at all */
    double holdout;       /* as it was asked for */
} amp_dataset_info;

/* Fills in `info`, of `size` bytes. */
AMP_API amp_status amp_dataset_get_info(const amp_dataset *data, amp_dataset_info *info,
                                        size_t size);

/* The batches in one epoch of a split, which may be 0; -1 after an error. */
AMP_API int64_t amp_dataset_batch_count(const amp_dataset *data, amp_split_kind split,
                                        int64_t batch_size);

typedef struct amp_batch_options {
    size_t size;
    amp_split_kind split; /* AMP_SPLIT_TRAIN */
    int64_t batch_size;   /* 1 */
    uint64_t seed;        /* 0; of the training split's order */
    /* The part of the batch to make, for one rank or one step of accumulation. */
    int64_t first_row, rows; /* 0; -1 for the rest */
    const char *device;      /* "cpu" */
} amp_batch_options;

/* Fills in the defaults. */
AMP_API void amp_batch_options_init(amp_batch_options *options, size_t size);

/* The next three give -1 or NULL after an error: AMP_ERR_INDEX for a batch or rows that the split
 * does not have. The last two cache the epoch's order, so threads need a lock around them. */

/* How many rows the whole of batch `index` has: fewer than asked for at the end of an epoch. */
AMP_API int64_t amp_dataset_batch_rows(const amp_dataset *data, int64_t index,
                                       const amp_batch_options *options);

/* How many targets the chosen rows are trained or scored on, without making them. */
AMP_API int64_t amp_dataset_batch_targets(amp_dataset *data, int64_t index,
                                          const amp_batch_options *options);

/* A new reference to a batch. It depends on `index` and the options alone, and a training index may
 * go on past one epoch. Every row has a trained target. */
AMP_API amp_list *amp_dataset_batch(amp_dataset *data, int64_t index,
                                    const amp_batch_options *options);

/* A new reference to a list with the "tokens" (int64) and "trained" (bool) of example `index`,
 * whole and in the order of the files. Each file of a text is one example. The first token of a
 * JSONL example, or of the whole text, is no target and so not trained on. AMP_ERR_INDEX out of
 * range; AMP_ERR_UNSUPPORTED for images and noise. */
AMP_API amp_list *amp_dataset_example(amp_dataset *data, int64_t index);

#ifdef __cplusplus
}
#endif

#endif
