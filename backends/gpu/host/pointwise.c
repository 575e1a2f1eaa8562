/* Pointwise programs, and copies, which are programs with no steps. */
#include "gpu/host/primitives.h"

#include <stdlib.h>

enum { MAX_DIMS = 8, MAX_COUNT = 1 << 30 };

_Static_assert(AMP_MAX_PROGRAM_OPERANDS == FIRST_OUTPUT && AMP_MAX_PROGRAM_VALUES == PROGRAM_VALUES,
               "the kernel holds any program");
_Static_assert((2 * (SKIP_SLOT + 1) + 1) * sizeof(i64) + sizeof(pointwise_args) <= 1024,
               "the parameters fit every device");

/* Operands are in the order of their strides among the words: the inputs, then the outputs. */
typedef struct operand {
    amp_buffer buffer;
    int32_t slot;
    int64_t element_bytes;
    int64_t strides[MAX_DIMS];
} operand;

/* The elements that a launch covers, in row-major order from `first_index`. */
typedef struct nest {
    int32_t ndim, operand_count;
    int64_t shape[MAX_DIMS], first_index;
    operand operands[2 * AMP_MAX_PROGRAM_OPERANDS];
} nest;

static void add_operand(nest *loops, amp_strided given, int32_t slot)
{
    operand *added = &loops->operands[loops->operand_count++];
    *added = (operand){given.buffer, slot, (int64_t)amp_dtype_size(given.buffer.dtype), {0}};
    for (int32_t d = 0; d < loops->ndim; d++)
        added->strides[d] = given.strides[d];
}

static void nest_init(nest *loops, const int64_t *shape, int32_t ndim)
{
    loops->ndim = ndim;
    loops->operand_count = 0;
    loops->first_index = 0;
    for (int32_t d = 0; d < ndim; d++)
        loops->shape[d] = shape[d];
}

static bool continues(const nest *loops, int32_t outer, int32_t inner)
{
    for (int32_t i = 0; i < loops->operand_count; i++) {
        const int64_t *strides = loops->operands[i].strides;
        if (strides[outer] != strides[inner] * loops->shape[inner])
            return false;
    }
    return true;
}

/* Drops dimensions of 1 and joins those that run on into the next, leaving at least one. */
static void simplify(nest *loops)
{
    int32_t kept = 0;
    for (int32_t d = 0; d < loops->ndim; d++) {
        if (loops->shape[d] == 1)
            continue;
        if (kept > 0 && continues(loops, kept - 1, d))
            loops->shape[kept - 1] *= loops->shape[d];
        else
            loops->shape[kept++] = loops->shape[d];
        for (int32_t i = 0; i < loops->operand_count; i++)
            loops->operands[i].strides[kept - 1] = loops->operands[i].strides[d];
    }
    for (int32_t i = 0; kept == 0 && i < loops->operand_count; i++)
        loops->operands[i].strides[0] = 0;
    loops->shape[0] = kept == 0 ? 1 : loops->shape[0];
    loops->ndim = kept == 0 ? 1 : kept;
}

static int64_t count_of(const nest *loops)
{
    int64_t count = 1;
    for (int32_t d = 0; d < loops->ndim; d++)
        count *= loops->shape[d];
    return count;
}

static bool fits_32_bits(const nest *loops)
{
    for (int32_t i = 0; i < loops->operand_count; i++) {
        int64_t reach = 0;
        for (int32_t d = 0; d < loops->ndim; d++)
            reach += llabs(loops->operands[i].strides[d]) * (loops->shape[d] - 1);
        if (reach > INT32_MAX)
            return false;
    }
    return count_of(loops) <= MAX_COUNT;
}

/* Blocks are aligned to at least 16 bytes. */
static bool is_packed(const operand *self, int32_t ndim)
{
    bool packed = self->element_bytes <= 4 && self->strides[ndim - 1] == 1 &&
                  self->buffer.offset % (4 * self->element_bytes) == 0;
    for (int32_t d = 0; d < ndim - 1; d++)
        packed = packed && self->strides[d] % 4 == 0;
    return packed;
}

static int32_t mode_of(const nest *loops)
{
    int32_t last = loops->ndim - 1, mode = loops->ndim;
    if (loops->shape[last] % 4 != 0)
        return mode;
    for (int32_t i = 0; i < loops->operand_count; i++) {
        const operand *next = &loops->operands[i];
        if (is_packed(next, loops->ndim))
            mode |= PACKED_SLOT << next->slot;
        else if (next->slot < FIRST_OUTPUT && next->strides[last] == 0)
            mode |= REPEATED_SLOT << next->slot;
    }
    return mode | IN_FOURS;
}

typedef struct pointwise_job {
    amp_dtype compute;
    amp_buffer skip;
    pointwise_args args; /* with its code and constants */
} pointwise_job;

static amp_status run_whole(gpu_device *device, pointwise_job *job, const nest *loops)
{
    pointwise_args *args = &job->args;
    int64_t count = count_of(loops);
    args->first_index = loops->first_index;
    args->count = (u32)count;
    gpu_launch launch = {KERNEL_pointwise,
                         job->compute,
                         mode_of(loops),
                         &args->code,
                         .operands[SKIP_SLOT] = job->skip,
                         WITH_ARGS(*args),
                         .work =
                             (double)count * (2 * loops->operand_count + args->code.step_count)};
    launch.items = launch.mode & IN_FOURS ? count / 4 : count;

    i32 *word = args->words + args->code.constant_words;
    for (int32_t d = 0; d < loops->ndim; d++)
        *word++ = (i32)loops->shape[d];
    for (int32_t i = 0; i < loops->operand_count; i++) {
        launch.operands[loops->operands[i].slot] = loops->operands[i].buffer;
        for (int32_t d = 0; d < loops->ndim; d++)
            *word++ = (i32)loops->operands[i].strides[d];
    }
    return gpu_run(device, &launch);
}

/* Halves the first dimension until the offsets fit 32 bits and the strides fit the words. */
static amp_status run_nest(gpu_device *device, pointwise_job *job, nest *loops)
{
    simplify(loops);
    int32_t words = job->args.code.constant_words + (1 + loops->operand_count) * loops->ndim;
    if (words <= POINTWISE_WORDS && fits_32_bits(loops))
        return run_whole(device, job, loops);

    nest rest = *loops;
    int64_t half = loops->shape[0] / 2;
    loops->shape[0] = half > 4 ? half - half % 4 : half; /* the rest stays aligned */
    rest.shape[0] -= loops->shape[0];
    rest.first_index += count_of(loops);
    for (int32_t i = 0; i < rest.operand_count; i++) {
        operand *moved = &rest.operands[i];
        moved->buffer.offset += loops->shape[0] * moved->strides[0] * moved->element_bytes;
    }
    TRY(run_nest(device, job, loops));
    return run_nest(device, job, &rest);
}

/* Constants are arguments, so that a program compiles once whatever their values. */
static amp_status encode(const amp_pointwise_launch *launch, pointwise_args *args)
{
    program_code *code = &args->code;
    *code = (program_code){.input_count = (u8)launch->input_count,
                           .step_count = (u8)launch->instruction_count,
                           .output_count = (u8)launch->output_count};
    int32_t room = POINTWISE_WORDS - 1 - launch->input_count - launch->output_count;
    int32_t width = launch->compute == AMP_FLOAT32 ? 1 : 2;
    for (int32_t i = 0; i < launch->instruction_count; i++) {
        const amp_instruction *given = &launch->instructions[i];
        code->steps[i] =
            (program_step){(u8)given->opcode, (u8)given->a, (u8)given->b, (u8)given->c};
        if (given->opcode != AMP_OP_CONSTANT)
            continue;
        if (code->constant_words + width > room)
            return FAIL(AMP_ERR_UNSUPPORTED, "a pointwise program has too many constants");
        code->steps[i] = (program_step){AMP_OP_CONSTANT, code->constant_words, 0, 0};
        u64 bits = gpu_bits_of(launch->compute, given->constant);
        for (int32_t w = 0; w < width; w++)
            args->words[code->constant_words++] = (i32)(u32)(bits >> 32 * w);
    }
    for (int32_t i = 0; i < AMP_MAX_PROGRAM_OPERANDS; i++)
        code->results[i] = i < launch->output_count ? (u8)launch->results[i] : 0;
    return AMP_OK;
}

amp_status gpu_pointwise(gpu_device *device, const amp_pointwise_launch *launch)
{
    pointwise_job job = {.compute = launch->compute, .skip = launch->skip};
    TRY(encode(launch, &job.args));
    nest loops;
    nest_init(&loops, launch->shape, launch->ndim);
    loops.first_index = launch->first_index;
    for (int32_t i = 0; i < launch->input_count; i++)
        add_operand(&loops, launch->inputs[i], i);
    for (int32_t i = 0; i < launch->output_count; i++)
        add_operand(&loops, launch->outputs[i], FIRST_OUTPUT + i);
    return run_nest(device, &job, &loops);
}

/* ---- Copies ---- */

enum { SRC, DST };

static bool is_transposition(const nest *loops)
{
    int32_t last = loops->ndim - 1;
    return (last == 1 || last == 2) && loops->operands[DST].strides[last] == 1 &&
           loops->operands[SRC].strides[last - 1] == 1 && loops->shape[last] >= TILE &&
           loops->shape[last - 1] >= TILE;
}

static amp_status transpose(gpu_device *device, amp_dtype compute, const nest *loops)
{
    int32_t last = loops->ndim - 1;
    const int64_t *from = loops->operands[SRC].strides, *to = loops->operands[DST].strides;
    transpose_args args = {.rows = loops->shape[last - 1],
                           .cols = loops->shape[last],
                           .dst = {to[last - 1], to[last], to[0]},
                           .src = {from[last - 1], from[last], from[0]}};
    int64_t matrices = last == 2 ? loops->shape[0] : 1;
    gpu_launch launch = {KERNEL_transpose,
                         compute,
                         .operands = {loops->operands[SRC].buffer, loops->operands[DST].buffer},
                         WITH_ARGS(args),
                         .groups = gpu_count_tiles(matrices, args.rows, args.cols),
                         .work = 4 * (double)count_of(loops)};
    return gpu_run(device, &launch);
}

amp_status gpu_copy(gpu_device *device, const amp_copy_launch *launch)
{
    pointwise_job job = {.compute = gpu_compute_type(launch->src.buffer.dtype),
                         .args.code = {.input_count = 1, .output_count = 1}};
    nest loops;
    nest_init(&loops, launch->shape, launch->ndim);
    add_operand(&loops, launch->src, 0);
    add_operand(&loops, launch->dst, FIRST_OUTPUT);
    if (launch->src.buffer.dtype == launch->dst.buffer.dtype) {
        job.compute = AMP_INT64;
        loops.operands[SRC].buffer = gpu_as_bits(launch->src.buffer);
        loops.operands[DST].buffer = gpu_as_bits(launch->dst.buffer);
    }
    simplify(&loops);
    if (job.compute != AMP_FLOAT64 && is_transposition(&loops))
        return transpose(device, job.compute, &loops);
    return run_nest(device, &job, &loops);
}
