/* Sharing tensors with other libraries, with no copy, through DLPack 1.x.
 *
 * Only CPU memory is shared. The other library can write to it unseen: so autocast
 * does not cache casts of it, and backward hashes what it needs of it, to refuse a change.
 * To look inside the structs, include DLPack's own header.
 */
#ifndef AMPKIT_DLPACK_H
#define AMPKIT_DLPACK_H

#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Describes the tensor's memory, and keeps it alive until whoever gets the struct calls its
 * deleter, on any thread. Its version is 1.1 for float8 and float4, and otherwise 1.0. Memory that
 * was imported with negative strides keeps them, which not every consumer can take. NULL, with
 * AMP_ERR_DEVICE, unless the tensor is on the CPU. */
AMP_API struct DLManagedTensorVersioned *amp_to_dlpack(amp_tensor *tensor);

/* Returns a new reference to a tensor over that memory, and calls the deleter when it is no longer
 * needed. Memory flagged as read-only cannot be changed in place. After a failure the struct is
 * still the caller's: AMP_ERR_UNSUPPORTED for another major version, AMP_ERR_DEVICE,
 * AMP_ERR_DTYPE or AMP_ERR_SHAPE for what ampkit cannot hold, AMP_ERR_ARGUMENT if misaligned. */
AMP_API amp_tensor *amp_from_dlpack(struct DLManagedTensorVersioned *managed);

/* The same with the struct of DLPack 0.x, which cannot describe read-only memory
 * (AMP_ERR_UNSUPPORTED). */
AMP_API struct DLManagedTensor *amp_to_dlpack_unversioned(amp_tensor *tensor);
AMP_API amp_tensor *amp_from_dlpack_unversioned(struct DLManagedTensor *managed);

#ifdef __cplusplus
}
#endif

#endif
