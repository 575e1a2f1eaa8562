#include "cpu/kernels/convert.h"
#include "cpu/kernels/task_size.h"
#include "cpu/kernels/transpose.h"
#include "cpu/kernels/walk.h"

typedef struct copy_job {
    walk dst, src;
    int64_t task_elements;
} copy_job;

static void copy_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const copy_job *job = context;
    const walk *dst = &job->dst, *src = &job->src;
    int64_t start = task * job->task_elements,
            end = min_int(dst->count, start + job->task_elements);
    if (walk_is_dense(dst)) {
        walk_read(src, start, end - start, dst->data + start * dst->element_bytes, dst->dtype);
        return;
    }
    int64_t block[BLOCK_ELEMENTS];
    for (; start < end; start += BLOCK_ELEMENTS) {
        int64_t count = min_int(BLOCK_ELEMENTS, end - start);
        walk_read(src, start, count, block, dst->dtype);
        walk_write(dst, start, count, block, dst->dtype);
    }
}

amp_status cpu_copy(amp_backend_device device, const amp_copy_launch *launch)
{
    (void)device;
    if (copy_transposed(launch))
        return AMP_OK;
    copy_job job;
    walk_init(&job.dst, launch->dst, launch->shape, launch->ndim);
    walk_init(&job.src, launch->src, launch->shape, launch->ndim);
    int32_t threads = amp_get_num_threads();
    job.task_elements = task_elements(job.dst.count, threads);
    parallel_for(ceil_div(job.dst.count, job.task_elements), threads, copy_task, &job);
    return AMP_OK;
}
