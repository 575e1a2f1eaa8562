/* Examples that are packed into rows, where none attends to another. */
#ifndef AMPKIT_TRAIN_DATA_EXAMPLES_H
#define AMPKIT_TRAIN_DATA_EXAMPLES_H

#include "data/corpus.h"

typedef struct example_dataset example_dataset;

/* A new reference to a data set with no examples yet. */
example_dataset *examples_new(const data_request *request);

/* `ids` may have UNTRAINED added. If they are too many for a row, they are cut or else split. */
amp_status examples_add(example_dataset *self, const int64_t *ids, int64_t count, bool may_split);

/* Holds some out, and packs both splits. NULL after an error. */
amp_dataset *examples_finish(example_dataset *self, const data_request *request);

#endif
