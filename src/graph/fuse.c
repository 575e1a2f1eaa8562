/* Passes that join elementwise steps into one program, and programs to products. */
#include "base/integer.h"
#include "base/memory.h"
#include "graph/passes.h"

#include <stdio.h>
#include <string.h>

enum { MOST = AMP_MAX_PROGRAM_OPERANDS };

/* An elementwise step, in a form that can be tried out and thrown away. */
typedef struct draft {
    program program;
    amp_dtype compute;
    operand inputs[MOST], outputs[MOST];
    char name[sizeof(((step *)NULL)->name)];
} draft;

/* ---- Drafts ---- */

/* A copy that transposes is left to the back end's copy, which is good at that. */
static bool is_elementwise(const routine *owner, const step *self)
{
    if (self->kind != STEP_PROGRAM && self->kind != STEP_COPY)
        return false;
    const operand *from = self->operands, *to = step_outputs(self);
    if (operand_bytes(to) == 0)
        return false;
    if (self->kind == STEP_PROGRAM)
        return !program_depends_on_position(self->program);
    return dtype_is_fusible(from->dtype) && dtype_is_fusible(to->dtype) &&
           owner->buffers[from->buffer].device == owner->buffers[to->buffer].device &&
           layouts_agree(&from->layout, &to->layout);
}

static void draft_from(draft *self, const step *original)
{
    if (original->kind == STEP_PROGRAM) {
        self->program = *original->program;
    } else {
        program_begin(&self->program, 1);
        program_output(&self->program, 0);
    }
    self->compute = original->kind == STEP_PROGRAM ? original->call.compute : AMP_FLOAT32;
    memcpy(self->inputs, original->operands, (size_t)original->input_count * sizeof(operand));
    memcpy(self->outputs, step_outputs(original), (size_t)original->output_count * sizeof(operand));
    memcpy(self->name, original->name, sizeof self->name);
}

static amp_status draft_install(const draft *self, step *into)
{
    const program *p = &self->program;
    if (!into->program && !(into->program = memory_new(1, sizeof *p)))
        return AMP_ERR_MEMORY;
    TRY(step_resize(into, p->input_count, p->output_count));
    into->kind = STEP_PROGRAM;
    into->call.compute = self->compute;
    *into->program = *p;
    memcpy(into->operands, self->inputs, (size_t)p->input_count * sizeof(operand));
    memcpy(step_outputs(into), self->outputs, (size_t)p->output_count * sizeof(operand));
    memcpy(into->name, self->name, sizeof self->name);
    return AMP_OK;
}

static const tensor_shape *shape_of(const draft *self)
{
    return &self->outputs[0].layout.shape;
}

/* Has it run over another shape with as many elements. If it cannot, it is left as it was. */
static bool draft_reshape(draft *self, const tensor_shape *shape)
{
    if (shape_equal(shape_of(self), shape))
        return true;
    draft trial = *self;
    bool fits = shape_numel(shape_of(self)) == shape_numel(shape);
    for (int32_t i = 0; fits && i < trial.program.input_count; i++)
        fits = layout_reshape(&trial.inputs[i].layout, shape);
    for (int32_t i = 0; fits && i < trial.program.output_count; i++)
        fits = layout_reshape(&trial.outputs[i].layout, shape);
    if (fits)
        *self = trial;
    return fits;
}

/* ---- Two programs as one ---- */

static int32_t find_buffer(const operand *list, int32_t count, int32_t buffer)
{
    for (int32_t i = 0; i < count; i++)
        if (list[i].buffer == buffer)
            return i;
    return ABSENT;
}

/* The number of `wanted` among the merged inputs, which gain it if need be. MOST if full. */
static int32_t share_input(draft *merged, int32_t *count, const operand *wanted)
{
    int32_t i = 0;
    while (i < *count && !operands_are_same(&merged->inputs[i], wanted))
        i++;
    if (i == *count && i < MOST)
        merged->inputs[(*count)++] = *wanted;
    return i;
}

/* What storing `value` as `stored` and loading it again would give; ABSENT if no program can say.
 */
static value_id emit_round_trip(program *p, value_id value, amp_dtype stored, amp_dtype compute)
{
    if (stored == compute)
        return value;
    if (stored == AMP_BOOL)
        return emit_select(p, value, emit_constant(p, 1), emit_constant(p, 0));
    if (compute != AMP_FLOAT32 || !dtype_is_low(stored))
        return ABSENT;
    return emit_unary(p, stored == AMP_BFLOAT16 ? AMP_OP_TO_BFLOAT16 : AMP_OP_TO_FLOAT16, value);
}

typedef struct merger {
    const draft *first, *second;
    draft *merged;
    value_id values[2][AMP_MAX_PROGRAM_VALUES]; /* what each one's values have become */
    int32_t reads[MOST];                        /* of each of the first's outputs, by the second */
} merger;

static bool merge_inputs(merger *self)
{
    const draft *first = self->first, *second = self->second;
    int32_t count = 0;
    for (int32_t i = 0; i < first->program.input_count; i++)
        self->values[0][i] = share_input(self->merged, &count, &first->inputs[i]);
    for (int32_t i = 0; i < second->program.input_count; i++) {
        const operand *input = &second->inputs[i];
        int32_t source = find_buffer(first->outputs, first->program.output_count, input->buffer);
        if (source != ABSENT)
            self->reads[source]++;
        if (source != ABSENT
                ? !operands_are_same(&first->outputs[source], input)
                : (self->values[1][i] = share_input(self->merged, &count, input)) == MOST)
            return false;
    }
    program_begin(&self->merged->program, count);
    return true;
}

static bool merge_instructions(merger *self)
{
    const draft *first = self->first, *second = self->second;
    program *p = &self->merged->program;
    program_append(p, &first->program, self->values[0]);
    for (int32_t source = 0; source < first->program.output_count; source++) {
        if (self->reads[source] == 0)
            continue;
        const operand *link = &first->outputs[source];
        value_id value = emit_round_trip(p, self->values[0][first->program.results[source]],
                                         link->dtype, first->compute);
        if (value == ABSENT)
            return false;
        for (int32_t i = 0; i < second->program.input_count; i++)
            if (second->inputs[i].buffer == link->buffer)
                self->values[1][i] = value;
    }
    program_append(p, &second->program, self->values[1]);
    return true;
}

static void add_output(draft *merged, const operand *output, value_id value)
{
    if (merged->program.output_count < MOST)
        merged->outputs[merged->program.output_count] = *output;
    program_output(&merged->program, value);
}

/* The first's outputs are stored only if something else reads them. */
static bool merge(const analysis *facts, draft *first, draft *second, draft *merged)
{
    merger self = {.first = first, .second = second, .merged = merged};
    if (first->compute != second->compute ||
        !(draft_reshape(second, shape_of(first)) || draft_reshape(first, shape_of(second))) ||
        !merge_inputs(&self) || !merge_instructions(&self))
        return false;
    for (int32_t i = 0; i < second->program.output_count; i++)
        add_output(merged, &second->outputs[i], self.values[1][second->program.results[i]]);
    for (int32_t i = 0; i < first->program.output_count; i++)
        if (facts->of[first->outputs[i].buffer].readers > self.reads[i])
            add_output(merged, &first->outputs[i], self.values[0][first->program.results[i]]);
    merged->compute = first->compute;
    if (snprintf(merged->name, sizeof merged->name, "%s+%s", first->name, second->name) >=
        (int)sizeof merged->name)
        memcpy(merged->name + sizeof merged->name - sizeof "...", "...", sizeof "...");
    return !merged->program.too_long;
}

/* ---- Which to merge, and where. The facts' last readers are those so far. ---- */

static void count_reads(const analysis *self, const step *reader, int32_t change)
{
    for (int32_t i = 0; i < reader->input_count; i++)
        self->of[reader->operands[i].buffer].readers += change;
}

static void note_position(const analysis *self, int64_t index)
{
    const step *placed = &self->routine->steps[index];
    for (int32_t i = 0; i < step_operand_count(placed); i++) {
        if (placed->operands[i].buffer < 0)
            continue;
        buffer_facts *facts = &self->of[placed->operands[i].buffer];
        if (i < placed->input_count)
            facts->last_reader = max_int(facts->last_reader, index);
        else
            facts->maker = index;
    }
}

/* Puts the two steps together at `place`, which is one of them, if it can. */
static bool try_merge(const analysis *self, int64_t maker, int64_t reader, int64_t place)
{
    step *steps = self->routine->steps;
    if (!is_elementwise(self->routine, &steps[maker]))
        return false;
    draft first, second, merged;
    draft_from(&first, &steps[maker]);
    draft_from(&second, &steps[reader]);
    if (!merge(self, &first, &second, &merged))
        return false;
    count_reads(self, &steps[maker], -1);
    count_reads(self, &steps[reader], -1);
    if (draft_install(&merged, &steps[place]) != AMP_OK)
        return false;
    step_remove(&steps[maker + reader - place]);
    count_reads(self, &steps[place], 1);
    return true;
}

/* A step that waits keeps its inputs alive, so one with several waits only for its like. */
static bool can_wait(const analysis *self, int64_t index, int64_t last_heavy)
{
    const step *maker = &self->routine->steps[index];
    if (!is_elementwise(self->routine, maker) || (maker->input_count > 1 && index < last_heavy))
        return false;
    for (int32_t i = 0; i < maker->output_count; i++)
        if (self->of[step_outputs(maker)[i].buffer].last_reader > index)
            return false;
    return true;
}

/* The last of the steps that make its inputs; -1 if it has none. */
static int64_t latest_maker(const analysis *self, const step *reader)
{
    int64_t latest = -1;
    for (int32_t i = 0; i < reader->input_count; i++)
        latest = max_int(latest, self->of[reader->operands[i].buffer].maker);
    return latest;
}

/* Draws its inputs' makers down to it, and then goes up to the last that could not come. Returns
 * where it ends up. */
static int64_t fuse_with_makers(const analysis *self, int64_t index, int64_t last_heavy)
{
    const step *reader = &self->routine->steps[index];
    for (int32_t i = 0; i < reader->input_count; i++) {
        int64_t maker = self->of[reader->operands[i].buffer].maker;
        if (can_wait(self, maker, last_heavy) && try_merge(self, maker, index, index))
            i = -1;
    }
    int64_t maker = latest_maker(self, reader);
    return maker >= 0 && try_merge(self, maker, index, maker) ? maker : index;
}

amp_status fuse_programs(analysis *self)
{
    for (int64_t i = 0; i < self->routine->buffer_count; i++)
        self->of[i].last_reader = -1;
    int64_t last_heavy = -1;
    for (int64_t i = 0; i < self->routine->step_count && error_stuck() == AMP_OK; i++) {
        bool is_light = is_elementwise(self->routine, &self->routine->steps[i]);
        note_position(self, is_light ? fuse_with_makers(self, i, last_heavy) : i);
        last_heavy = is_light ? last_heavy : i;
    }
    return error_stuck();
}

/* ---- Epilogues ---- */

static bool follows_product(draft *self, const operand *result)
{
    if (!draft_reshape(self, &result->layout.shape))
        return false;
    for (int32_t i = 0; i < self->program.input_count; i++)
        if (self->inputs[i].buffer == result->buffer &&
            !operands_are_same(&self->inputs[i], result))
            return false;
    return true;
}

static bool runs_on_its_device(const routine *owner, const step *self)
{
    for (int32_t i = 0; i < step_operand_count(self); i++)
        if (!device_reads(owner->buffers[self->operands[i].buffer].device, self->operands[i].dtype))
            return false;
    return true;
}

/* The first program that needs nothing later than a product is run by it, on each part of its
 * result while that is in the cache. */
amp_status attach_epilogues(analysis *self)
{
    step *steps = self->routine->steps;
    for (int64_t i = 0; i < self->routine->step_count; i++) {
        int64_t maker =
            is_elementwise(self->routine, &steps[i]) ? latest_maker(self, &steps[i]) : -1;
        if (maker < 0 || steps[maker].kind != STEP_OP || steps[maker].has_epilogue ||
            steps[maker].call.op->traits.kind != OP_PRODUCT ||
            !runs_on_its_device(self->routine, &steps[i]))
            continue;
        draft epilogue;
        draft_from(&epilogue, &steps[i]);
        if (!follows_product(&epilogue, step_outputs(&steps[maker])))
            continue;
        TRY(draft_install(&epilogue, &steps[i]));
        steps[i].is_epilogue = steps[maker].has_epilogue = true;
        self->ranks[i] = self->ranks[maker] + 1;
    }
    return AMP_OK;
}
