/* A call of raw.h that runs an op's own code, on tensors over the caller's buffers. */
#ifndef AMPKIT_RAW_OPS_RAW_CALL_H
#define AMPKIT_RAW_OPS_RAW_CALL_H

#include "tensor/tensor.h"

enum { RAW_MAX_OPERANDS = 9 };

typedef struct raw_call {
    const char *name;
    amp_tensor *operands[RAW_MAX_OPERANDS];
    const char *operand_names[RAW_MAX_OPERANDS];
    int32_t operand_count;
    callback_frame outside;
    const trace_hooks *tracer;
    amp_scope scope;
} raw_call;

/* Between these two a scope is open, and the caller's scopes, stuck error and trace are hidden. The
 * second returns the first error in between, which does not stick. */
void raw_call_begin(raw_call *call, const char *name);
amp_status raw_call_end(raw_call *call);

typedef struct raw_operand {
    const char *name;
    const void *data;
    amp_dtype dtype;
    tensor_shape shape;
    const int64_t *strides; /* NULL if it is dense */
} raw_operand;

/* NULL with an error if the operand is invalid. A result must not overlap itself or what was
 * borrowed before it, so borrow the inputs first. */
amp_tensor *raw_call_input(raw_call *call, raw_operand operand);
amp_tensor *raw_call_result(raw_call *call, raw_operand operand);

/* Each fails with the operands' names, or at once if an error sticks. */
amp_status raw_call_require_float(const raw_call *call, const amp_tensor *tensor);
amp_status raw_call_require_shape(const raw_call *call, const amp_tensor *tensor,
                                  const tensor_shape *shape);

/* It has the type of `like`, or that type's compute type. */
typedef enum raw_widths { RAW_SAME = 1, RAW_UPCAST = 2, RAW_SAME_OR_UPCAST = 3 } raw_widths;
amp_status raw_call_require_dtype(const raw_call *call, const amp_tensor *tensor,
                                  const amp_tensor *like, raw_widths allowed);

#endif
