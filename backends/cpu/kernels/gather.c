/* Gather and scatter-add. */
#include "base/error.h"
#include "cpu/kernels/convert.h"

#include <inttypes.h>
#include <string.h>

typedef struct rows_job {
    const amp_rows_launch *launch;
    const int64_t *indices;
    int64_t tasks;
} rows_job;

static char *element_of(const amp_rows_launch *launch, amp_buffer rows, int64_t row, int64_t column)
{
    return cpu_address(rows) + (row * launch->width + column) * dtype_bytes(rows.dtype);
}

static void gather_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const rows_job *job = context;
    const amp_rows_launch *launch = job->launch;
    int64_t share = ceil_div(launch->count, job->tasks);
    size_t row_bytes = (size_t)(launch->width * dtype_bytes(launch->table.dtype));
    for (int64_t i = task * share; i < min_int(launch->count, (task + 1) * share); i++)
        memcpy(element_of(launch, launch->picked, i, 0),
               element_of(launch, launch->table, job->indices[i], 0), row_bytes);
}

static void add_block(void *sums, const void *src, amp_dtype dtype, int64_t count)
{
    if (dtype == AMP_FLOAT64) {
        for (int64_t i = 0; i < count; i++)
            ((double *)sums)[i] += ((const double *)src)[i];
        return;
    }
    float block[BLOCK_ELEMENTS];
    const float *values = load_floats(block, src, dtype, count, 0);
    for (int64_t i = 0; i < count; i++)
        ((float *)sums)[i] += values[i];
}

/* A row of the table belongs to one task, which adds to it in the order of the indices. */
static void scatter_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const rows_job *job = context;
    const amp_rows_launch *launch = job->launch;
    for (int64_t i = 0; i < launch->count; i++) {
        if (job->indices[i] % job->tasks != task)
            continue;
        for (int64_t column = 0; column < launch->width; column += BLOCK_ELEMENTS)
            add_block(element_of(launch, launch->table, job->indices[i], column),
                      element_of(launch, launch->picked, i, column), launch->picked.dtype,
                      min_int(BLOCK_ELEMENTS, launch->width - column));
    }
}

static amp_status run_rows(const amp_rows_launch *launch, parallel_body task)
{
    int32_t workers = amp_get_num_threads();
    rows_job job = {launch, (const int64_t *)cpu_address(launch->indices),
                    min_int(workers, ceil_div(launch->count * launch->width, TASK_ELEMENTS))};
    TRY(require_pointer(job.indices, "embedding", "the buffer of indices"));
    for (int64_t i = 0; i < launch->count; i++)
        if (job.indices[i] < 0 || job.indices[i] >= launch->rows)
            return FAIL(AMP_ERR_INDEX,
                        "embedding: index %" PRId64 " (at position %" PRId64
                        ") is out of range for %" PRId64 " rows",
                        job.indices[i], i, launch->rows);
    parallel_for(job.tasks, workers, task, &job);
    return AMP_OK;
}

amp_status cpu_gather(amp_backend_device device, const amp_rows_launch *launch)
{
    (void)device;
    return run_rows(launch, gather_task);
}

amp_status cpu_scatter_add(amp_backend_device device, const amp_rows_launch *launch)
{
    (void)device;
    return run_rows(launch, scatter_task);
}
