#include "cpu/kernels/rowwise.h"

enum { CACHE_LINE_FLOATS = 16 };

typedef struct running_job {
    const row_job *job;
    float *scratch;
    int64_t stride;          /* from one temporary to the next */
    bool is_scratch_by_task; /* and not by thread, where tasks are the fewer */
} running_job;

static void run_task(void *context, int64_t task, int32_t worker)
{
    const running_job *running = context;
    const row_job *job = running->job;
    row_range range = {.task = task,
                       .first = task * job->rows_per_task,
                       .end = min_int(job->rows, (task + 1) * job->rows_per_task),
                       .length = job->length};
    int64_t slot = running->is_scratch_by_task ? task : worker;
    for (int64_t i = 0; i < ROW_TEMPORARIES; i++)
        range.temporary[i] = running->scratch + (slot * ROW_TEMPORARIES + i) * running->stride;
    job->run(job->context, &range);
}

amp_status rowwise_run(const row_job *job)
{
    int64_t tasks = ceil_div(job->rows, job->rows_per_task);
    int32_t threads = amp_get_num_threads();
    int64_t slots = min_int(tasks, threads);
    int64_t stride = round_up(job->length, CACHE_LINE_FLOATS);
    pool_block *scratch =
        cpu_scratch_acquire(slots * ROW_TEMPORARIES * stride * (int64_t)sizeof(float));
    if (!scratch)
        return AMP_ERR_MEMORY;
    parallel_for(tasks, threads, run_task,
                 &(running_job){job, scratch->handle, stride, tasks < threads});
    cpu_scratch_release(scratch);
    return AMP_OK;
}
