/* A batch as the array of tensors that graphs and audits pass to a function, and back. */
#ifndef AMPKIT_TRAIN_TRAINER_BATCH_H
#define AMPKIT_TRAIN_TRAINER_BATCH_H

#include "base/support.h"

#include <ampkit/tensor.h>

enum { MOST_BATCH_TENSORS = 3 };

/* Returns how many there are. */
static inline int32_t batch_tensors(const amp_list *batch, amp_tensor *tensors[MOST_BATCH_TENSORS])
{
    int32_t count = (int32_t)min_int(amp_list_count(batch), MOST_BATCH_TENSORS);
    for (int32_t i = 0; i < count; i++)
        tensors[i] = amp_list_tensor(batch, i);
    return count;
}

/* A new reference to a batch of `tensors`, with the names that `like` has. */
static inline amp_list *batch_like(const amp_list *like, amp_tensor *const *tensors, int32_t count)
{
    amp_list *batch = amp_list_new();
    for (int32_t i = 0; i < count; i++)
        amp_list_append(batch, amp_list_name(like, i), tensors[i]);
    return batch;
}

#endif
