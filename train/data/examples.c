#include "data/examples.h"

#include "data/packing.h"

#include <inttypes.h>
#include <xxhash.h>

enum { MOST_HELD_OUT = 256, LEAST_FOR_DEFAULT_HOLDOUT = 20 };

struct example_dataset {
    corpus corpus;
    segment *segments; /* in the order of the files, until they are packed */
    int64_t segment_count, segment_capacity;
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
    return AMP_OK;
}

/* ---- Holding out ---- */

static int64_t count_held_out(int64_t usable, double share)
{
    if (share == 1)
        return usable;
    if (share == DEFAULT_HOLDOUT && usable < LEAST_FOR_DEFAULT_HOLDOUT)
        return 0;
    return min_int((int64_t)((double)usable * share), min_int(MOST_HELD_OUT, usable - 1));
}

/* One from each of `held_out` equal stretches. An even stride would take all of one kind from a
 * file whose kinds of example take turns. */
static int64_t held_out_example(int64_t index, int64_t held_out, int64_t usable)
{
    if (held_out == usable)
        return index;
    int64_t first = index * usable / held_out, end = (index + 1) * usable / held_out;
    return first + (int64_t)(splitmix64(0, (uint64_t)index) % (uint64_t)(end - first));
}

/* Moves the segments of held-out examples to the end, and returns how many are before them. */
static int64_t partition(example_dataset *self, double share)
{
    const amp_dataset_info *info = &self->corpus.base.info;
    const int64_t *end = self->corpus.ends;
    int64_t usable = info->examples - info->dropped, held_out = count_held_out(usable, share);
    int64_t training = 0, taken = 0;
    for (int64_t example = 0, k = 0; example < usable; example++) {
        bool is_held = taken < held_out && example == held_out_example(taken, held_out, usable);
        taken += is_held;
        while (*end <= self->segments[k].start)
            end++;
        for (; k < self->segment_count && self->segments[k].start < *end; k++)
            if (!is_held) {
                segment part = self->segments[k];
                self->segments[k] = self->segments[training];
                self->segments[training++] = part;
            }
    }
    return training;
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
                    "an \"assistant\" message",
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
    int64_t training = partition(self, request->options.holdout);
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
