/* The primitives whose kernels work in teams. */
#include "base/integer.h"
#include "gpu/host/indices.h"
#include "gpu/host/primitives.h"

/* A team has a member for each so many positions. In a reduction a member has at most the second
 * number, which spreads a long run over the device and keeps the rounding error of a sum small. */
enum { POSITIONS_EACH = 8, MOST_POSITIONS_EACH = 64 };

/* Neighbouring columns that a group should cover, to read whole cache lines. */
enum { LINE_COLUMNS = 32 };

/* Passes of a reduction alternate between the first two pairs. */
enum { SLOT_VALUES = 0, SLOT_POSITIONS = 2, SLOT_PARTIALS = 4 };

static int32_t power_of_two_for(int64_t count, int32_t limit)
{
    int32_t power = 1;
    while (power < count && power < limit)
        power *= 2;
    return power;
}

/* Completes a shape, and sets the launch's mode, groups and work from it. */
static amp_status form_teams(gpu_device *device, team_shape *shape, bool in_chunks, int32_t flags,
                             gpu_launch *launch)
{
    int32_t group = 0;
    TRY(gpu_group_size(device, launch, &group));
    int32_t columns = power_of_two_for(min_int(shape->inner, LINE_COLUMNS), group);
    int32_t size = power_of_two_for(ceil_div(shape->length, POSITIONS_EACH), group / columns);
    shape->chunk_length = in_chunks ? size * MOST_POSITIONS_EACH : max_int(shape->length, 1);
    shape->chunks = max_int(1, ceil_div(shape->length, shape->chunk_length));
    launch->mode = size | (shape->inner > 1 ? TEAMS_INTERLEAVE : 0) | flags * KERNEL_FLAG;
    launch->groups = ceil_div(shape->outer * shape->chunks * shape->inner, group / size);
    launch->work = 4 * (double)(shape->outer * shape->length * shape->inner);
    return AMP_OK;
}

/* For the kernels that give a team a whole run, in float32. */
static amp_status run_teams(gpu_device *device, team_shape *shape, bool flag, gpu_launch launch)
{
    if (launch.operands[0].dtype == AMP_FLOAT64)
        return AMP_ERR_UNSUPPORTED;
    launch.compute = AMP_FLOAT32;
    TRY(form_teams(device, shape, false, flag, &launch));
    launch.work *= 3; /* passes over a run */
    return gpu_run(device, &launch);
}

/* ---- Reductions ---- */

enum { SRC, ORIGINS, DST, FOUND };

/* `origins` is for an argmax over the results of an earlier pass. */
static amp_status reduce_pass(gpu_device *device, const amp_reduce_launch *asked,
                              amp_buffer origins, int32_t pass)
{
    bool finds = asked->reducer == AMP_REDUCE_ARGMAX;
    amp_dtype compute = gpu_compute_type(asked->src.dtype);
    if (compute == AMP_FLOAT32 && asked->dst.dtype == AMP_FLOAT64)
        compute = AMP_FLOAT64;
    reduce_args args = {{asked->outer, asked->length, asked->inner, 0, 0}, 0};
    gpu_launch launch = {KERNEL_reduce, compute, .operands = {asked->src, origins},
                         WITH_ARGS(args)};
    TRY(form_teams(device, &args.shape, true, (int32_t)asked->reducer, &launch));
    if (args.shape.chunks == 1) {
        args.divisor = gpu_bits_of(compute, asked->divisor);
        launch.operands[finds ? FOUND : DST] = asked->dst;
        return gpu_run(device, &launch);
    }

    amp_reduce_launch next = *asked;
    next.length = args.shape.chunks;
    next.reducer = asked->reducer == AMP_REDUCE_SUM_SQUARES ? AMP_REDUCE_SUM : asked->reducer;
    int64_t count = next.outer * next.length * next.inner;
    TRY(gpu_scratch_get(device, SLOT_VALUES + pass % 2, compute, count, &next.src));
    if (finds)
        TRY(gpu_scratch_get(device, SLOT_POSITIONS + pass % 2, AMP_INT64, count,
                            &launch.operands[FOUND]));
    args.divisor = gpu_bits_of(compute, 1);
    launch.operands[DST] = next.src;
    TRY(gpu_run(device, &launch));
    return reduce_pass(device, &next, launch.operands[FOUND], pass + 1);
}

amp_status gpu_reduce(gpu_device *device, const amp_reduce_launch *launch)
{
    return reduce_pass(device, launch, (amp_buffer){0}, 0);
}

/* ---- Softmax and cross-entropy ---- */

amp_status gpu_softmax(gpu_device *device, const amp_softmax_launch *launch)
{
    team_shape shape = {launch->outer, launch->length, launch->inner, 0, 0};
    return run_teams(
        device, &shape, launch->logarithm,
        (gpu_launch){KERNEL_softmax, .operands = {launch->x, launch->y}, WITH_ARGS(shape)});
}

amp_status gpu_softmax_backward(gpu_device *device, const amp_softmax_launch *launch)
{
    team_shape shape = {launch->outer, launch->length, launch->inner, 0, 0};
    return run_teams(device, &shape, launch->logarithm,
                     (gpu_launch){KERNEL_softmax_backward,
                                  .operands = {launch->y, launch->grad_y, launch->grad_x},
                                  WITH_ARGS(shape)});
}

static amp_status run_cross_entropy(gpu_device *device, const amp_cross_entropy_launch *launch,
                                    gpu_kernel_id kernel, amp_buffer per_row, amp_buffer grad)
{
    cross_entropy_args args = {{launch->rows, launch->classes, 1, 0, 0},
                               launch->ignore_index,
                               (float)launch->smoothing,
                               (float)(launch->smoothing / (double)launch->classes)};
    return run_teams(device, &args.shape, false,
                     (gpu_launch){kernel,
                                  .operands = {launch->logits, launch->labels, launch->row_max,
                                               launch->log_sum, per_row, grad},
                                  WITH_ARGS(args)});
}

amp_status gpu_cross_entropy(gpu_device *device, const amp_cross_entropy_launch *launch)
{
    TRY(gpu_check_indices(device, launch->labels,
                          (index_args){launch->rows, launch->classes, true, launch->ignore_index}));
    return run_cross_entropy(device, launch, KERNEL_cross_entropy, launch->losses, (amp_buffer){0});
}

amp_status gpu_cross_entropy_backward(gpu_device *device, const amp_cross_entropy_launch *launch)
{
    return run_cross_entropy(device, launch, KERNEL_cross_entropy_backward, launch->grad_losses,
                             launch->grad_logits);
}

/* ---- Layer and RMS norms ---- */

amp_status gpu_layer_norm(gpu_device *device, const amp_layer_norm_launch *launch)
{
    layer_norm_args args = {{launch->rows, launch->length, 1, 0, 0}, (float)launch->eps, 0};
    return run_teams(device, &args.shape, launch->centered,
                     (gpu_launch){KERNEL_layer_norm,
                                  .operands = {launch->x, launch->weight, launch->bias,
                                               launch->mean, launch->inverse_std, launch->y},
                                  WITH_ARGS(args)});
}

static amp_status parameter_gradients(gpu_device *device, const amp_layer_norm_launch *launch)
{
    enum { FIRST_PARTIAL = 4 };
    const amp_buffer gradients[2] = {launch->grad_weight, launch->grad_bias};
    team_shape shape = {1, launch->rows, launch->length, 0, 0};
    gpu_launch partials = {KERNEL_layer_norm_partials, AMP_FLOAT32,
                           .operands = {launch->x, launch->mean, launch->inverse_std,
                                        launch->grad_y, gradients[0], gradients[1]},
                           WITH_ARGS(shape)};
    TRY(form_teams(device, &shape, true, 0, &partials));
    for (int32_t i = 0; shape.chunks > 1 && i < 2; i++)
        TRY(gpu_scratch_get(device, SLOT_PARTIALS + i, AMP_FLOAT32, shape.chunks * shape.inner,
                            &partials.operands[FIRST_PARTIAL + i]));
    TRY(gpu_run(device, &partials));
    for (int32_t i = 0; shape.chunks > 1 && i < 2; i++) {
        amp_reduce_launch sum = {.reducer = AMP_REDUCE_SUM,
                                 .outer = 1,
                                 .length = shape.chunks,
                                 .inner = shape.inner,
                                 .divisor = 1,
                                 .dst = gradients[i],
                                 .src = partials.operands[FIRST_PARTIAL + i]};
        TRY(gpu_reduce(device, &sum));
    }
    return AMP_OK;
}

amp_status gpu_layer_norm_backward(gpu_device *device, const amp_layer_norm_launch *launch)
{
    team_shape shape = {launch->rows, launch->length, 1, 0, 0};
    TRY(run_teams(device, &shape, launch->centered,
                  (gpu_launch){KERNEL_layer_norm_backward,
                               .operands = {launch->x, launch->mean, launch->inverse_std,
                                            launch->grad_y, launch->weight, launch->grad_x},
                               WITH_ARGS(shape)}));
    return parameter_gradients(device, launch);
}
