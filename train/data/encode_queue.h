/* Tokenizing pieces of text on all threads, and taking their ids in the order of the files. */
#ifndef AMPKIT_TRAIN_DATA_ENCODE_QUEUE_H
#define AMPKIT_TRAIN_DATA_ENCODE_QUEUE_H

#include "base/support.h"

#include <ampkit/tensor.h>

typedef struct encode_job {
    char *text; /* with a NUL after `size` bytes */
    int64_t size;
    const char *path; /* borrowed */
    int64_t line;
    /* Of a piece of a text file. */
    bool starts_file, ends_file;
    int64_t overlap; /* how many of its first ids the piece before it has given */
    /* The result. */
    int64_t *ids;
    int64_t count;
    bool may_split; /* among rows, if it is too long for one */
    bool is_encoded;
} encode_job;

/* Starts as zeros, but for the first three fields. */
typedef struct encode_queue {
    /* Runs inside a scope, on any thread, and after a failure once more on the caller's. */
    amp_status (*encode)(void *context, encode_job *job);
    /* Runs on the caller's thread, in order. */
    amp_status (*commit)(void *context, const encode_job *job);
    void *context;
    encode_job *jobs;
    int64_t count, capacity, bytes;
} encode_queue;

/* Queues `job` with a copy of its `size` bytes at `text`, and flushes once enough wait. */
amp_status queue_push(encode_queue *queue, encode_job job, const char *text);

amp_status queue_flush(encode_queue *queue);

void queue_free(encode_queue *queue);

/* Copies the "tokens" of `encoded` to the job, and leaves room for one more. */
amp_status job_take_tokens(encode_job *job, const amp_list *encoded);

#endif
