/* The layouts that PyTorch gives results, and keeping track of them where ours differ.
 *
 * A storage's `torch_layout` has the shape in which its memory is dense, and the strides and offset
 * that PyTorch would have for that. A view's PyTorch layout follows from it. */
#ifndef AMPKIT_TENSOR_TORCH_LAYOUT_H
#define AMPKIT_TENSOR_TORCH_LAYOUT_H

#include "tensor/tensor.h"

/* The tensor's own, unless its storage has a PyTorch layout that can describe this view. */
tensor_layout torch_layout_of(const amp_tensor *tensor);

/* Notes that a gapless tensor, which fills its new storage, would have the layout `torch_layout` in
 * PyTorch. */
amp_status torch_layout_set(amp_tensor *tensor, const tensor_layout *torch_layout);

/* Ties a new copy to the memory of `original`, so that using it after that has changed is an
 * error. Unless `is_snapshot`, so is writing to it while anything else holds that memory. */
void tensor_tie_copy(amp_tensor *copy, const amp_tensor *original, bool is_snapshot);

/* The gapless layout of an elementwise result, as PyTorch orders it. The inputs expand to `shape`.
 */
tensor_layout torch_layout_like(const tensor_shape *shape, amp_tensor *const *inputs,
                                int32_t count);

/* The same from layouts of one shape, whose stride is 0 where they are broadcast. */
tensor_layout layout_ordered_by(const tensor_layout *inputs, int32_t count);

/* Whether PyTorch takes it for images or volumes with their channels last. */
bool torch_layout_is_channels_last(const amp_tensor *tensor);

#endif
