/* The primitives on dense arrays that take one simple launch. */
#include "base/integer.h"
#include "gpu/host/indices.h"
#include "gpu/host/primitives.h"

/* Enough to keep a compute unit busy. */
enum { ITEMS_PER_UNIT = 512 };

amp_status gpu_random(gpu_device *device, const amp_random_launch *launch)
{
    random_args args = {launch->count, launch->seed, launch->position};
    gpu_launch fill = {KERNEL_random_fill, AMP_FLOAT32,
                       launch->normal,     .operands = {launch->dst},
                       WITH_ARGS(args),    .items = ceil_div(launch->count, 4)};
    return gpu_run(device, &fill);
}

static amp_status check_rows(gpu_device *device, const amp_rows_launch *launch)
{
    return gpu_check_indices(device, launch->indices,
                             (index_args){.count = launch->count, .limit = launch->rows});
}

amp_status gpu_gather(gpu_device *device, const amp_rows_launch *launch)
{
    rows_args args = {.rows = launch->rows, .width = launch->width, .count = launch->count};
    TRY(check_rows(device, launch));
    gpu_launch gather = {
        KERNEL_gather,
        AMP_INT64,
        .operands = {gpu_as_bits(launch->table), launch->indices, gpu_as_bits(launch->picked)},
        WITH_ARGS(args),
        .items = launch->count * launch->width,
        .work = (double)(launch->count * launch->width)};
    return gpu_run(device, &gather);
}

/* Every owner reads every index, so there are only as many as fill the device. */
amp_status gpu_scatter_add(gpu_device *device, const amp_rows_launch *launch)
{
    rows_args args = {launch->rows, launch->width, launch->count, .owners = 1};
    int64_t wanted = (int64_t)device->hardware.compute_units * ITEMS_PER_UNIT;
    while (args.owners < launch->rows && args.owners * launch->width < wanted)
        args.owners *= 2;
    TRY(check_rows(device, launch));
    gpu_launch scatter = {KERNEL_scatter_add,
                          launch->table.dtype,
                          .operands = {launch->table, launch->indices, launch->picked},
                          WITH_ARGS(args),
                          .items = args.owners * launch->width,
                          .work = (double)(launch->count * launch->width)};
    return gpu_run(device, &scatter);
}

/* One launch, for the arrays from *next on that have one type. */
static amp_status unscale_some(gpu_device *device, const amp_unscale_launch *launch, int64_t *next)
{
    amp_buffer first = launch->arrays[*next];
    unscale_args args;
    gpu_launch unscale = {KERNEL_unscale, gpu_compute_type(first.dtype),
                          .operands[UNSCALE_ARRAYS] = launch->scale,
                          .operands[UNSCALE_ARRAYS + 1] = launch->overflow, WITH_ARGS(args)};
    int32_t group_size = 0;
    TRY(gpu_group_size(device, &unscale, &group_size));
    for (int32_t slot = 0; slot < UNSCALE_ARRAYS; slot++) {
        /* Slots that are left over get the first array, so that they make no new form. */
        bool used = *next < launch->array_count && launch->arrays[*next].dtype == first.dtype;
        unscale.operands[slot] = used ? launch->arrays[*next] : first;
        args.counts[slot] = used ? launch->counts[(*next)++] : 0;
        args.first_group[slot] = unscale.groups;
        unscale.groups += ceil_div(args.counts[slot], (int64_t)UNSCALE_EACH * group_size);
        unscale.work += 4 * (double)args.counts[slot];
    }
    return gpu_run(device, &unscale);
}

amp_status gpu_unscale(gpu_device *device, const amp_unscale_launch *launch)
{
    for (int64_t next = 0; next < launch->array_count;) {
        if (launch->counts[next] == 0)
            next++;
        else
            TRY(unscale_some(device, launch, &next));
    }
    return AMP_OK;
}
