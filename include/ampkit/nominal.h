/* For bindings that must share memory exactly where PyTorch does.
 *
 * Strides decide whether a reshape is a view or a copy. A result has the strides that PyTorch
 * gives it, unless another layout is faster: convolutions and pools put the channels last. The
 * strides that it would have had are its "nominal" ones, and these calls go by them.
 * Each that returns a tensor returns a new reference.
 */
#ifndef AMPKIT_NOMINAL_H
#define AMPKIT_NOMINAL_H

#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where a tensor lies in its memory, in elements. This struct never grows. */
typedef struct amp_placement {
    uint64_t memory; /* the same for live tensors that share it, and for no others */
    int64_t offset;
    int64_t strides[AMP_MAX_DIMS];
    bool is_contiguous;
} amp_placement;

/* The tensor's nominal placement. */
AMP_API amp_status amp_nominal_placement(const amp_tensor *tensor, amp_placement *placement);

/* amp_view() if the nominal strides allow a view, and otherwise a copy. */
AMP_API amp_tensor *amp_nominal_reshape(amp_tensor *x, const int64_t *shape, int32_t ndim);

/* A contiguous tensor. If x is nominally contiguous it is x, or a copy that is checked as
 * amp_view()'s is; otherwise it is a plain copy. */
AMP_API amp_tensor *amp_nominal_contiguous(amp_tensor *x);

/* Always a copy, with its dimensions in x's nominal order. `device` NULL keeps x's.
 * AMP_ERR_DEVICE or AMP_ERR_DTYPE if that is absent or cannot hold the type. */
AMP_API amp_tensor *amp_nominal_clone(amp_tensor *x, const char *device);

/* ---- Copying or saving tensors so that those which share memory still do ---- */

/* All the memory that `tensor` is placed in, as a vector in nominal order with no history; for
 * reading only, since it may be a copy. AMP_ERR_UNSUPPORTED for another library's memory that was
 * lent with a negative stride. */
AMP_API amp_tensor *amp_nominal_memory(const amp_tensor *tensor);

/* A leaf over `memory`, a contiguous vector, at the placement's offset and strides.
 * AMP_ERR_SHAPE if one of those is negative or it would reach past the end. */
AMP_API amp_tensor *amp_place(const amp_tensor *memory, const int64_t *shape, int32_t ndim,
                              const amp_placement *placement);

#ifdef __cplusplus
}
#endif

#endif
