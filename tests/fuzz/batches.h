/* What must hold of any data set of tokens that opens. */
#ifndef AMPKIT_TESTS_FUZZ_BATCHES_H
#define AMPKIT_TESTS_FUZZ_BATCHES_H

#include "fuzz.h"

#include <ampkit/data.h>

static inline void check_batch(amp_dataset *data, int64_t index, const amp_batch_options *options,
                               int64_t vocabulary)
{
    amp_list *batch = amp_dataset_batch(data, index, options);
    fuzz_require(batch);
    const int64_t *inputs = amp_tensor_data(amp_list_find(batch, "inputs"));
    const int64_t *targets = amp_tensor_data(amp_list_find(batch, "targets"));
    int64_t count = amp_tensor_numel(amp_list_find(batch, "inputs")), trained = 0;
    for (int64_t i = 0; i < count; i++) {
        fuzz_require(inputs[i] >= 0 && inputs[i] < vocabulary);
        fuzz_require(targets[i] == -100 || (targets[i] >= 0 && targets[i] < vocabulary));
        trained += targets[i] >= 0;
    }
    fuzz_require(trained > 0 && trained == amp_dataset_batch_targets(data, index, options));
}

/* Opens `path`, and makes the last batch of each split. */
static inline void open_and_check(const char *path, amp_tokenizer *tokenizer, const char *format)
{
    amp_scope scope = amp_scope_begin();
    amp_dataset_options options = {
        .size = sizeof options, .format = format, .context = 24, .holdout = 0.4};
    amp_dataset *data = amp_dataset_open(path, tokenizer, &options);
    amp_dataset_info info;
    amp_batch_options batches;
    amp_batch_options_init(&batches, sizeof batches);
    batches.batch_size = 3;
    for (int split = 0; split < 2 && data; split++) {
        fuzz_require(amp_dataset_get_info(data, &info, sizeof info) == AMP_OK);
        batches.split = (amp_split_kind)split;
        int64_t count = amp_dataset_batch_count(data, batches.split, batches.batch_size);
        fuzz_require(count > 0 || batches.split == AMP_SPLIT_VALIDATION);
        if (count > 0)
            check_batch(data, count - 1, &batches, info.outputs);
    }
    fuzz_require((amp_scope_end(scope) == AMP_OK) == (data != NULL));
}

#endif
