/* Autocast's casts, and the thread's cache of cast weights. */
#ifndef AMPKIT_AUTOCAST_CAST_H
#define AMPKIT_AUTOCAST_CAST_H

#include "tensor/tensor.h"

#include <ampkit/raw.h>

/* `tensor` as `dtype`, valid until the open scope ends. The copy is plain data with no history:
 * the op that uses it sends its gradient straight to `tensor`, so the gradients of a weight's
 * many uses are summed in float32. */
amp_tensor *autocast_cast(amp_tensor *tensor, amp_dtype dtype);

/* A weight's cast, which the thread keeps while the weight is unchanged. */
typedef struct cached_cast cached_cast;

bool autocast_caches(const amp_tensor *tensor, amp_dtype dtype);

/* The cache entry in which autocast_cast() has just stored its result, or NULL. It is valid until
 * the next cast. */
cached_cast *autocast_find_cast(const amp_tensor *tensor, amp_dtype dtype);

/* For a deferred launch: the first gives a key that outlives the cache entry. The second finds the
 * entry again, or gives NULL if this thread's cache no longer has `cast`. NULL gives NULL. */
const void *autocast_cast_key(const cached_cast *self);
cached_cast *autocast_find_cast_again(const void *key, const amp_tensor *cast);

/* The cast packed as `matrix`, a view of it in host memory; borrowed. NULL on its first use, which
 * may be its only one, and for another view or mode than the first use had. */
amp_status autocast_pack(cached_cast *self, amp_matrix matrix, amp_matmul_mode mode,
                         const amp_packed_matrix **packed);

#endif
