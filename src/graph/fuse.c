/* Passes that fuse elementwise nodes into one program, and programs into matmuls. */
#include "base/integer.h"
#include "base/memory.h"
#include "graph/passes.h"

#include <stdio.h>
#include <string.h>

enum { MOST = AMP_MAX_PROGRAM_OPERANDS };

/* A working copy of an elementwise node, which is discarded if the fusion fails. */
typedef struct candidate {
    program program;
    amp_dtype compute;
    operand inputs[MOST], outputs[MOST];
    char name[sizeof(((ir_node *)NULL)->name)];
} candidate;

/* ---- Candidates ---- */

/* A copy that transposes is left to the back end's copy, which is good at that. */
static bool is_elementwise(const ir_graph *owner, const ir_node *self)
{
    if (self->kind != IR_PROGRAM && self->kind != IR_COPY)
        return false;
    const operand *from = self->operands, *to = ir_node_outputs(self);
    if (operand_bytes(to) == 0)
        return false;
    if (self->kind == IR_PROGRAM)
        return !program_depends_on_position(self->program);
    return dtype_is_fusible(from->dtype) && dtype_is_fusible(to->dtype) &&
           owner->buffers[from->buffer].device == owner->buffers[to->buffer].device &&
           layouts_agree(&from->layout, &to->layout);
}

static void candidate_from(candidate *self, const ir_node *original)
{
    if (original->kind == IR_PROGRAM) {
        self->program = *original->program;
    } else {
        program_begin(&self->program, 1);
        program_output(&self->program, 0);
    }
    self->compute = original->kind == IR_PROGRAM ? original->call.compute : AMP_FLOAT32;
    memcpy(self->inputs, original->operands, (size_t)original->input_count * sizeof(operand));
    memcpy(self->outputs, ir_node_outputs(original),
           (size_t)original->output_count * sizeof(operand));
    memcpy(self->name, original->name, sizeof self->name);
}

static amp_status candidate_install(const candidate *self, ir_node *into)
{
    const program *p = &self->program;
    if (!into->program && !(into->program = memory_new(1, sizeof *p)))
        return AMP_ERR_MEMORY;
    TRY(ir_node_resize(into, p->input_count, p->output_count));
    into->kind = IR_PROGRAM;
    into->call.compute = self->compute;
    *into->program = *p;
    memcpy(into->operands, self->inputs, (size_t)p->input_count * sizeof(operand));
    memcpy(ir_node_outputs(into), self->outputs, (size_t)p->output_count * sizeof(operand));
    memcpy(into->name, self->name, sizeof self->name);
    return AMP_OK;
}

static const tensor_shape *shape_of(const candidate *self)
{
    return &self->outputs[0].layout.shape;
}

/* Reshapes it to another shape with as many elements. If it cannot, it is left as it was. */
static bool candidate_reshape(candidate *self, const tensor_shape *shape)
{
    if (shape_equal(shape_of(self), shape))
        return true;
    candidate trial = *self;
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

/* The number of `wanted` among the merged inputs, added if it is new. MOST if full. */
static int32_t share_input(candidate *merged, int32_t *count, const operand *wanted)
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
    const candidate *first, *second;
    candidate *merged;
    value_id values[2][AMP_MAX_PROGRAM_VALUES]; /* each program's value ids in the merged program */
    /* How often the second program reads each of the first's outputs. */
    int32_t reads[MOST];
} merger;

static bool merge_inputs(merger *self)
{
    const candidate *first = self->first, *second = self->second;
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
    const candidate *first = self->first, *second = self->second;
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

static void add_output(candidate *merged, const operand *output, value_id value)
{
    if (merged->program.output_count < MOST)
        merged->outputs[merged->program.output_count] = *output;
    program_output(&merged->program, value);
}

/* The first's outputs are stored only if something else reads them. */
static bool merge(const analysis *facts, candidate *first, candidate *second, candidate *merged)
{
    merger self = {.first = first, .second = second, .merged = merged};
    if (first->compute != second->compute ||
        !(candidate_reshape(second, shape_of(first)) ||
          candidate_reshape(first, shape_of(second))) ||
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

/* ---- Choosing what to merge, and where. `last_reader` covers only the nodes visited so far.
 * ---- */

static void count_reads(const analysis *self, const ir_node *reader, int32_t change)
{
    for (int32_t i = 0; i < reader->input_count; i++)
        self->of[reader->operands[i].buffer].readers += change;
}

static void note_position(const analysis *self, int64_t index)
{
    const ir_node *placed = &self->graph->nodes[index];
    for (int32_t i = 0; i < ir_node_operand_count(placed); i++) {
        if (placed->operands[i].buffer < 0)
            continue;
        buffer_facts *facts = &self->of[placed->operands[i].buffer];
        if (i < placed->input_count)
            facts->last_reader = max_int(facts->last_reader, index);
        else
            facts->producer = index;
    }
}

/* Tries to merge the two nodes at position `place`, which is that of one of them. */
static bool try_merge(const analysis *self, int64_t producer, int64_t reader, int64_t place)
{
    ir_node *nodes = self->graph->nodes;
    if (!is_elementwise(self->graph, &nodes[producer]))
        return false;
    candidate first, second, merged;
    candidate_from(&first, &nodes[producer]);
    candidate_from(&second, &nodes[reader]);
    if (!merge(self, &first, &second, &merged))
        return false;
    count_reads(self, &nodes[producer], -1);
    count_reads(self, &nodes[reader], -1);
    if (candidate_install(&merged, &nodes[place]) != AMP_OK)
        return false;
    ir_node_remove(&nodes[producer + reader - place]);
    count_reads(self, &nodes[place], 1);
    return true;
}

/* Moving a node later keeps its inputs alive, so one with several inputs moves only to merge with a
 * similar node. */
static bool can_move_later(const analysis *self, int64_t index, int64_t last_heavy)
{
    const ir_node *producer = &self->graph->nodes[index];
    if (!is_elementwise(self->graph, producer) || (producer->input_count > 1 && index < last_heavy))
        return false;
    for (int32_t i = 0; i < producer->output_count; i++)
        if (self->of[ir_node_outputs(producer)[i].buffer].last_reader > index)
            return false;
    return true;
}

/* The last of the nodes that make its inputs; -1 if it has none. */
static int64_t latest_producer(const analysis *self, const ir_node *reader)
{
    int64_t latest = -1;
    for (int32_t i = 0; i < reader->input_count; i++)
        latest = max_int(latest, self->of[reader->operands[i].buffer].producer);
    return latest;
}

/* Fuses the producers of its inputs into it, and then tries to move it up into the last producer
 * that could not move. Returns its final position. */
static int64_t fuse_with_producers(const analysis *self, int64_t index, int64_t last_heavy)
{
    const ir_node *reader = &self->graph->nodes[index];
    for (int32_t i = 0; i < reader->input_count; i++) {
        int64_t producer = self->of[reader->operands[i].buffer].producer;
        if (can_move_later(self, producer, last_heavy) && try_merge(self, producer, index, index))
            i = -1;
    }
    int64_t producer = latest_producer(self, reader);
    return producer >= 0 && try_merge(self, producer, index, producer) ? producer : index;
}

amp_status fuse_programs(analysis *self)
{
    for (int64_t i = 0; i < self->graph->buffer_count; i++)
        self->of[i].last_reader = -1;
    int64_t last_heavy = -1;
    for (int64_t i = 0; i < self->graph->node_count && error_stuck() == AMP_OK; i++) {
        bool is_light = is_elementwise(self->graph, &self->graph->nodes[i]);
        note_position(self, is_light ? fuse_with_producers(self, i, last_heavy) : i);
        last_heavy = is_light ? last_heavy : i;
    }
    return error_stuck();
}

/* ---- Epilogues ---- */

static bool follows_matmul(candidate *self, const operand *result)
{
    if (!candidate_reshape(self, &result->layout.shape))
        return false;
    for (int32_t i = 0; i < self->program.input_count; i++)
        if (self->inputs[i].buffer == result->buffer &&
            !operands_are_same(&self->inputs[i], result))
            return false;
    return true;
}

static bool runs_on_its_device(const ir_graph *owner, const ir_node *self)
{
    for (int32_t i = 0; i < ir_node_operand_count(self); i++)
        if (!device_reads(owner->buffers[self->operands[i].buffer].device, self->operands[i].dtype))
            return false;
    return true;
}

/* The first program that needs nothing computed after a matmul becomes its epilogue, which runs on
 * each part of the result while that is in the cache. */
amp_status attach_epilogues(analysis *self)
{
    ir_node *nodes = self->graph->nodes;
    for (int64_t i = 0; i < self->graph->node_count; i++) {
        int64_t producer =
            is_elementwise(self->graph, &nodes[i]) ? latest_producer(self, &nodes[i]) : -1;
        if (producer < 0 || nodes[producer].kind != IR_OP || nodes[producer].has_epilogue ||
            nodes[producer].call.op->traits.kind != OP_MATMUL ||
            !runs_on_its_device(self->graph, &nodes[i]))
            continue;
        candidate epilogue;
        candidate_from(&epilogue, &nodes[i]);
        if (!follows_matmul(&epilogue, ir_node_outputs(&nodes[producer])))
            continue;
        TRY(candidate_install(&epilogue, &nodes[i]));
        nodes[i].is_epilogue = nodes[producer].has_epilogue = true;
        self->ranks[i] = self->ranks[producer] + 1;
    }
    return AMP_OK;
}
