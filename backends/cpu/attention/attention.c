/* Chooses attention's kernel, and divides the work among the threads. */
#include "cpu/attention/attention.h"

#include "base/integer.h"
#include "base/parallel.h"
#include "cpu/memory.h"
#include "device/attention.h"

#include <string.h>

enum {
    /* With this many tasks each, threads finish nearly together even if the tasks differ. */
    TASKS_PER_THREAD = 4,
    /* The KV heads that a run should have at least, since its first is not prefetched. */
    RUN_HEADS = 6,
    /* Fewer multiply-adds take less time than waking a thread. */
    PARALLEL_WORK = 1 << 16
};

typedef struct attention_job {
    attention_plan plan;
    const attention_pass *pass;
    int64_t kv_heads;
    int64_t runs; /* of tasks in a row, which one thread takes */
    int32_t threads;
    char *scratch, *sums;
    int64_t scratch_bytes, sums_bytes; /* of one task */
} attention_job;

static attention_plan read_launch(const amp_attention_launch *theirs)
{
    attention_plan plan = {.heads = 1};
    amp_attention_launch *launch = &plan.launch;
    /* A back end that builds on this one may pass a launch of an older size. */
    memcpy(launch, theirs, theirs->size < sizeof *launch ? theirs->size : sizeof *launch);
    launch->group = max_int(1, launch->group);
    for (int32_t d = 0; d < launch->stack_ndim; d++)
        plan.heads *= launch->stack[d];
    plan.bf16_pairs = launch->mode == AMP_MATMUL_FAST && launch->q.buffer.dtype == AMP_BFLOAT16 &&
                      isa_has_fast_bf16();
    return plan;
}

static int32_t count_threads(const attention_plan *plan)
{
    const amp_attention_launch *launch = &plan->launch;
    double scores = (double)plan->heads * (double)launch->queries * (double)launch->keys;
    return scores * (double)(launch->depth + launch->value_depth) < PARALLEL_WORK
               ? 1
               : amp_get_num_threads();
}

/* Each slice upcasts its keys and values again, so there are only as many as keep the threads
 * busy. */
static int64_t count_slices(const attention_job *job)
{
    int64_t slices = 1;
    while (slices < job->plan.blocks && job->kv_heads * slices % job->threads != 0 &&
           job->kv_heads * slices < (int64_t)TASKS_PER_THREAD * job->threads)
        slices++;
    return slices;
}

static int64_t count_tasks(const attention_job *job)
{
    return job->kv_heads * job->plan.slices;
}

/* Whole KV heads go in runs, which lets a thread prefetch. Slices go one by one. */
static int64_t count_runs(const attention_job *job)
{
    int64_t tasks = count_tasks(job), threads = job->threads;
    if (job->plan.slices > 1 || tasks <= threads)
        return tasks;
    return threads * max_int(1, min_int(TASKS_PER_THREAD, tasks / threads / RUN_HEADS));
}

/* `slot` picks the memory. */
static attention_task task_at(const attention_job *job, int64_t index, int64_t slot)
{
    int64_t slices = job->plan.slices, kv_head = index % job->kv_heads;
    /* A lone slice's sums are stored at once, so its thread can use their memory again. */
    return (attention_task){&job->plan, kv_head, index / job->kv_heads,
                            .scratch = job->scratch + slot * job->scratch_bytes,
                            .sums = job->sums +
                                    (slices > 1 ? kv_head * slices : slot) * job->sums_bytes};
}

static void run_tasks(void *context, int64_t run, int32_t worker)
{
    const attention_job *job = context;
    int64_t tasks = count_tasks(job), end = tasks * (run + 1) / job->runs;
    for (int64_t index = tasks * run / job->runs; index < end; index++) {
        attention_task task = task_at(job, index, job->runs <= job->threads ? run : worker);
        task.next_head_follows = index + 1 < end;
        job->pass->run(&task);
        if (job->pass->finish && job->plan.slices == 1)
            job->pass->finish(&task);
    }
}

static void finish_task(void *context, int64_t index, int32_t worker)
{
    (void)worker;
    const attention_job *job = context;
    attention_task task = task_at(job, index, 0);
    job->pass->finish(&task);
}

static amp_status run(const attention_plan *plan, const attention_pass *pass)
{
    if (plan->launch.q.buffer.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    attention_job job = {*plan, pass, plan->heads / plan->launch.group,
                         .threads = count_threads(plan)};
    job.plan.blocks = pass->count_blocks(&plan->launch);
    job.plan.slices = count_slices(&job);
    job.runs = count_runs(&job);
    job.scratch_bytes = pass->scratch_bytes(plan);
    job.sums_bytes = pass->sums_bytes ? pass->sums_bytes(plan) : 0;

    int64_t tasks = count_tasks(&job), slots = min_int(tasks, job.threads);
    int64_t sums = job.plan.slices > 1 ? tasks : slots;
    pool_block *memory = cpu_scratch_acquire(slots * job.scratch_bytes + sums * job.sums_bytes);
    if (!memory)
        return AMP_ERR_MEMORY;
    job.scratch = memory->handle;
    job.sums = job.scratch + slots * job.scratch_bytes;
    parallel_for(job.runs, job.threads, run_tasks, &job);
    if (pass->finish && job.plan.slices > 1)
        parallel_for(tasks, job.threads, finish_task, &job);
    cpu_scratch_release(memory);
    return AMP_OK;
}

amp_status cpu_attention(amp_backend_device host, const amp_attention_launch *launch)
{
    (void)host;
    attention_plan plan = read_launch(launch);
    bool decodes = plan.launch.queries <= DECODE_MAX_QUERIES && plan.launch.dropout == 0;
    return run(&plan, decodes ? ISA_PICK(attention_decode) : ISA_PICK(attention_forward));
}

amp_status cpu_attention_backward(amp_backend_device host, const amp_attention_launch *launch)
{
    (void)host;
    attention_plan plan = read_launch(launch);
    return run(&plan, ISA_PICK(attention_backward));
}

amp_status cpu_windowed_attention(const amp_attention_launch *launch, const int64_t *first_key)
{
    attention_plan plan = read_launch(launch);
    plan.first_key = first_key;
    return run(&plan, launch->grad_out.buffer.handle ? ISA_PICK(attention_backward)
                                                     : ISA_PICK(attention_forward));
}
