/* A data set of tokens: the ids of its examples, one after the other. */
#ifndef AMPKIT_TRAIN_DATA_CORPUS_H
#define AMPKIT_TRAIN_DATA_CORPUS_H

#include "data/dataset.h"
#include "data/token_store.h"

/* Added to an id, in a store of four bytes a token, if it is not trained on. */
#define UNTRAINED ((int64_t)1 << 31)

typedef struct corpus {
    amp_dataset base;
    token_store tokens;
    int64_t *ends; /* of each example in `tokens` */
    int64_t ends_capacity;
} corpus;

/* The model's vocabulary, or else the tokenizer's, or else `otherwise`. */
int64_t request_vocabulary(const data_request *request, int64_t otherwise);

/* Refuses a model that has more tokens than there are bytes. */
amp_status check_reads_bytes(const data_request *request);

/* Ends an example after the tokens that are there now. */
amp_status corpus_end_example(corpus *self);

/* For dataset_ops. */
amp_status corpus_example(const amp_dataset *base, int64_t index, amp_list *example);
void corpus_close(amp_dataset *base);

#endif
