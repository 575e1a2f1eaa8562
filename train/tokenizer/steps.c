/* Building a list of steps, and running it. */
#include "tokenizer/steps.h"

#include <string.h>

/* For each byte of input. NFKD and then ByteLevel make 22 bytes of one, and the patterns of real
 * tokenizers need up to about 50 steps. */
enum { MAX_GROWTH = 64, MAX_WORK = 512, SHORTEST_INPUT = 256 };

amp_status add_step(step_list *list, const step_kind *kind, int32_t flags)
{
    if (list->count == MAX_STEPS)
        return FAIL(AMP_ERR_UNSUPPORTED, "more than %d steps are not supported", MAX_STEPS);
    list->items[list->count++] = (step){.kind = kind, .flags = flags};
    return AMP_OK;
}

amp_status add_prepend(step_list *list, slice text, int32_t flags)
{
    TRY(add_step(list, &prepend_step, flags));
    return slice_copy(text, &list->items[list->count - 1].text);
}

amp_status add_replace(step_list *list, slice text)
{
    TRY(add_step(list, &replace_step, 0));
    return slice_copy(text, &list->items[list->count - 1].text);
}

amp_status add_regex_split(step_list *list, const char *regex, int32_t flags)
{
    TRY(add_step(list, &split_step, flags));
    return pattern_from_regex(last_pattern(list), slice_of(regex, (int64_t)strlen(regex)));
}

uint64_t steps_hash(const step_list *list, uint64_t hash)
{
    for (const step *self = list->items; self < list->items + list->count; self++) {
        int32_t settings[] = {self->flags, self->pattern.regex != NULL};
        hash = hash_bytes(hash, self->kind->name, (int64_t)strlen(self->kind->name));
        hash = hash_bytes(hash, settings, sizeof settings);
        hash = hash_bytes(hash, self->pattern.source.bytes, self->pattern.source.size);
        hash = hash_bytes(hash, self->text.bytes, self->text.size);
    }
    return hash_bytes(hash, &list->count, sizeof list->count);
}

void steps_free(step_list *list)
{
    for (int32_t i = 0; i < list->count; i++) {
        pattern_free(&list->items[i].pattern);
        slice_free(list->items[i].text);
    }
}

void runner_init(step_runner *self, const step_list *list, int64_t input_size, bool keeps_origins)
{
    int64_t size = input_size + SHORTEST_INPUT;
    self->list = list;
    self->search = (matcher){.budget = MAX_WORK * size};
    for (int32_t i = 0; i < list->count; i++)
        self->buffers[i] = (buffer){.max_size = MAX_GROWTH * size, .keeps_origins = keeps_origins};
}

void runner_free(step_runner *self)
{
    matcher_free(&self->search);
    for (int32_t i = 0; i < self->list->count; i++)
        buffer_free(&self->buffers[i]);
}

/* The steps from `index` on, and what gets their pieces. */
typedef struct remaining_steps {
    step_runner *runner;
    int32_t index;
    piece_visitor visit;
    void *context;
} remaining_steps;

static amp_status run_remaining(remaining_steps rest, slice text);

const step_kind split_step = {.name = "split"};

typedef struct splitter {
    remaining_steps rest;
    slice text;
    int32_t flags;
    span piece;     /* which the next part may still join */
    bool was_match; /* of the piece's last part */
} splitter;

static amp_status end_piece(splitter *self)
{
    if (self->was_match && self->flags & SPLIT_DROPS_MATCHES)
        return AMP_OK;
    return run_remaining(self->rest, slice_part(self->text, self->piece.start, self->piece.end));
}

/* Takes the match or the gap that ends at `end`. */
static amp_status add_part(splitter *self, int64_t end, bool is_match)
{
    is_match ^= (self->flags & SPLIT_INVERTED) != 0;
    if (!(self->flags & JOIN_GAP_GAP << (2 * self->was_match + is_match))) {
        TRY(end_piece(self));
        self->piece.start = self->piece.end;
    }
    self->piece.end = end;
    self->was_match = is_match;
    return AMP_OK;
}

static amp_status run_split(const step *split, remaining_steps rest, slice text)
{
    splitter self = {.rest = rest, .text = text, .flags = split->flags};
    for (span match = NO_MATCH;;) {
        TRY(pattern_find_next(&split->pattern, &rest.runner->search, text, &match));
        int64_t gap_end = match.start < 0 ? text.size : match.start;
        if (gap_end > self.piece.end)
            TRY(add_part(&self, gap_end, false));
        if (match.start < 0)
            return end_piece(&self);
        TRY(add_part(&self, match.end, true));
    }
}

static amp_status run_remaining(remaining_steps rest, slice text)
{
    step_runner *runner = rest.runner;
    while (text.size > 0) {
        TRY(matcher_spend(&runner->search, text.size));
        if (rest.index == runner->list->count)
            return rest.visit(rest.context, text);
        buffer *out = &runner->buffers[rest.index];
        const step *next = &runner->list->items[rest.index++];
        if (!next->kind->rewrite)
            return run_split(next, rest, text);
        out->size = 0;
        TRY(next->kind->rewrite(next, &runner->search, text, out));
        int64_t offset = text.offset;
        text = buffer_slice(out);
        text.offset = offset;
    }
    return AMP_OK;
}

amp_status run_steps(step_runner *self, slice text, piece_visitor visit, void *context)
{
    return run_remaining((remaining_steps){self, 0, visit, context}, text);
}
