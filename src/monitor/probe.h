/* Looking into tensors on any device. Everything here needs an open scope, waits for the device,
 * and reports a failure as the scope's sticky error. */
#ifndef AMPKIT_MONITOR_PROBE_H
#define AMPKIT_MONITOR_PROBE_H

#include "dispatch/op.h"

/* From harmless to worst. -inf ranks lowest since it is how masks are written. */
typedef enum nonfinite_kind {
    ALL_FINITE,
    MINUS_INFINITY,
    PLUS_INFINITY,
    NOT_A_NUMBER
} nonfinite_kind;

typedef struct extent {
    double largest; /* finite magnitude */
    nonfinite_kind worst;
} extent;

/* Of every element of a floating-point tensor. */
extent extent_of(amp_tensor *tensor);

enum { SAMPLE_SIZE = 4096 };

/* A stride that takes at most `wanted` of `total` items. It shares no factor with any dimension,
 * and so visits all rows, columns and channels alike; nor does it keep to a square's diagonal. */
int64_t sampling_stride(int64_t total, int64_t wanted);

/* A few thousand evenly spaced elements, or all of a smaller tensor. */
typedef struct sample {
    const float *values;
    int64_t count; /* 0 after a failure */
    double weight; /* how many elements each stands for */
} sample;

sample sample_of(amp_tensor *tensor);

/* The same elements of `count` tensors of one shape. */
void samples_of(amp_tensor *const *tensors, int32_t count, sample *samples);

/* A view of a few dozen of a matrix's rows: the same ones of any that has as many. */
amp_tensor *some_rows(const amp_tensor *matrix);

/* Runs an op again in float32, with no autocast and no record, and gives all its outputs. With
 * `clamped`, its inputs are clamped to [-1, 1], which keeps their signs and zeros. */
amp_status rerun_in_float32(const op_call *call, bool clamped, amp_tensor **outputs);

static inline bool is_floating_tensor(const amp_tensor *tensor)
{
    return !amp_is_none(tensor) && amp_dtype_is_floating(tensor->dtype) &&
           !dtype_is_packed(tensor->dtype);
}

#endif
