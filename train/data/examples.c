#include "data/examples.h"

#include "data/packing.h"

#include <inttypes.h>
#include <xxhash.h>

enum { MOST_HELD_OUT = 256, LEAST_FOR_DEFAULT_HOLDOUT = 20 };

/* An example that is not dropped, and a hash of the tokens that are kept of it. */
typedef struct usable_example {
    uint64_t hash;
    int64_t index;
} usable_example;

struct example_dataset {
    corpus corpus;
    segment *segments; /* in the order of the files, until they are packed */
    int64_t segment_count, segment_capacity;
    usable_example *usable; /* until some are held out */
    int64_t usable_count, usable_capacity;
    packed_rows packed[SPLIT_COUNT];
};

/* ---- Batches ---- */

typedef struct row_values {
    int64_t *inputs, *targets, *positions;
} row_values;

static amp_status fill_segment(const token_store *tokens, segment part, row_values row, int64_t at)
{
    TRY(store_read(tokens, part.start, part.length, row.inputs + at));
    TRY(store_read(tokens, part.start + 1, part.length, row.targets + at));
    for (int64_t i = at; i < at + part.length; i++) {
        row.inputs[i] %= UNTRAINED;
        row.targets[i] = row.targets[i] < UNTRAINED ? row.targets[i] : IGNORED_TARGET;
        row.positions[i] = i - at;
    }
    return AMP_OK;
}

static amp_status gather(amp_dataset *base, const row_list *list, amp_list *batch)
{
    const example_dataset *self = (example_dataset *)base;
    const packed_rows *packed = &self->packed[list->split];
    int64_t length = packed->length;
    row_values values;
    TRY(append_integers(batch, "inputs", AMP_DIMS(list->count, length), &values.inputs));
    TRY(append_integers(batch, "targets", AMP_DIMS(list->count, length), &values.targets));
    TRY(append_integers(batch, "positions", AMP_DIMS(list->count, length), &values.positions));
    for (int64_t i = 0, at = 0; i < list->count; i++) {
        int64_t row = list->rows[i];
        for (int64_t k = packed->starts[row]; k < packed->starts[row + 1]; k++) {
            TRY(fill_segment(&self->corpus.tokens, packed->segments[k], values, at));
            at += packed->segments[k].length;
        }
        /* The padding is one more example, with no target. */
        for (int64_t position = 0; at < (i + 1) * length; at++, position++) {
            values.inputs[at] = 0;
            values.targets[at] = IGNORED_TARGET;
            values.positions[at] = position;
        }
    }
    return AMP_OK;
}

static int64_t count_targets(const amp_dataset *base, amp_split_kind split, int64_t row)
{
    const packed_rows *packed = &((const example_dataset *)base)->packed[split];
    int64_t targets = 0;
    for (int64_t k = packed->starts[row]; k < packed->starts[row + 1]; k++)
        targets += packed->segments[k].targets;
    return targets;
}

static void close_examples(amp_dataset *base)
{
    example_dataset *self = (example_dataset *)base;
    corpus_close(base);
    free(self->segments);
    free(self->usable);
    for (int split = 0; split < SPLIT_COUNT; split++)
        packed_rows_free(&self->packed[split]);
}

/* ---- Adding ---- */

example_dataset *examples_new(const data_request *request)
{
    static const dataset_ops ops = {.gather = gather,
                                    .count_targets = count_targets,
                                    .example = corpus_example,
                                    .close = close_examples,
                                    .is_shuffled = true};
    example_dataset *self = dataset_new(sizeof *self, &ops, request->path);
    if (!self)
        return NULL;
    self->corpus.tokens.width = sizeof(uint32_t);
    amp_dataset_info *info = &self->corpus.base.info;
    info->kind = AMP_DATA_EXAMPLES;
    info->context = request->options.context;
    info->outputs = request_vocabulary(request, BYTE_VOCABULARY);
    return self;
}

/* Inputs after the last trained target, up to `limit`, would change no loss. */
static int64_t useful_inputs(const int64_t *ids, int64_t limit)
{
    while (limit > 0 && ids[limit] >= UNTRAINED)
        limit--;
    return limit;
}

static amp_status add_segment(example_dataset *self, const int64_t *ids, int64_t start,
                              int64_t length)
{
    TRY(RESERVE(self->segments, self->segment_capacity, self->segment_count + 1));
    segment part = {.start = start, .length = (int32_t)length};
    for (int64_t i = 1; i <= length; i++)
        part.targets += ids[i] < UNTRAINED;
    self->segments[self->segment_count++] = part;
    self->corpus.base.info.trained_tokens += part.targets;
    return AMP_OK;
}

static amp_status add_usable(example_dataset *self, const int64_t *ids, int64_t count)
{
    TRY(RESERVE(self->usable, self->usable_capacity, self->usable_count + 1));
    uint64_t hash = XXH3_64bits(ids, (size_t)count * sizeof *ids);
    self->usable[self->usable_count] = (usable_example){hash, self->usable_count};
    self->usable_count++;
    return AMP_OK;
}

amp_status examples_add(example_dataset *self, const int64_t *ids, int64_t count, bool may_split)
{
    amp_dataset_info *info = &self->corpus.base.info;
    int64_t start = info->tokens, context = info->context;
    for (int64_t i = 0; i < count; i++)
        if (ids[i] % UNTRAINED >= info->outputs)
            return FAIL(AMP_ERR_FORMAT,
                        "has token %" PRId64 ", out of range for a vocabulary of %" PRId64,
                        ids[i] % UNTRAINED, info->outputs);
    TRY(store_append(&self->corpus.tokens, ids, count));
    TRY(corpus_end_example(&self->corpus));
    if (context == 0)
        return AMP_OK;

    int64_t wanted = useful_inputs(ids, max_int(count - 1, 0));
    int64_t kept = may_split ? wanted : useful_inputs(ids, min_int(wanted, context));
    info->dropped += kept == 0;
    info->unanswered += wanted == 0;
    info->truncated += kept > 0 && kept < wanted;
    info->split += kept > context;
    for (int64_t at = 0; at < kept; at += context)
        TRY(add_segment(self, ids + at, start + at, min_int(context, kept - at)));
    return kept > 0 ? add_usable(self, ids, kept + 1) : AMP_OK;
}

/* ---- Holding out ---- */

static int64_t count_held_out(int64_t distinct, double share)
{
    if (share == 1)
        return distinct;
    if (share == DEFAULT_HOLDOUT && distinct < LEAST_FOR_DEFAULT_HOLDOUT)
        return 0;
    return min_int((int64_t)((double)distinct * share), min_int(MOST_HELD_OUT, distinct - 1));
}

/* One from each of `held_out` equal stretches. An even stride would take all of one kind from a
 * file whose kinds of example take turns. */
static int64_t held_out_example(int64_t index, int64_t held_out, int64_t distinct)
{
    if (held_out == distinct)
        return index;
    int64_t first = index * distinct / held_out, end = (index + 1) * distinct / held_out;
    return first + (int64_t)(splitmix64(0, (uint64_t)index) % (uint64_t)(end - first));
}

static int by_hash_then_index(const void *first, const void *second)
{
    const usable_example *a = first, *b = second;
    if (a->hash != b->hash)
        return a->hash > b->hash ? 1 : -1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Sets a zeroed flag for each usable example. Its copies go where it goes, or validation would
 * score what was trained on. */
static void choose_held_out(usable_example *usable, int64_t count, double share, bool *is_held)
{
    qsort(usable, (size_t)count, sizeof *usable, by_hash_then_index);
    int64_t distinct = 0;
    for (int64_t i = 0; i < count; i++)
        if (i == 0 || usable[i].hash != usable[i - 1].hash) {
            is_held[usable[i].index] = true; /* so far, a candidate */
            distinct++;
        }
    int64_t held_out = count_held_out(distinct, share);
    for (int64_t i = 0, candidate = 0, taken = 0; i < count; i++)
        if (is_held[i]) {
            is_held[i] =
                taken < held_out && candidate == held_out_example(taken, held_out, distinct);
            taken += is_held[i];
            candidate++;
        }
    for (int64_t i = 1; i < count; i++)
        if (usable[i].hash == usable[i - 1].hash)
            is_held[usable[i].index] = is_held[usable[i - 1].index];
}

/* Moves the segments of held-out examples to the end, and counts those before them. */
static amp_status partition(example_dataset *self, double share, int64_t *training)
{
    bool *is_held = allocate(self->usable_count, sizeof *is_held);
    if (!is_held)
        return AMP_ERR_MEMORY;
    choose_held_out(self->usable, self->usable_count, share, is_held);
    free(self->usable);
    self->usable = NULL;
    const int64_t *end = self->corpus.ends;
    for (int64_t example = 0, k = 0; example < self->usable_count; example++) {
        while (*end <= self->segments[k].start)
            end++;
        for (; k < self->segment_count && self->segments[k].start < *end; k++)
            if (!is_held[example]) {
                segment part = self->segments[k];
                self->segments[k] = self->segments[*training];
                self->segments[(*training)++] = part;
            }
    }
    free(is_held);
    return AMP_OK;
}

static amp_status finish(example_dataset *self, const data_request *request)
{
    amp_dataset *base = &self->corpus.base;
    amp_dataset_info *info = &base->info;
    if (info->examples == 0)
        return FAIL(AMP_ERR_FORMAT, "%s: has no examples", request->path);
    if (info->unanswered == info->examples)
        return FAIL(AMP_ERR_FORMAT,
                    "%s: has nothing to train on: none of its examples has a completion, a text or "
                    "an \"assistant\" message whose \"weight\" is not 0",
                    request->path);
    if (info->dropped == info->examples)
        return FAIL(AMP_ERR_FORMAT,
                    "%s: has nothing to train on: no answer starts within `context` %" PRId64,
                    request->path, info->context);
    TRY(store_check(&self->corpus.tokens, 2 * UNTRAINED, request->path, &info->fingerprint));
    info->fingerprint = XXH3_64bits_withSeed(
        self->corpus.ends, (size_t)info->examples * sizeof *self->corpus.ends, info->fingerprint);

    if (info->context == 0)
        return AMP_OK;
    int64_t training = 0;
    TRY(partition(self, request->options.holdout, &training));
    TRY(pack_rows(&self->packed[AMP_SPLIT_TRAIN], self->segments, training, info->context));
    TRY(pack_rows(&self->packed[AMP_SPLIT_VALIDATION], self->segments + training,
                  self->segment_count - training, info->context));
    for (int split = 0; split < SPLIT_COUNT; split++)
        base->rows[split] = self->packed[split].count;
    free(self->segments);
    self->segments = NULL;
    return AMP_OK;
}

amp_dataset *examples_finish(example_dataset *self, const data_request *request)
{
    return finish(self, request) == AMP_OK ? &self->corpus.base : NULL;
}
