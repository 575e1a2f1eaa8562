/* Sums and affine maps by channel. The array is read as a matrix whose every column keeps to one
 * channel, so one pair of loops serves for channels first and for channels last. */
#include "base/error.h"
#include "cpu/kernels/convert.h"

enum { MOST_ROWS = 128 }; /* of a task, which sums them in fp32 */

typedef struct channel_job {
    const amp_channel_launch *launch;
    int64_t count, columns; /* the last row may be short */
    int64_t column_blocks, row_blocks;
    float *sums, *products; /* [row_blocks, columns] */
} channel_job;

typedef struct tile {
    const channel_job *job;
    int64_t row_block, first_column, columns;
    int64_t start, end; /* elements: of its first row, and past its last */
} tile;

static channel_job job_for(const amp_channel_launch *launch)
{
    int64_t period = launch->channels * launch->inner;
    channel_job job = {.launch = launch, .count = launch->outer * period};
    job.columns = period * max_int(1, min_int(launch->outer, BLOCK_ELEMENTS / period));
    job.column_blocks = ceil_div(job.columns, BLOCK_ELEMENTS);
    job.row_blocks = ceil_div(job.count, job.columns * MOST_ROWS);
    return job;
}

static tile tile_of(const channel_job *job, int64_t task)
{
    tile self = {.job = job,
                 .row_block = task / job->column_blocks,
                 .first_column = task % job->column_blocks * BLOCK_ELEMENTS};
    self.columns = min_int(BLOCK_ELEMENTS, job->columns - self.first_column);
    self.start = self.row_block * MOST_ROWS * job->columns + self.first_column;
    self.end = min_int(job->count, (self.row_block + 1) * MOST_ROWS * job->columns);
    return self;
}

/* Gives each column its channel's number, if there are any. */
static void spread(const tile *self, float *by_column, amp_buffer by_channel)
{
    const amp_channel_launch *launch = self->job->launch;
    const float *numbers = (const float *)cpu_address(by_channel);
    int64_t channel = self->first_column / launch->inner % launch->channels;
    int64_t left = launch->inner - self->first_column % launch->inner;
    for (int64_t i = 0; numbers && i < self->columns; i++) {
        by_column[i] = numbers[channel];
        if (--left == 0) {
            left = launch->inner;
            channel = channel + 1 < launch->channels ? channel + 1 : 0;
        }
    }
}

static char *element_at(amp_buffer buffer, int64_t index)
{
    return cpu_address(buffer) + index * dtype_bytes(buffer.dtype);
}

static const float *load_row(float *block, amp_buffer buffer, int64_t start, int64_t count)
{
    return buffer.handle ? load_floats(block, element_at(buffer, start), buffer.dtype, count, 0)
                         : NULL;
}

static void add_row(const amp_channel_launch *launch, float *sums, float *products,
                    const float *center, int64_t start, int64_t count)
{
    float x_block[BLOCK_ELEMENTS], grad_block[BLOCK_ELEMENTS];
    const float *x = load_row(x_block, launch->x, start, count);
    const float *grad = load_row(grad_block, launch->grad, start, count);
    int64_t i = 0;
    for (; i + VF_LANES <= count; i += VF_LANES) {
        vf deviation = vf_sub(vf_load(x + i), vf_load(center + i));
        vf term = grad ? vf_load(grad + i) : deviation;
        vf_store(sums + i, vf_add(vf_load(sums + i), term));
        if (products)
            vf_store(products + i, vf_mul_add(term, deviation, vf_load(products + i)));
    }
    for (; i < count; i++) {
        float deviation = x[i] - center[i], term = grad ? grad[i] : deviation;
        sums[i] += term;
        if (products)
            products[i] += term * deviation;
    }
}

static float *cleared_totals(const tile *self, float *totals)
{
    if (!totals)
        return NULL;
    totals += self->row_block * self->job->columns + self->first_column;
    for (int64_t i = 0; i < self->columns; i++)
        totals[i] = 0;
    return totals;
}

static void sums_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const channel_job *job = context;
    tile self = tile_of(job, task);
    float center[BLOCK_ELEMENTS] = {0};
    spread(&self, center, job->launch->center);
    float *sums = cleared_totals(&self, job->sums),
          *products = cleared_totals(&self, job->products);
    for (int64_t start = self.start; start < self.end; start += job->columns)
        add_row(job->launch, sums, products, center, start,
                min_int(self.columns, self.end - start));
}

static void fold_columns(const channel_job *job, amp_buffer by_channel, const float *by_column)
{
    int64_t inner = job->launch->inner, period = job->launch->channels * inner;
    for (int64_t channel = 0; by_column && channel < job->launch->channels; channel++) {
        double total = 0;
        for (int64_t run = channel * inner; run < job->row_blocks * job->columns; run += period)
            for (int64_t i = run; i < run + inner; i++)
                total += by_column[i];
        *(float *)element_at(by_channel, channel) = (float)total;
    }
}

amp_status cpu_channel_sums(amp_backend_device device, const amp_channel_launch *launch)
{
    (void)device;
    if (launch->x.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    channel_job job = job_for(launch);
    int64_t totals = job.row_blocks * job.columns;
    pool_block *scratch = cpu_scratch_acquire(2 * totals * (int64_t)sizeof(float));
    if (!scratch)
        return error_last();
    job.sums = scratch->handle;
    job.products = launch->products.handle ? job.sums + totals : NULL;
    parallel_for(job.row_blocks * job.column_blocks, amp_get_num_threads(), sums_task, &job);
    fold_columns(&job, launch->sums, job.sums);
    fold_columns(&job, launch->products, job.products);
    cpu_scratch_release(scratch);
    return AMP_OK;
}

typedef struct affine_map {
    float center[BLOCK_ELEMENTS], scale[BLOCK_ELEMENTS], shift[BLOCK_ELEMENTS];
    float grad_scale[BLOCK_ELEMENTS];
} affine_map;

static void map_row(const amp_channel_launch *launch, const affine_map *map, int64_t start,
                    int64_t count)
{
    float block[BLOCK_ELEMENTS], grad_block[BLOCK_ELEMENTS];
    const float *x = load_row(block, launch->x, start, count);
    const float *grad = load_row(grad_block, launch->grad, start, count);
    for (int64_t i = 0; i < count; i += VF_LANES) {
        vf deviation = vf_sub(vf_load(x + i), vf_load(map->center + i));
        vf y = vf_mul_add(deviation, vf_load(map->scale + i), vf_load(map->shift + i));
        vf_store(block + i,
                 grad ? vf_mul_add(vf_load(grad + i), vf_load(map->grad_scale + i), y) : y);
    }
    convert_dense(element_at(launch->y, start), launch->y.dtype, block, AMP_FLOAT32, count);
}

static void affine_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const channel_job *job = context;
    const amp_channel_launch *launch = job->launch;
    tile self = tile_of(job, task);
    affine_map map = {.center = {0}};
    spread(&self, map.center, launch->center);
    spread(&self, map.scale, launch->scale);
    spread(&self, map.shift, launch->shift);
    spread(&self, map.grad_scale, launch->grad_scale);
    for (int64_t start = self.start; start < self.end; start += job->columns)
        map_row(launch, &map, start, min_int(self.columns, self.end - start));
}

amp_status cpu_channel_affine(amp_backend_device device, const amp_channel_launch *launch)
{
    (void)device;
    if (launch->x.dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    channel_job job = job_for(launch);
    parallel_for(job.row_blocks * job.column_blocks, amp_get_num_threads(), affine_task, &job);
    return AMP_OK;
}
