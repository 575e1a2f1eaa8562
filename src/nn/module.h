#ifndef AMPKIT_NN_MODULE_H
#define AMPKIT_NN_MODULE_H

#include "tensor/tensor.h"

#include <ampkit/nn.h>

typedef enum member_kind { MEMBER_PARAMETER, MEMBER_BUFFER, MEMBER_CHILD } member_kind;

/* It retains a tensor or a child, and the other is NULL. */
typedef struct member {
    char *name;
    member_kind kind;
    amp_tensor *tensor;
    amp_module *child;
} member;

struct amp_module {
    object object;
    amp_module_def def; /* with its own copy of the name */
    member *members;
    int64_t member_count, member_capacity;
    bool training, checkpointed;
    bool takes_recipe;
    struct shared_recipe *recipe; /* retained; NULL until it is converted */
};

/* Borrowed; amp_none() if the module itself has no such parameter. */
amp_tensor *module_own_parameter(const amp_module *module, const char *name);

/* float32 on the CPU, from -bound to bound. */
amp_tensor *uniform_parameter(tensor_shape shape, double bound);

#endif
