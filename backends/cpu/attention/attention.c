/* Shares attention out among the threads. */
#include "cpu/attention/attention.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "cpu/isa.h"
#include "cpu/memory.h"

/* Each task of forward widens its head's keys and values, which so many queries pay for. */
enum { TASK_QUERIES = 512 };

typedef struct attention_job {
    const amp_attention_launch *launch;
    void (*kernel)(const attention_task *task);
    int64_t task_queries, tasks_per_head;
    char *scratch;
    int64_t scratch_bytes; /* for each worker */
} attention_job;

static const attention_kernels *current_kernels(void)
{
    return ISA_PICK(attention_kernels);
}

static void run_task(void *context, int64_t index, int32_t worker)
{
    const attention_job *job = context;
    /* Late queries first: under a causal mask they take longest. */
    int64_t first = (job->tasks_per_head - 1 - index % job->tasks_per_head) * job->task_queries;
    job->kernel(&(attention_task){job->launch, index / job->tasks_per_head, first,
                                  min_int(first + job->task_queries, job->launch->queries),
                                  job->scratch + worker * job->scratch_bytes});
}

static amp_status run(const amp_attention_launch *launch,
                      void (*kernel)(const attention_task *task), int64_t task_queries)
{
    if (launch->q.buffer.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    attention_job job = {.launch = launch,
                         .kernel = kernel,
                         .task_queries = task_queries,
                         .tasks_per_head = ceil_div(launch->queries, task_queries),
                         .scratch_bytes = current_kernels()->scratch_bytes(launch)};
    int64_t tasks = job.tasks_per_head;
    for (int32_t d = 0; d < launch->stack_ndim; d++)
        tasks *= launch->stack[d];
    int64_t workers = min_int(tasks, amp_get_num_threads());
    pool_block *scratch = cpu_scratch_acquire(workers * job.scratch_bytes);
    if (!scratch)
        return AMP_ERR_MEMORY;
    job.scratch = scratch->handle;
    parallel_for(tasks, (int32_t)workers, run_task, &job);
    cpu_scratch_release(scratch);
    return AMP_OK;
}

amp_status cpu_attention(amp_backend_device device, const amp_attention_launch *launch)
{
    (void)device;
    return run(launch, current_kernels()->forward, TASK_QUERIES);
}

amp_status cpu_attention_backward(amp_backend_device device, const amp_attention_launch *launch)
{
    (void)device;
    return run(launch, current_kernels()->backward, launch->queries);
}
