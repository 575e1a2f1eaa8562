/* Giving a model's tensors new values by name, all or nothing. Both calls need an open scope. */
#ifndef AMPKIT_TENSOR_OVERWRITE_H
#define AMPKIT_TENSOR_OVERWRITE_H

#include "tensor/list.h"

/* Does all the work that can fail, and changes nothing. Returns the value of each of `targets`, in
 * their order; one that needs no writing is its own value. */
amp_list *overwrite_prepare(const char *call, const amp_list *targets, const amp_list *values);

amp_status overwrite_commit(const amp_list *targets, const amp_list *prepared);

#endif
