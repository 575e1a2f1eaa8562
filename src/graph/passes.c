/* The order of the passes, and those that need no more than lifetimes. */
#include "graph/passes.h"

#include "base/integer.h"
#include "base/memory.h"

/* ---- Analysis ---- */

static bool reads_16_bits(const step *reader, int32_t input)
{
    if (reader->kind == STEP_PROGRAM)
        return reader->call.compute != AMP_INT64;
    if (reader->kind == STEP_OP)
        return input < OP_MAX_INPUTS && (reader->call.op->traits.converts & INPUT(input)) != 0;
    return reader->kind == STEP_COPY;
}

static void note_operand(const analysis *self, int64_t index, int32_t which)
{
    const step *user = &self->routine->steps[index];
    buffer_facts *facts = &self->of[user->operands[which].buffer];
    if (which >= user->input_count && !user->in_place) {
        facts->maker = index;
        return;
    }
    facts->first_reader = facts->readers++ == 0 ? index : facts->first_reader;
    facts->last_reader = index;
    facts->is_written = facts->is_written || step_changes_memory(user);
    facts->is_saved = facts->is_saved || user->kind == STEP_SAVE;
    facts->is_exposed = facts->is_exposed || user->kind > STEP_SAVE;
    facts->needs_width = facts->needs_width || !reads_16_bits(user, which);
}

static void analyse(const analysis *self)
{
    int32_t epoch = 0;
    for (int64_t i = 0; i < self->routine->step_count; i++) {
        const step *next = &self->routine->steps[i];
        self->ranks[i] = 2 * i;
        self->epochs[i] = epoch;
        /* Nothing crosses the end of a stage either, or a checkpoint might keep more. */
        epoch += step_changes_memory(next) || next->kind == STEP_SAVE;
        for (int32_t which = 0; which < step_operand_count(next); which++)
            if (next->operands[which].buffer >= 0)
                note_operand(self, i, which);
    }
}

static amp_status run_pass(routine *steps, pass *rewrite)
{
    analysis facts = {steps, memory_new((size_t)steps->buffer_count, sizeof(buffer_facts)),
                      memory_new((size_t)steps->step_count, sizeof(int32_t)),
                      memory_new((size_t)steps->step_count, sizeof(int64_t))};
    amp_status status = AMP_ERR_MEMORY;
    if (facts.of && facts.epochs && facts.ranks) {
        analyse(&facts);
        if ((status = rewrite(&facts)) == AMP_OK)
            status = routine_sort(steps, facts.ranks);
    }
    free(facts.of);
    free(facts.epochs);
    free(facts.ranks);
    return status;
}

/* ---- Passes ---- */

/* A frame binds its inputs first. What costs no memory need never hold up a move either. */
static amp_status put_given_first(analysis *self)
{
    for (int64_t i = 0; i < self->routine->step_count; i++) {
        const step *next = &self->routine->steps[i];
        if (next->kind == STEP_INPUT)
            self->ranks[i] = -2;
        else if (next->kind == STEP_CONSTANT && !next->is_private)
            self->ranks[i] = -1;
    }
    return AMP_OK;
}

static amp_status drop_dead_steps(analysis *self)
{
    for (int64_t i = self->routine->step_count - 1; i >= 0; i--) {
        step *next = &self->routine->steps[i];
        bool is_needed =
            next->kind >= STEP_SAVE || next->kind == STEP_DRAW || step_changes_memory(next);
        for (int32_t output = 0; output < next->output_count; output++)
            is_needed = is_needed || self->of[step_outputs(next)[output].buffer].readers > 0;
        for (int32_t input = 0; !is_needed && input < next->input_count; input++)
            if (next->operands[input].buffer >= 0)
                self->of[next->operands[input].buffer].readers--;
        if (!is_needed)
            step_remove(next);
    }
    return AMP_OK;
}

/* A reduction reads much and leaves little, so it is best done while its input is in the cache. */
static amp_status reduce_early(analysis *self)
{
    enum { SHRINKAGE = 16 };
    const step *steps = self->routine->steps;
    for (int64_t i = 0; i < self->routine->step_count; i++) {
        const operand *from = steps[i].operands;
        if (steps[i].kind != STEP_OP || steps[i].input_count != 1 || steps[i].output_count != 1 ||
            from->buffer < 0 || operand_bytes(from) < SHRINKAGE * operand_bytes(from + 1))
            continue;
        int64_t maker = self->of[from->buffer].maker;
        maker += steps[maker].has_epilogue;
        if (steps[maker].kind != STEP_INPUT && self->epochs[maker] == self->epochs[i] &&
            !steps[i].call.op->traits.stretch)
            self->ranks[i] = 2 * maker + 1;
    }
    return AMP_OK;
}

static bool reads_buffer(const step *reader, int32_t buffer)
{
    for (int32_t i = 0; i < reader->input_count; i++)
        if (reader->operands[i].buffer == buffer)
            return true;
    return false;
}

/* A program reads each element before it writes it, so an output may overwrite an input. */
static bool can_overwrite(const analysis *self, const step *user, int32_t input,
                          const operand *output)
{
    const operand *donor = &user->operands[input];
    if (!donor->is_last_use || donor->dtype != output->dtype || donor->layout.offset != 0 ||
        !layouts_agree(&donor->layout, &output->layout) ||
        !operand_covers_buffer(self->routine, output) ||
        (user->is_epilogue && reads_buffer(user - 1, donor->buffer)))
        return false;
    for (int32_t i = 0; i < user->input_count; i++)
        if (user->operands[i].buffer == donor->buffer &&
            !operands_are_same(&user->operands[i], donor))
            return false;
    return true;
}

static void choose_donors(const analysis *self, step *user)
{
    uint32_t taken = 0;
    for (operand *output = step_outputs(user); output < step_outputs(user) + user->output_count;
         output++)
        for (int32_t input = 0; input < user->input_count && !output->donor; input++)
            if (!(taken & INPUT(input)) && can_overwrite(self, user, input, output)) {
                output->donor = 1 + input;
                taken |= INPUT(input);
            }
}

/* Each buffer goes back to the device's pool after its last use, or straight on to the output of
 * that step. Every run asks for the same sizes in the same order, so the pool soon has them all. */
static amp_status plan_lifetimes(analysis *self)
{
    routine *steps = self->routine;
    bool *is_used_later = memory_new((size_t)steps->buffer_count, sizeof(bool));
    if (!is_used_later)
        return AMP_ERR_MEMORY;
    for (int64_t i = steps->step_count - 1; i >= 0; i--) {
        step *user = &steps->steps[i];
        for (operand *used = user->operands; used < user->operands + step_operand_count(user);
             used++) {
            used->is_last_use = used->buffer >= 0 && !is_used_later[used->buffer];
            if (used->is_last_use)
                is_used_later[used->buffer] = true;
        }
        if (user->kind == STEP_PROGRAM && !user->in_place)
            choose_donors(self, user);
        int32_t at_once =
            step_operand_count(user) + (user->is_epilogue ? step_operand_count(user - 1) : 0);
        steps->most_operands = (int32_t)max_int(steps->most_operands, at_once);
    }
    free(is_used_later);
    return AMP_OK;
}

amp_status routine_prepare(routine *self, table_shelf *tables)
{
    static pass *const optimizations[] = {drop_dead_steps,   merge_repeats,    narrow_products,
                                          fold_into_readers, fold_into_makers, fuse_programs,
                                          attach_epilogues,  fold_joins,       reduce_early};
    TRY(run_pass(self, put_given_first));
    for (int32_t i = 0; tables && i < COUNT_OF(optimizations); i++)
        TRY(run_pass(self, optimizations[i]));
    if (tables) {
        TRY(routine_use_tables(self, tables));
        TRY(run_pass(self, put_given_first));
    }
    return run_pass(self, plan_lifetimes);
}
