#include "data/encode_queue.h"

#include <ampkit/ampkit.h>

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MAX_THREADS = 16, BYTES_PER_THREAD = 1 << 20, LEAST_PARALLEL_BYTES = 1 << 16 };

amp_status job_take_tokens(encode_job *job, const amp_list *encoded)
{
    amp_tensor *tokens = amp_list_find(encoded, "tokens");
    if (!tokens)
        return last_error();
    job->count = amp_tensor_numel(tokens);
    job->ids = allocate(job->count + 1, sizeof *job->ids);
    return job->ids ? amp_tensor_read(tokens, job->ids, AMP_INT64, job->count) : AMP_ERR_MEMORY;
}

static amp_status encode(const encode_queue *queue, encode_job *job)
{
    free(job->ids);
    job->ids = NULL;
    amp_scope scope = amp_scope_begin();
    amp_status status = queue->encode(queue->context, job);
    amp_scope_end(scope);
    job->is_encoded = status == AMP_OK;
    return status;
}

typedef struct shared_work {
    const encode_queue *queue;
    atomic_int_fast64_t next;
} shared_work;

static void *work(void *argument)
{
    shared_work *shared = argument;
    const encode_queue *queue = shared->queue;
    for (;;) {
        int64_t index = atomic_fetch_add(&shared->next, 1);
        if (index >= queue->count || encode(queue, &queue->jobs[index]) != AMP_OK)
            return NULL;
    }
}

static int64_t thread_count(void)
{
    return min_int(amp_get_num_threads(), MAX_THREADS);
}

/* What these threads leave undone, the caller's does. So it is the one to record an error. */
static void encode_in_parallel(const encode_queue *queue)
{
    int64_t wanted = min_int(thread_count(), queue->count), started = 0;
    if (wanted < 2 || queue->bytes < LEAST_PARALLEL_BYTES)
        return;
    shared_work shared = {.queue = queue};
    pthread_t threads[MAX_THREADS];
    while (started < wanted && pthread_create(&threads[started], NULL, work, &shared) == 0)
        started++;
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

static void clear(encode_queue *queue)
{
    for (int64_t i = 0; i < queue->count; i++) {
        free(queue->jobs[i].text);
        free(queue->jobs[i].ids);
    }
    queue->count = queue->bytes = 0;
}

amp_status queue_flush(encode_queue *queue)
{
    encode_in_parallel(queue);
    for (int64_t i = 0; i < queue->count; i++) {
        encode_job *job = &queue->jobs[i];
        if (!job->is_encoded)
            TRY(encode(queue, job));
        TRY(queue->commit(queue->context, job));
    }
    clear(queue);
    return AMP_OK;
}

amp_status queue_push(encode_queue *queue, encode_job job, const char *text)
{
    TRY(RESERVE(queue->jobs, queue->capacity, queue->count + 1));
    job.text = allocate(job.size + 1, 1);
    if (!job.text)
        return AMP_ERR_MEMORY;
    memcpy(job.text, text, (size_t)job.size);
    queue->jobs[queue->count++] = job;
    queue->bytes += job.size + (int64_t)sizeof job;
    return queue->bytes >= thread_count() * BYTES_PER_THREAD ? queue_flush(queue) : AMP_OK;
}

void queue_free(encode_queue *queue)
{
    clear(queue);
    free(queue->jobs);
}
