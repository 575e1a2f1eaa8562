/* All that a trace depended on. It is replayed only while these hold. */
#ifndef AMPKIT_GRAPH_GUARDS_H
#define AMPKIT_GRAPH_GUARDS_H

#include "autocast/state.h"
#include "raw/policy.h"
#include "tensor/tensor.h"

enum { REASON_BYTES = 400 };

/* All about a tensor that decides which ops run on it. Zeroed for amp_none() or NULL. */
typedef struct tensor_form {
    device *device;
    tensor_layout layout; /* with no offset: a batch may be any slice of the data */
    amp_dtype dtype;
    bool is_number, requires_grad;
    bool is_outdated; /* a view that ops refuse */
} tensor_form;

tensor_form form_of(const amp_tensor *tensor);
bool form_fits(const tensor_form *form, const amp_tensor *tensor);

/* An argument, or else a tensor that the function found by itself, such as a parameter. */
typedef struct guarded_tensor {
    tensor_form form;
    amp_tensor *captured; /* retained; NULL for an argument */
    int32_t repeats;      /* the first argument that is this very tensor, if earlier; or -1 */
    bool is_written;
} guarded_tensor;

/* What `repeats` is for one of a call's arguments. */
int32_t repeated_argument(amp_tensor *const *arguments, int32_t index);

typedef struct guarded_state {
    void *owner; /* retained */
    const void *state;
    size_t bytes;
    uint64_t value;
    const char *name, *what;
} guarded_state;

typedef struct guards {
    guarded_tensor *tensors; /* the arguments first */
    int64_t tensor_count, tensor_capacity;
    int32_t argument_count;
    guarded_state *states;
    int64_t state_count, state_capacity;

    bool grad_enabled;
    autocast_state autocast;
    amp_matmul_mode matmul;
    policy_reads policies;
    int32_t type_count; /* of the device types whose dtype matters */
    const device_type *types[MAX_DEVICE_TYPES];
} guards;

/* Notes the thread's state in zeroed guards. */
void guards_begin(guards *self);

/* Guards the dtypes of the enabled device types, and of those with a bit in `types`. */
void guards_add_dtypes(guards *self, uint32_t types);

/* The arguments come first, in order. */
amp_status guards_add_argument(guards *self, amp_tensor *const *arguments);
amp_status guards_add_captured(guards *self, amp_tensor *tensor);
amp_status guards_add_state(guards *self, guarded_state state);

/* Whether grad mode and autocast are as they were, and making them so. */
bool guards_match_thread(const guards *self);
void guards_restore_thread(const guards *self);

/* Whether a write to one of the tensors would show in another. `arguments` must fit. */
bool guards_see_aliasing(const guards *self, amp_tensor *const *arguments);

/* If not, `why` gets REASON_BYTES of text, unless it is NULL. */
bool guards_hold(const guards *self, amp_tensor *const *arguments, int32_t count, char *why);

void guards_destroy(guards *self);

#endif
