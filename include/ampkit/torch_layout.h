/* For bindings that must share memory exactly where PyTorch does.
 *
 * Strides decide whether a reshape is a view or a copy. A result has the strides that PyTorch gives
 * it, unless another layout is faster: convolutions and pools put the channels last. It then also
 * records the strides that PyTorch would report, its "PyTorch strides", which these calls use. Each
 * that returns a tensor returns a new reference.
 */
#ifndef AMPKIT_TORCH_LAYOUT_H
#define AMPKIT_TORCH_LAYOUT_H

#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A tensor's storage, with its offset and strides in elements. The struct's layout is fixed. */
typedef struct amp_torch_layout {
    uint64_t storage_id; /* an id: equal for live tensors if and only if they share storage */
    int64_t offset;
    int64_t strides[AMP_MAX_DIMS];
    bool is_contiguous;
} amp_torch_layout;

/* The storage, offset and strides that PyTorch would report for the tensor. */
AMP_API amp_status amp_torch_get_layout(const amp_tensor *tensor, amp_torch_layout *layout);

/* amp_view() if the PyTorch strides allow a view, and otherwise a copy. */
AMP_API amp_tensor *amp_torch_reshape(amp_tensor *x, const int64_t *shape, int32_t ndim);

/* A contiguous tensor. If x is contiguous by its PyTorch strides, it is x, or a copy that is
 * checked as amp_view()'s is; otherwise it is a plain copy. */
AMP_API amp_tensor *amp_torch_contiguous(amp_tensor *x);

/* Always a copy, with its dimensions ordered by x's PyTorch strides. `device` NULL keeps x's.
 * AMP_ERR_DEVICE or AMP_ERR_DTYPE if that is absent or cannot hold the type. */
AMP_API amp_tensor *amp_torch_clone(amp_tensor *x, const char *device);

/* ---- Copying or saving tensors so that those which share memory still do ---- */

/* The whole storage of `tensor`, as a detached vector in PyTorch's element order; for reading only,
 * since it may be a copy. AMP_ERR_UNSUPPORTED for another library's memory that was imported with a
 * negative stride. */
AMP_API amp_tensor *amp_torch_storage(const amp_tensor *tensor);

/* A leaf that views `storage`, a contiguous vector, at the layout's offset and strides.
 * AMP_ERR_SHAPE if one of those is negative or it would reach past the end. */
AMP_API amp_tensor *amp_from_storage(const amp_tensor *storage, const int64_t *shape, int32_t ndim,
                                     const amp_torch_layout *layout);

#ifdef __cplusplus
}
#endif

#endif
