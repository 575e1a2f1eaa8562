#ifndef AMPKIT_TENSOR_LIST_H
#define AMPKIT_TENSOR_LIST_H

#include "tensor/tensor.h"

typedef struct list_entry {
    char *name;
    amp_tensor *tensor;
} list_entry;

struct amp_list {
    object object;
    list_entry *entries;
    int64_t count, capacity;
};

#endif
