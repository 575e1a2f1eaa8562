/* Fused attention, for the sizes at which the launches of the composed form cost more than its
 * arithmetic. Larger ones are declined: their matmuls belong on the library's matrix units. */
#include "base/integer.h"
#include "gpu/host/primitives.h"

/* The composed form takes about a hundred launches for each block of so many queries. */
enum { COMPOSED_QUERIES = 128 };

/* These are estimates, which no GPU has been timed against. The first is of the multiply-adds in
 * q k^T for such a block. The second bounds a group's loop, which is serial. */
#define MAX_BLOCK_WORK 0x1p27
enum { MAX_KEYS = 1024 };

enum { Q, K, V, MASK, ROW_MAX, INVERSE_SUM, OUT, DELTAS, GRAD_Q, GRAD_K, GRAD_V };
enum { SLOT_DELTAS };

_Static_assert((2 * (GRAD_V + 1) + 1) * sizeof(i64) + sizeof(attention_args) <= 1024,
               "the parameters fit every device");

static int64_t count_matrices(const amp_attention_launch *launch)
{
    int64_t count = 1;
    for (int32_t d = 0; d < launch->stack_ndim; d++)
        count *= launch->stack[d];
    return count;
}

static double work_for(const amp_attention_launch *launch, int64_t queries)
{
    return (double)(count_matrices(launch) * queries) * (double)launch->keys *
           (double)max_int(launch->depth, launch->value_depth);
}

static bool accepts(const amp_attention_launch *launch)
{
    return launch->q.buffer.dtype != AMP_FLOAT64 && launch->stack_ndim <= ATTENTION_STACK_DIMS &&
           launch->keys <= MAX_KEYS &&
           work_for(launch, min_int(launch->queries, COMPOSED_QUERIES)) <= MAX_BLOCK_WORK;
}

/* A shorter stack is padded at the front. */
static attention_strides strides_of(amp_strided operand, int32_t stack_ndim)
{
    if (!operand.buffer.handle)
        return (attention_strides){0};
    attention_strides strides = {.row = operand.strides[stack_ndim],
                                 .col = operand.strides[stack_ndim + 1]};
    for (int32_t d = 0; d < stack_ndim; d++)
        strides.stack[ATTENTION_STACK_DIMS - stack_ndim + d] = operand.strides[d];
    return strides;
}

static attention_args args_of(const amp_attention_launch *launch, amp_strided out)
{
    int32_t ndim = launch->stack_ndim;
    attention_args args = {.stack = {1, 1, 1},
                           .matrices = count_matrices(launch),
                           .queries = launch->queries,
                           .keys = launch->keys,
                           .head_dim = launch->depth,
                           .value_dim = launch->value_depth,
                           .group = max_int(launch->group, 1),
                           .diagonal = launch->causal ? launch->diagonal : launch->keys,
                           .seed = launch->seed,
                           .position = launch->position,
                           .scale = (float)launch->scale,
                           .dropout = (float)launch->dropout,
                           .kept_factor =
                               launch->dropout < 1 ? (float)(1 / (1 - launch->dropout)) : 0,
                           .q = strides_of(launch->q, ndim),
                           .k = strides_of(launch->k, ndim),
                           .v = strides_of(launch->v, ndim),
                           .mask = strides_of(launch->mask, ndim),
                           .out = strides_of(out, ndim),
                           .grad_q = strides_of(launch->grad_q, ndim),
                           .grad_k = strides_of(launch->grad_k, ndim),
                           .grad_v = strides_of(launch->grad_v, ndim)};
    for (int32_t d = 0; d < ndim; d++)
        args.stack[ATTENTION_STACK_DIMS - ndim + d] = launch->stack[d];
    return args;
}

static gpu_launch launch_of(gpu_kernel_id kernel, const amp_attention_launch *launch,
                            amp_buffer out, const attention_args *args)
{
    return (gpu_launch){kernel,
                        AMP_FLOAT32,
                        launch->dropout != 0 ? ATTENTION_DROPOUT : 0,
                        .operands = {launch->q.buffer, launch->k.buffer, launch->v.buffer,
                                     launch->mask.buffer, launch->row_max, launch->inverse_sum,
                                     out},
                        WITH_ARGS(*args),
                        .work = work_for(launch, launch->queries)};
}

amp_status gpu_attention(gpu_device *device, const amp_attention_launch *launch)
{
    if (!accepts(launch))
        return AMP_ERR_UNSUPPORTED;
    attention_args args = args_of(launch, launch->out);
    gpu_launch forward = launch_of(KERNEL_attention, launch, launch->out.buffer, &args);
    forward.groups = gpu_count_tiles(args.matrices, args.queries, args.value_dim);
    return gpu_run(device, &forward);
}

amp_status gpu_attention_backward(gpu_device *device, const amp_attention_launch *launch)
{
    if (!accepts(launch))
        return AMP_ERR_UNSUPPORTED;
    attention_args args = args_of(launch, launch->grad_out);
    gpu_launch pass = launch_of(KERNEL_attention_backward, launch, launch->grad_out.buffer, &args);
    TRY(gpu_scratch_get(device, SLOT_DELTAS, AMP_FLOAT32, args.matrices * args.queries,
                        &pass.operands[DELTAS]));
    pass.mode |= ATTENTION_DELTAS;
    pass.groups = gpu_count_tiles(args.matrices, args.queries, 1);
    TRY(gpu_run(device, &pass));

    int64_t kv_matrices = args.matrices / args.group;
    pass.mode &= ~ATTENTION_DELTAS;
    pass.operands[GRAD_Q] = launch->grad_q.buffer;
    pass.operands[GRAD_K] = launch->grad_k.buffer;
    pass.operands[GRAD_V] = launch->grad_v.buffer;
    pass.groups = gpu_count_tiles(args.matrices, args.queries, args.head_dim) +
                  gpu_count_tiles(kv_matrices, args.keys, args.head_dim) +
                  gpu_count_tiles(kv_matrices, args.keys, args.value_dim);
    return gpu_run(device, &pass);
}
