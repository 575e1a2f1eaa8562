/* Runs a pointwise program a block at a time, an instruction over the whole block before the
 * next. Temporaries stay in the first-level cache, so memory is crossed only once. */
#include "cpu/kernels/convert.h"
#include "cpu/kernels/opcodes.h"
#include "cpu/kernels/prefetch.h"
#include "cpu/kernels/task_size.h"
#include "cpu/kernels/walk.h"
#include "formats/stochastic.h"

#include <string.h>

enum { ARENA_BYTES = 16384, BLOCK_MULTIPLE = 16 };
/* Shorter programs keep memory busy as they are, and smaller operands are likely in cache. */
enum { MIN_STEPS_TO_FETCH = 4, MIN_COUNT_TO_FETCH = 1 << 16 };

typedef struct pointwise_job {
    _Alignas(64) float uniforms[AMP_MAX_PROGRAM_VALUES][UNIFORM_FLOATS];
    const amp_pointwise_launch *launch;
    int64_t count, block_length, element_bytes, task_elements;
    int64_t fetch_length; /* how much of the next block each instruction prefetches; may be 0 */
    walk inputs[AMP_MAX_PROGRAM_OPERANDS], outputs[AMP_MAX_PROGRAM_OPERANDS];
    const walk *streams[2 * AMP_MAX_PROGRAM_OPERANDS]; /* the operands that are prefetched */
    int32_t stream_count, value_count;
    /* A value that varies has a slot in each task's arena. The others, with slot -1, are
     * worked out once. */
    int32_t slots[AMP_MAX_PROGRAM_VALUES];
    bool is_result[AMP_MAX_PROGRAM_VALUES];
    /* What operand_of() gives, so that blocks need not decode their instructions. */
    int32_t second[AMP_MAX_PROGRAM_VALUES], third[AMP_MAX_PROGRAM_VALUES];
    uint64_t wanted; /* a bit for each value but the inputs that only lookups read, as they are */
} pointwise_job;

static const amp_instruction *instruction_of(const pointwise_job *job, int32_t value)
{
    return &job->launch->instructions[value - job->launch->input_count];
}

static int32_t operand_count(amp_opcode opcode)
{
    switch (opcode) {
    case AMP_OP_CONSTANT:
    case AMP_OP_INDEX: return 0;
    case AMP_OP_NEG:
    case AMP_OP_ABS:
    case AMP_OP_SQRT:
    case AMP_OP_EXP:
    case AMP_OP_LOG:
    case AMP_OP_SIN:
    case AMP_OP_COS:
    case AMP_OP_TANH:
    case AMP_OP_ERFC:
    case AMP_OP_LOG1P:
    case AMP_OP_TO_BFLOAT16:
    case AMP_OP_TO_FLOAT16:
    case AMP_OP_TO_FLOAT32: return 1;
    case AMP_OP_MUL_ADD:
    case AMP_OP_ROUND_STOCHASTIC:
    case AMP_OP_SELECT: return 3;
    default: return 2;
    }
}

/* Operand `which` of an instruction. One that it does not have repeats the first. */
static int32_t operand_of(const amp_instruction *step, int32_t which)
{
    if (which >= operand_count(step->opcode))
        return step->a;
    return which == 1 ? step->b : step->c;
}

static bool varies(const pointwise_job *job, int32_t value)
{
    if (value < job->launch->input_count)
        return !walk_is_uniform(&job->inputs[value]);
    const amp_instruction *step = instruction_of(job, value);
    if (operand_count(step->opcode) == 0 || step->opcode == AMP_OP_ROUND_STOCHASTIC ||
        step->opcode == AMP_OP_LOOKUP)
        return step->opcode != AMP_OP_CONSTANT;
    return job->slots[step->a] >= 0 || job->slots[operand_of(step, 1)] >= 0 ||
           job->slots[operand_of(step, 2)] >= 0;
}

static void repeat_first(void *block, int64_t count, int64_t element_bytes)
{
    for (int64_t filled = 1; filled < count; filled *= 2)
        memcpy((char *)block + filled * element_bytes, block,
               (size_t)(min_int(filled, count - filled) * element_bytes));
}

static void compute_uniform(pointwise_job *job, int32_t value)
{
    amp_dtype compute = job->launch->compute;
    void *dst = job->uniforms[value];
    if (value < job->launch->input_count) {
        convert_dense(dst, compute, job->inputs[value].data, job->inputs[value].dtype, 1);
    } else {
        const amp_instruction *step = instruction_of(job, value);
        if (step->opcode == AMP_OP_CONSTANT)
            convert_dense(dst, compute, &step->constant, AMP_FLOAT64, 1);
        else
            run_opcode(step->opcode, compute, dst, (block_value){job->uniforms[step->a], 0},
                       (block_value){job->uniforms[operand_of(step, 1)], 0},
                       (block_value){job->uniforms[operand_of(step, 2)], 0}, 1);
    }
    if (compute == AMP_FLOAT32) {
        vf same = vf_splat(job->uniforms[value][0]);
        for (int64_t i = 0; i < UNIFORM_FLOATS; i += VF_LANES)
            vf_store(&job->uniforms[value][i], same);
    }
}

/* Returns how many slots it takes. One is used again once its value has been read for the last
 * time, since the fewer there are, the longer a block can be. */
static int32_t assign_slots(pointwise_job *job)
{
    int32_t last_read[AMP_MAX_PROGRAM_VALUES] = {0};
    for (int32_t value = job->launch->input_count; value < job->value_count; value++) {
        const amp_instruction *step = instruction_of(job, value);
        if (operand_count(step->opcode) > 0)
            last_read[step->a] = last_read[operand_of(step, 1)] = last_read[operand_of(step, 2)] =
                value;
    }
    int32_t free_from[AMP_MAX_PROGRAM_VALUES + 1] = {0}, slot_count = 1;
    for (int32_t value = 0; value < job->value_count; value++) {
        int32_t slot = 1; /* slot 0 is for spreading a uniform result */
        while (free_from[slot] > value)
            slot++;
        job->slots[value] = varies(job, value) ? slot : -1;
        if (job->slots[value] < 0)
            continue;
        free_from[slot] = job->is_result[value] ? job->value_count : last_read[value];
        slot_count = slot < slot_count ? slot_count : slot + 1;
    }
    return slot_count;
}

/* Outputs are streams too, since a store waits for its line to be read. */
static void add_stream(pointwise_job *job, const walk *operand)
{
    for (int32_t i = 0; i < job->stream_count; i++)
        if (job->streams[i]->data == operand->data)
            return;
    if (walk_is_dense(operand))
        job->streams[job->stream_count++] = operand;
}

static void plan_fetching(pointwise_job *job)
{
    int64_t steps = 0;
    for (int32_t value = job->launch->input_count; value < job->value_count; value++)
        steps += job->slots[value] >= 0;
    job->fetch_length = job->stream_count = 0;
    if (steps < MIN_STEPS_TO_FETCH || job->count < MIN_COUNT_TO_FETCH)
        return;
    job->fetch_length = round_up(ceil_div(job->block_length, steps), BLOCK_MULTIPLE);
    for (int32_t i = 0; i < job->launch->input_count; i++)
        add_stream(job, &job->inputs[i]);
    for (int32_t i = 0; i < job->launch->output_count; i++)
        add_stream(job, &job->outputs[i]);
}

static uint64_t wanted_values(const pointwise_job *job)
{
    uint64_t wanted = ~(uint64_t)0 << job->launch->input_count;
    for (int32_t value = 0; value < job->value_count; value++) {
        wanted |= (uint64_t)job->is_result[value] << value;
        const amp_instruction *step =
            value < job->launch->input_count ? NULL : instruction_of(job, value);
        if (step && operand_count(step->opcode) > 0 && step->opcode != AMP_OP_LOOKUP)
            wanted |= (uint64_t)1 << step->a | (uint64_t)1 << operand_of(step, 1) |
                      (uint64_t)1 << operand_of(step, 2);
    }
    return wanted;
}

static void plan(pointwise_job *job, const amp_pointwise_launch *launch)
{
    job->launch = launch;
    job->value_count = launch->input_count + launch->instruction_count;
    job->element_bytes = dtype_bytes(launch->compute);
    memset(job->is_result, 0, sizeof job->is_result);
    job->count = 0;
    for (int32_t i = 0; i < launch->input_count; i++)
        walk_init(&job->inputs[i], launch->inputs[i], launch->shape, launch->ndim);
    for (int32_t i = 0; i < launch->output_count; i++) {
        walk_init(&job->outputs[i], launch->outputs[i], launch->shape, launch->ndim);
        job->is_result[launch->results[i]] = true;
        job->count = job->outputs[i].count;
    }
    for (int32_t value = launch->input_count; value < job->value_count; value++) {
        job->second[value] = operand_of(instruction_of(job, value), 1);
        job->third[value] = operand_of(instruction_of(job, value), 2);
    }
    job->wanted = wanted_values(job);
    int32_t slot_count = assign_slots(job);
    for (int32_t value = 0; value < job->value_count; value++)
        if (job->slots[value] < 0)
            compute_uniform(job, value);
    int64_t fitting = ARENA_BYTES / (slot_count * job->element_bytes);
    job->block_length = min_int(BLOCK_ELEMENTS, fitting - fitting % BLOCK_MULTIPLE);
    plan_fetching(job);
}

typedef struct block {
    const pointwise_job *job;
    int64_t start, count;
    int64_t fetched; /* the position up to which the streams have been prefetched */
    block_value values[AMP_MAX_PROGRAM_VALUES];
    _Alignas(64) int64_t arena[ARENA_BYTES / sizeof(int64_t)];
} block;

static void *slot_of(block *self, int32_t slot)
{
    return (char *)self->arena + slot * self->job->block_length * self->job->element_bytes;
}

/* The operand's own memory, if instructions can work right on it; else NULL. */
static void *in_place(const block *self, const walk *operand)
{
    bool usable = walk_is_dense(operand) && operand->dtype == self->job->launch->compute &&
                  self->count % VF_LANES == 0;
    return usable ? operand->data + self->start * operand->element_bytes : NULL;
}

static void clear_tail(const block *self, void *slot)
{
    int64_t bytes = self->job->element_bytes, tail = round_up(self->count, VF_LANES) - self->count;
    if (tail > 0)
        memset((char *)slot + self->count * bytes, 0, (size_t)(tail * bytes));
}

static const void *load_input(block *self, int32_t value)
{
    const pointwise_job *job = self->job;
    /* An input that is also a result must outlast the outputs that are written before it. */
    const void *direct = job->is_result[value] ? NULL : in_place(self, &job->inputs[value]);
    if (direct)
        return direct;
    void *slot = slot_of(self, job->slots[value]);
    walk_read(&job->inputs[value], self->start, self->count, slot, job->launch->compute);
    clear_tail(self, slot);
    return slot;
}

static void write_indices(const block *self, void *dst)
{
    int64_t indices[BLOCK_ELEMENTS];
    for (int64_t i = 0; i < self->count; i++)
        indices[i] = self->job->launch->first_index + self->start + i;
    convert_dense(dst, self->job->launch->compute, indices, AMP_INT64, self->count);
    clear_tail(self, dst);
}

static void round_at_random(const block *self, const amp_instruction *step, float *dst)
{
    const float *src = self->values[step->a].data;
    float key = *(const float *)self->values[step->b].data;
    uint32_t kept = (uint32_t) * (const float *)self->values[step->c].data;
    if (self->job->slots[step->a] < 0) {
        *dst = *src;
        repeat_first(dst, self->count, sizeof *dst);
        src = dst;
    }
    uint32_t start = (uint32_t)(self->job->launch->first_index + self->start);
    int32_t count = (int32_t)self->count;
    float rounded[BLOCK_ELEMENTS]; /* `dst` may be `src`, which would keep the loop scalar */
    for (int32_t i = 0; i < count; i++)
        rounded[i] = round_stochastic(src[i], key, kept, start + (uint32_t)i);
    memcpy(dst, rounded, (size_t)count * sizeof *dst);
    clear_tail(self, dst);
}

/* Only a block's first instructions read memory, which would then idle while the others run. */
static void prefetch_next_block(block *self)
{
    const pointwise_job *job = self->job;
    int64_t first = self->fetched;
    self->fetched = min_int(first + job->fetch_length, job->count);
    for (int32_t i = 0; i < job->stream_count; i++) {
        int64_t bytes = job->streams[i]->element_bytes;
        prefetch(job->streams[i]->data + first * bytes, (self->fetched - first) * bytes);
    }
}

__attribute__((noinline)) static void look_up(const block *self, const amp_instruction *step,
                                              float *dst)
{
    const walk *keys = &self->job->inputs[step->a];
    const float *table = (const float *)self->job->inputs[step->b].data;
    uint16_t gathered[BLOCK_ELEMENTS];
    const uint16_t *codes = gathered;
    int64_t count = self->count;
    if (walk_is_dense(keys))
        codes = (const uint16_t *)keys->data + self->start;
    else
        walk_read(keys, self->start, count, gathered, keys->dtype);
    int64_t i = 0;
#pragma GCC unroll 2
    for (; i + 4 <= count; i += 4) { /* stores are the limit, so four values share one */
        float __attribute__((vector_size(16)))
        four = {table[codes[i]], table[codes[i + 1]], table[codes[i + 2]], table[codes[i + 3]]};
        memcpy(dst + i, &four, sizeof four);
    }
    for (; i < count; i++)
        dst[i] = table[codes[i]];
    clear_tail(self, dst);
}

static const void *run_instruction(block *self, int32_t value)
{
    const pointwise_job *job = self->job;
    const amp_pointwise_launch *launch = job->launch;
    const amp_instruction *step = instruction_of(job, value);
    /* Nothing is read after the last instruction, so it may overwrite an input. */
    bool final = value == job->value_count - 1 && launch->results[0] == value;
    void *dst = final ? in_place(self, &job->outputs[0]) : NULL;
    dst = dst ? dst : slot_of(self, job->slots[value]);
    if (job->fetch_length > 0)
        prefetch_next_block(self);
    if (step->opcode == AMP_OP_INDEX)
        write_indices(self, dst);
    else if (step->opcode == AMP_OP_LOOKUP)
        look_up(self, step, dst);
    else if (step->opcode == AMP_OP_ROUND_STOCHASTIC)
        round_at_random(self, step, dst);
    else
        run_opcode(step->opcode, launch->compute, dst, self->values[step->a],
                   self->values[job->second[value]], self->values[job->third[value]], self->count);
    return dst;
}

static void store_output(block *self, int32_t output)
{
    const pointwise_job *job = self->job;
    int32_t value = job->launch->results[output];
    const void *src = self->values[value].data;
    if (job->slots[value] < 0) {
        void *spread = memcpy(slot_of(self, 0), src, (size_t)job->element_bytes);
        repeat_first(spread, self->count, job->element_bytes);
        src = spread;
    }
    if (src != in_place(self, &job->outputs[output]))
        walk_write(&job->outputs[output], self->start, self->count, src, job->launch->compute);
}

static void run_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const pointwise_job *job = context;
    block self;
    self.job = job;
    for (int32_t value = 0; value < job->value_count; value++)
        self.values[value] = (block_value){job->uniforms[value], job->slots[value] < 0 ? 0 : -1};
    int64_t end = min_int(job->count, (task + 1) * job->task_elements);
    for (self.start = task * job->task_elements; self.start < end; self.start += self.count) {
        self.count = min_int(job->block_length, end - self.start);
        self.fetched = self.start + self.count;
        for (int32_t value = 0; value < job->value_count; value++)
            if (job->slots[value] >= 0 && job->wanted >> value & 1)
                self.values[value].data = value < job->launch->input_count
                                              ? load_input(&self, value)
                                              : run_instruction(&self, value);
        for (int32_t output = 0; output < job->launch->output_count; output++)
            store_output(&self, output);
    }
}

amp_status cpu_pointwise(amp_backend_device device, const amp_pointwise_launch *launch)
{
    (void)device;
    const float *skip = (const float *)cpu_address(launch->skip);
    if (skip && *skip != 0)
        return AMP_OK;
    pointwise_job job;
    plan(&job, launch);
    int32_t threads = amp_get_num_threads();
    job.task_elements = task_elements(job.count, threads);
    parallel_for(ceil_div(job.count, job.task_elements), threads, run_task, &job);
    return AMP_OK;
}
