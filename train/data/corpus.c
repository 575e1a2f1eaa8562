#include "data/corpus.h"

#include <inttypes.h>

int64_t request_vocabulary(const data_request *request, int64_t otherwise)
{
    if (request->options.vocabulary > 0)
        return request->options.vocabulary;
    return request->tokenizer ? request->tokenizer_info.vocabulary : otherwise;
}

amp_status check_reads_bytes(const data_request *request)
{
    int64_t vocabulary = request_vocabulary(request, BYTE_VOCABULARY);
    if (vocabulary <= BYTE_VOCABULARY)
        return AMP_OK;
    return FAIL(AMP_ERR_FORMAT,
                "%s: is no token file, and a model with %" PRId64 " tokens does not read bytes%s",
                request->path, vocabulary,
                request->tokenizer ? "" : "; put its tokenizer.json beside its weights");
}

amp_status corpus_end_example(corpus *self)
{
    amp_dataset_info *info = &self->base.info;
    TRY(RESERVE(self->ends, self->ends_capacity, info->examples + 1));
    info->tokens = self->ends[info->examples++] = store_count(&self->tokens);
    return AMP_OK;
}

amp_status corpus_example(const amp_dataset *base, int64_t index, amp_list *example)
{
    const corpus *self = (const corpus *)base;
    int64_t first = index > 0 ? self->ends[index - 1] : 0, count = self->ends[index] - first;
    int64_t *ids = NULL;
    TRY(append_integers(example, "tokens", AMP_DIMS(count), &ids));
    amp_tensor *mask = amp_empty(AMP_DIMS(count), AMP_BOOL, "cpu");
    bool *trained = amp_tensor_mutable_data(mask);
    if (!trained)
        return last_error();
    TRY(store_read(&self->tokens, first, count, ids));
    /* No token comes before it, so it is never a target. A text's files follow one another. */
    bool starts_sequence = base->info.kind == AMP_DATA_EXAMPLES || first == 0;
    for (int64_t i = 0; i < count; i++) {
        trained[i] = ids[i] < UNTRAINED && (i > 0 || !starts_sequence);
        ids[i] %= UNTRAINED;
    }
    return amp_list_append(example, "trained", mask);
}

void corpus_close(amp_dataset *base)
{
    corpus *self = (corpus *)base;
    store_close(&self->tokens);
    free(self->ends);
}
