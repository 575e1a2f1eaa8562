/* The guards of a trace: its arguments' metadata, grad mode and autocast's state. They explain why
 * a trace was made, and must hold before its function is skipped. */
#ifndef AMPKIT_GRAPH_CONDITIONS_H
#define AMPKIT_GRAPH_CONDITIONS_H

#include "autocast/state.h"
#include "tensor/tensor.h"

enum { REASON_BYTES = 400 };

/* Writes REASON_BYTES of text, unless `why` is NULL. Returns true. */
PRINTF_LIKE(2) bool explain_change(char *why, const char *format, ...);

/* The metadata of a tensor that decides which ops run on it. Zeroed for amp_none(). */
typedef struct tensor_form {
    device *device;
    tensor_layout layout; /* with no offset: a batch may be any slice of the data */
    amp_dtype dtype;
    bool is_number, requires_grad;
} tensor_form;

tensor_form form_of(const amp_tensor *tensor);
bool forms_differ(const tensor_form *then, const tensor_form *now, const char *who, char *why);

/* The thread's settings that ops depend on. */
typedef struct thread_mode {
    bool grad_enabled;
    autocast_state autocast; /* with its overrides retained */
} thread_mode;

thread_mode thread_mode_capture(void);
void thread_mode_release(thread_mode *self);

/* Exchanges it with the thread's. */
void thread_mode_swap(thread_mode *self);

typedef struct argument_form {
    tensor_form form;
    int32_t repeats; /* the first argument that is this very tensor, if earlier; or -1 */
} argument_form;

typedef struct conditions {
    object object;
    thread_mode mode;
    amp_matmul_mode matmul;
    const void *latest_policy;
    int32_t argument_count;
    argument_form arguments[];
} conditions;

/* A reference that no scope owns. */
conditions *conditions_capture(amp_tensor *const *arguments, int32_t count);

bool conditions_differ(const conditions *then, const conditions *now, char *why);

/* Puts grad mode and autocast's state back. */
void conditions_restore(const conditions *self);

#endif
