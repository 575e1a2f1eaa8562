/* A checkpoint's second run, as a copy of the steps of its first. */
#include "base/memory.h"
#include "graph/tracer.h"

#include <string.h>

typedef struct renamed_buffer {
    bool is_met;
    int32_t buffer;
    int64_t base;
} renamed_buffer;

typedef struct copier {
    tracer *tracer;
    const section *part;
    routine *into;
    renamed_buffer *renamed; /* for each buffer of the forward */
    operand *kept;           /* what the node keeps */
    int64_t kept_count, kept_capacity;
} copier;

/* Memory from before the section becomes an input. */
static amp_status keep(copier *self, const operand *used, renamed_buffer *renamed)
{
    if (tracer_last_write(self->tracer, used->buffer) >= self->part->first_step)
        tracer_refuse(self->tracer, "it changes in place a tensor that a checkpoint starts from");
    TRY(RESERVE(self->kept, self->kept_capacity, self->kept_count + 1));
    step *input = routine_add_step(self->into, STEP_INPUT, "input", 0, 1);
    if (!input)
        return AMP_ERR_MEMORY;
    input->number = (int32_t)self->kept_count;
    input->operands[0] = self->kept[self->kept_count++] = *used;
    input->operands->buffer = renamed->buffer;
    input->operands->layout.offset = 0;
    renamed->base = used->layout.offset;
    return AMP_OK;
}

static amp_status meet_operands(copier *self, const step *user)
{
    for (int32_t i = 0; i < step_operand_count(user); i++) {
        const operand *used = &user->operands[i];
        bool is_old_state =
            user->writes_state && i >= user->call.input_count && i < user->input_count;
        if (used->buffer < 0 || is_old_state || self->renamed[used->buffer].is_met)
            continue;
        bool is_older = i < user->input_count || user->in_place;
        const buffer_def *like = &self->tracer->steps->buffers[used->buffer];
        renamed_buffer *renamed = &self->renamed[used->buffer];
        renamed->is_met = true;
        renamed->buffer = routine_add_buffer(self->into, like->device, is_older ? 0 : like->bytes);
        if (renamed->buffer == ABSENT)
            return AMP_ERR_MEMORY;
        if (is_older)
            TRY(keep(self, used, renamed));
    }
    return AMP_OK;
}

static amp_status copy_step(copier *self, const step *original)
{
    TRY(meet_operands(self, original));
    step *copy = routine_add_copy(self->into, original);
    if (!copy)
        return AMP_ERR_MEMORY;
    /* Statistics are updated once, and the weight cache serves the forward's inputs only. */
    for (int32_t i = copy->call.input_count; copy->writes_state && i < copy->input_count; i++)
        copy->operands[i].buffer = ABSENT;
    copy->writes_state = copy->is_cached = false;
    copy->number -= self->part->first_draw;
    for (operand *used = copy->operands; used < copy->operands + step_operand_count(copy); used++) {
        if (used->buffer < 0)
            continue;
        used->layout.offset -= self->renamed[used->buffer].base;
        used->buffer = self->renamed[used->buffer].buffer;
    }
    return AMP_OK;
}

static amp_status copy_section(copier *self)
{
    step *steps = self->tracer->steps->steps, *save = &steps[self->part->save_step];
    for (const step *next = steps + self->part->first_step; next <= save; next++)
        if (next->kind != STEP_INPUT && next->kind != STEP_DRAW)
            TRY(copy_step(self, next));
    self->into->steps[self->into->step_count - 1].kind = STEP_RETURN;
    TRY(step_resize(save, (int32_t)self->kept_count, 0));
    if (self->kept)
        memcpy(save->operands, self->kept, (size_t)self->kept_count * sizeof(operand));
    return AMP_OK;
}

amp_status tracer_recompute(tracer *self, const section *part, routine *into)
{
    copier work = {self, part, into,
                   .renamed =
                       memory_new((size_t)self->steps->buffer_count, sizeof(renamed_buffer))};
    amp_status status = work.renamed ? copy_section(&work) : AMP_ERR_MEMORY;
    free(work.renamed);
    free(work.kept);
    return status;
}
