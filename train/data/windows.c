#include "data/windows.h"

#include <inttypes.h>

/* A training row's number is its first token's. Validation rows lie end to end. */
typedef struct window_dataset {
    corpus corpus;
    int64_t validation_start;
    int64_t length[SPLIT_COUNT];
} window_dataset;

static int64_t window_start(const window_dataset *self, amp_split_kind split, int64_t row)
{
    return split == AMP_SPLIT_TRAIN ? row : self->validation_start + row * self->length[split];
}

static int64_t count_targets(const amp_dataset *base, amp_split_kind split, int64_t row)
{
    const window_dataset *self = (const window_dataset *)base;
    return min_int(self->length[split], base->info.tokens - 1 - window_start(self, split, row));
}

static amp_status gather(amp_dataset *base, const row_list *list, amp_list *batch)
{
    const window_dataset *self = (window_dataset *)base;
    const token_store *tokens = &self->corpus.tokens;
    int64_t length = self->length[list->split], *inputs = NULL, *targets = NULL;
    TRY(append_integers(batch, "inputs", AMP_DIMS(list->count, length), &inputs));
    TRY(append_integers(batch, "targets", AMP_DIMS(list->count, length), &targets));
    for (int64_t i = 0; i < list->count; i++, inputs += length, targets += length) {
        int64_t start = window_start(self, list->split, list->rows[i]);
        int64_t count = count_targets(base, list->split, list->rows[i]);
        TRY(store_read(tokens, start, count, inputs));
        TRY(store_read(tokens, start + 1, count, targets));
        for (int64_t padding = count; padding < length; padding++) {
            inputs[padding] = 0;
            targets[padding] = IGNORED_TARGET;
        }
    }
    return AMP_OK;
}

corpus *windows_new(const data_request *request, int width)
{
    static const dataset_ops ops = {.gather = gather,
                                    .count_targets = count_targets,
                                    .example = corpus_example,
                                    .close = corpus_close};
    corpus *self = dataset_new(sizeof(window_dataset), &ops, request->path);
    if (self)
        self->tokens.width = width;
    return self;
}

static amp_status check_length(const corpus *text, const data_request *request)
{
    int64_t count = text->base.info.tokens, context = request->options.context;
    const char *unit = text->tokens.width == 1 ? "bytes" : "tokens";
    bool may_be_short = request->tokenizer || request->options.holdout == 1;
    if (context == 0)
        return AMP_OK;
    if (count <= context && !may_be_short)
        return FAIL(AMP_ERR_FORMAT,
                    "%s: has %" PRId64 " %s, and `context` %" PRId64 " needs at least %" PRId64,
                    request->path, count, unit, context, context + 1);
    if (count < 2)
        return FAIL(AMP_ERR_FORMAT, "%s: has fewer than two %s, so nothing to predict",
                    request->path, unit);
    return AMP_OK;
}

static void hold_out_all(window_dataset *self, int64_t context)
{
    amp_dataset *base = &self->corpus.base;
    int64_t targets = base->info.tokens - 1, length = min_int(context, targets);
    self->length[AMP_SPLIT_VALIDATION] = length;
    base->rows[AMP_SPLIT_VALIDATION] = divide_up(targets, length);
}

/* Training keeps at least one window, and validation has only whole ones. */
static void hold_out_end(window_dataset *self, int64_t context, double share)
{
    amp_dataset *base = &self->corpus.base;
    int64_t count = base->info.tokens, length = min_int(context, count - 1);
    int64_t held_out = min_int((int64_t)((double)count * share), count - (length + 1));
    self->validation_start = count - held_out;
    self->length[AMP_SPLIT_TRAIN] = length;
    base->choices = self->validation_start - length;
    base->rows[AMP_SPLIT_TRAIN] = divide_up(self->validation_start, context);
    if (held_out > 1) {
        self->length[AMP_SPLIT_VALIDATION] = min_int(context, held_out - 1);
        base->rows[AMP_SPLIT_VALIDATION] = (held_out - 1) / self->length[AMP_SPLIT_VALIDATION];
    }
}

amp_dataset *windows_finish(corpus *text, const data_request *request, int64_t vocabulary)
{
    const amp_dataset_options *options = &request->options;
    amp_dataset_info *info = &text->base.info;
    bool is_bytes = text->tokens.width == 1;
    if (check_length(text, request) != AMP_OK ||
        (is_bytes && check_reads_bytes(request) != AMP_OK) ||
        store_check(&text->tokens, vocabulary, request->path, &info->fingerprint) != AMP_OK)
        return NULL;
    info->kind = is_bytes ? AMP_DATA_BYTES : AMP_DATA_TOKENS;
    info->outputs = vocabulary;
    info->context = options->context;
    if (options->context == 0)
        return &text->base;
    info->trained_tokens = info->tokens - 1;
    if (options->holdout == 1)
        hold_out_all((window_dataset *)text, options->context);
    else
        hold_out_end((window_dataset *)text, options->context, options->holdout);
    return &text->base;
}
