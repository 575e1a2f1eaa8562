/* Detects writes by another library, which do not bump the version. Only host memory is ever
 * exported. */
#ifndef AMPKIT_TENSOR_FINGERPRINT_H
#define AMPKIT_TENSOR_FINGERPRINT_H

#include "tensor/tensor.h"

/* Memory that is already exported is hashed at once. Any other is hashed only if it is exported
 * while a watch is on, so that most tensors cost nothing. */
typedef struct write_watch {
    bool is_hashed;
    uint64_t hash;       /* of the tensor's elements */
    uint64_t storage_id; /* when the watch began */
} write_watch;

write_watch write_watch_begin(const amp_tensor *tensor);
bool write_watch_sees_change(const write_watch *self, const amp_tensor *tensor);
void write_watch_end(const amp_tensor *tensor);

/* Call it when the memory is exported, before the other library gets the address. */
void write_watch_note_loan(storage *memory);

#endif
