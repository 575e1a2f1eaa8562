/* The order of the passes, and those that need no more than lifetimes. */
#include "graph/passes.h"

#include "base/integer.h"
#include "base/memory.h"

/* ---- Analysis ---- */

static bool reads_16_bits(const ir_node *reader, int32_t input)
{
    if (reader->kind == IR_PROGRAM)
        return reader->call.compute != AMP_INT64;
    if (reader->kind == IR_OP)
        return input < OP_MAX_INPUTS && (reader->call.op->traits.converts & INPUT(input)) != 0;
    return reader->kind == IR_COPY;
}

static void note_operand(const analysis *self, int64_t index, int32_t which)
{
    const ir_node *user = &self->graph->nodes[index];
    buffer_facts *facts = &self->of[user->operands[which].buffer];
    if (which >= user->input_count) {
        facts->producer = index;
        return;
    }
    facts->readers++;
    facts->last_reader = index;
    facts->needs_float32 = facts->needs_float32 || !reads_16_bits(user, which);
}

static void analyse(const analysis *self)
{
    for (int64_t i = 0; i < self->graph->node_count; i++) {
        const ir_node *next = &self->graph->nodes[i];
        self->ranks[i] = 2 * i;
        for (int32_t which = 0; which < ir_node_operand_count(next); which++)
            if (next->operands[which].buffer >= 0)
                note_operand(self, i, which);
    }
}

static amp_status run_pass(ir_graph *graph, pass *rewrite)
{
    analysis facts = {graph, memory_new((size_t)graph->buffer_count, sizeof(buffer_facts)),
                      memory_new((size_t)graph->node_count, sizeof(int64_t))};
    amp_status status = AMP_ERR_MEMORY;
    if (facts.of && facts.ranks) {
        analyse(&facts);
        if ((status = rewrite(&facts)) == AMP_OK)
            status = ir_graph_sort(graph, facts.ranks);
    }
    free(facts.of);
    free(facts.ranks);
    return status;
}

/* ---- Passes ---- */

/* Moves the graph's inputs to the front, so that they never block a reordering. */
static amp_status put_inputs_first(analysis *self)
{
    for (int64_t i = 0; i < self->graph->node_count; i++) {
        const ir_node *next = &self->graph->nodes[i];
        if (next->kind == IR_INPUT)
            self->ranks[i] = -2;
        else if (next->kind == IR_TABLE)
            self->ranks[i] = -1;
    }
    return AMP_OK;
}

static amp_status drop_dead_nodes(analysis *self)
{
    for (int64_t i = self->graph->node_count - 1; i >= 0; i--) {
        ir_node *next = &self->graph->nodes[i];
        bool is_needed = next->kind == IR_RETURN || next->kind == IR_INPUT;
        for (int32_t output = 0; output < next->output_count; output++)
            is_needed = is_needed || self->of[ir_node_outputs(next)[output].buffer].readers > 0;
        for (int32_t input = 0; !is_needed && input < next->input_count; input++)
            if (next->operands[input].buffer >= 0)
                self->of[next->operands[input].buffer].readers--;
        if (!is_needed)
            ir_node_remove(next);
    }
    return AMP_OK;
}

static bool reads_buffer(const ir_node *reader, int32_t buffer)
{
    for (int32_t i = 0; i < reader->input_count; i++)
        if (reader->operands[i].buffer == buffer)
            return true;
    return false;
}

/* A program reads each element before it writes it, so an output may overwrite an input. */
static bool can_overwrite(const analysis *self, const ir_node *user, int32_t input,
                          const operand *output)
{
    const operand *donor = &user->operands[input];
    if (!donor->is_last_use || donor->dtype != output->dtype || donor->layout.offset != 0 ||
        !layouts_agree(&donor->layout, &output->layout) ||
        !operand_covers_buffer(self->graph, output) ||
        (user->is_epilogue && reads_buffer(user - 1, donor->buffer)))
        return false;
    for (int32_t i = 0; i < user->input_count; i++)
        if (user->operands[i].buffer == donor->buffer &&
            !operands_are_same(&user->operands[i], donor))
            return false;
    return true;
}

static void choose_donors(const analysis *self, ir_node *user)
{
    uint32_t taken = 0;
    for (operand *output = ir_node_outputs(user);
         output < ir_node_outputs(user) + user->output_count; output++)
        for (int32_t input = 0; input < user->input_count && !output->donor; input++)
            if (!(taken & INPUT(input)) && can_overwrite(self, user, input, output)) {
                output->donor = 1 + input;
                taken |= INPUT(input);
            }
}

/* Each buffer goes back to the device's pool after its last use, or straight on to the output of
 * that node. Every run asks for the same sizes in the same order, so the pool soon has them all. */
static amp_status plan_lifetimes(analysis *self)
{
    ir_graph *graph = self->graph;
    bool *is_used_later = memory_new((size_t)graph->buffer_count, sizeof(bool));
    if (!is_used_later)
        return AMP_ERR_MEMORY;
    for (int64_t i = graph->node_count - 1; i >= 0; i--) {
        ir_node *user = &graph->nodes[i];
        for (operand *used = user->operands; used < user->operands + ir_node_operand_count(user);
             used++) {
            used->is_last_use = used->buffer >= 0 && !is_used_later[used->buffer];
            if (used->is_last_use)
                is_used_later[used->buffer] = true;
        }
        if (user->kind == IR_PROGRAM)
            choose_donors(self, user);
        int32_t at_once =
            ir_node_operand_count(user) + (user->is_epilogue ? ir_node_operand_count(user - 1) : 0);
        graph->most_operands = (int32_t)max_int(graph->most_operands, at_once);
    }
    free(is_used_later);
    return AMP_OK;
}

amp_status ir_graph_prepare(ir_graph *self, table_cache *tables)
{
    static pass *const optimizations[] = {drop_dead_nodes, downcast_matmul_outputs,
                                          fold_into_producers, fuse_programs, attach_epilogues};
    TRY(run_pass(self, put_inputs_first));
    for (int32_t i = 0; tables && i < COUNT_OF(optimizations); i++)
        TRY(run_pass(self, optimizations[i]));
    if (tables) {
        TRY(ir_graph_use_tables(self, tables));
        TRY(run_pass(self, put_inputs_first));
    }
    return run_pass(self, plan_lifetimes);
}
