/* Calling a user's function, for amp_apply() and amp_checkpoint() alike. */
#ifndef AMPKIT_ENGINE_CONTEXT_H
#define AMPKIT_ENGINE_CONTEXT_H

#include "tape/node.h"

#include <ampkit/function.h>

/* A copy of the user's struct that owns the name, and calls `destroy` in the end. */
typedef struct user_function {
    object object;
    amp_function def;
    char name[];
} user_function;

/* A new reference, which checks the inputs too. Needs an open scope. */
user_function *user_function_new(const char *call, const amp_function *def,
                                 amp_tensor *const *inputs, int32_t count);

amp_status user_function_check_inputs(const char *call, const char *name, amp_tensor *const *inputs,
                                      int32_t count);

/* Retained tensors, among which amp_none() may be. */
typedef struct tensor_array {
    amp_tensor **items;
    int64_t count, capacity;
} tensor_array;

amp_status tensor_array_append(tensor_array *self, amp_tensor *tensor);
void tensor_array_clear(tensor_array *self);

struct amp_context {
    const user_function *function;
    const char *phase; /* for messages */
    bool may_save;
    tensor_array results;
    tensor_array saved;
    const edge *edges; /* one for each input, or NULL if nothing is recorded */
    int32_t input_count;
};

/* A failure is recorded with the function's name. */
amp_status context_call(amp_context *context, amp_callback callback, amp_tensor *const *tensors,
                        int32_t count);
amp_list *context_list_results(const amp_context *context);
void context_destroy(amp_context *context);

#endif
