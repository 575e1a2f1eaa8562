#include "cpu/kernels/rowwise.h"

enum { CACHE_LINE_FLOATS = 16 };

typedef struct running_job {
    const row_job *job;
    float *scratch;
    int64_t stride; /* from one temporary to the next */
} running_job;

static void run_task(void *context, int64_t task, int32_t worker)
{
    const running_job *running = context;
    const row_job *job = running->job;
    row_range range = {.task = task,
                       .first = task * job->rows_per_task,
                       .end = min_int(job->rows, (task + 1) * job->rows_per_task),
                       .length = job->length};
    for (int64_t i = 0; i < ROW_TEMPORARIES; i++)
        range.temporary[i] =
            running->scratch + ((int64_t)worker * ROW_TEMPORARIES + i) * running->stride;
    job->run(job->context, &range);
}

amp_status rowwise_run(const row_job *job)
{
    int64_t tasks = ceil_div(job->rows, job->rows_per_task);
    int64_t workers = min_int(tasks, amp_get_num_threads());
    int64_t stride = round_up(job->length, CACHE_LINE_FLOATS);
    pool_block *scratch =
        cpu_scratch_acquire(workers * ROW_TEMPORARIES * stride * (int64_t)sizeof(float));
    if (!scratch)
        return AMP_ERR_MEMORY;
    parallel_for(tasks, (int32_t)workers, run_task, &(running_job){job, scratch->handle, stride});
    cpu_scratch_release(scratch);
    return AMP_OK;
}
