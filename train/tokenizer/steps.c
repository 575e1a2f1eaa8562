/* Building a list of steps, and running it. */
#include "tokenizer/steps.h"

#include <string.h>

/* For each byte of input. NFKD and then ByteLevel make 22 bytes of one, and common patterns need a
 * few dozen steps. Some real ones are quadratic in a run of spaces, for which there is spare work.
 */
enum { MAX_GROWTH = 64, MAX_WORK = 1024, SPARE_BYTES = 256, SPARE_WORK = 1 << 24 };

/* A byte of the result also costs memory. */
enum { RESULT_WORK = 16 };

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
    self->list = list;
    self->search = (matcher){.budget = MAX_WORK * input_size + SPARE_WORK};
    for (int32_t i = 0; i < list->count; i++)
        self->buffers[i] = (buffer){.max_size = MAX_GROWTH * (input_size + SPARE_BYTES),
                                    .keeps_origins = keeps_origins};
}

void runner_free(step_runner *self)
{
    matcher_free(&self->search);
    for (int32_t i = 0; i < self->list->count; i++)
        buffer_free(&self->buffers[i]);
}

static amp_status run_from(step_runner *runner, int32_t index, const slice *text);

const step_kind split_step = {.name = "split"};

typedef struct splitter {
    step_runner *runner;
    const slice *text;
    int32_t next_step, flags;
    span piece;     /* which the next part may still join */
    bool was_match; /* of the piece's last part */
} splitter;

static amp_status end_piece(splitter *self)
{
    if (self->was_match && self->flags & SPLIT_DROPS_MATCHES)
        return AMP_OK;
    slice piece = slice_part(*self->text, self->piece.start, self->piece.end);
    return run_from(self->runner, self->next_step, &piece);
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

static amp_status run_split(step_runner *runner, int32_t index, const slice *text)
{
    const step *split = &runner->list->items[index];
    if (text->size == 1 && !(split->flags & SPLIT_DROPS_MATCHES)) /* as each of a number's digits */
        return run_from(runner, index + 1, text);
    splitter self = {runner, text, index + 1, split->flags, {0, 0}, false};
    for (span match = NO_MATCH;;) {
        TRY(pattern_find_next(&split->pattern, &runner->search, text, &match));
        int64_t gap_end = match.start < 0 ? text->size : match.start;
        if (gap_end > self.piece.end)
            TRY(add_part(&self, gap_end, false));
        if (match.start < 0)
            return end_piece(&self);
        TRY(add_part(&self, match.end, true));
    }
}

static amp_status run_from(step_runner *runner, int32_t index, const slice *text)
{
    if (text->size == 0)
        return AMP_OK;
    bool is_result = index == runner->list->count;
    TRY(matcher_spend(&runner->search, text->size * (is_result ? RESULT_WORK : 1)));
    if (is_result)
        return runner->visit(runner->context, text);
    const step *next = &runner->list->items[index];
    if (!next->kind->rewrite)
        return run_split(runner, index, text);
    buffer *out = &runner->buffers[index];
    out->size = 0;
    TRY(next->kind->rewrite(next, &runner->search, text, out));
    slice rewritten = {out->bytes, out->size, out->origins, text->offset};
    return run_from(runner, index + 1, &rewritten);
}

amp_status run_steps(step_runner *self, const slice *text, piece_visitor visit, void *context)
{
    self->visit = visit;
    self->context = context;
    return run_from(self, 0, text);
}
