/* A matmul's right-hand operand in host memory, with the panels that the CPU packed from it. */
#ifndef AMPKIT_DEVICE_PACKED_MATRIX_H
#define AMPKIT_DEVICE_PACKED_MATRIX_H

#include "base/object.h"
#include "base/pool.h"

#include <ampkit/raw.h>

/* It never changes, so threads may share it. */
struct amp_packed_matrix {
    object object;
    amp_matrix matrix; /* other engines, and the fallback to fp32, read this */
    amp_matmul_mode mode;
    const struct matmul_engine *engine;
    pool_block *panels;
    pool_block *copy; /* the matrix's memory, if that is its own */
};

/* A reference that no scope owns. It takes over `copy`, a block of the host's, even if it fails.
 * Without one, the caller must keep the matrix unchanged for as long as it uses the result. */
amp_packed_matrix *packed_matrix_new(amp_matrix matrix, amp_matmul_mode mode, pool_block *copy);

#endif
