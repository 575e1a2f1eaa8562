/* How a matmul is cut into work for threads.
 *
 * Each thread takes a whole patch of the result, and packs both operands for itself. Patches
 * in a row or column repeat some packing, a few percent of the work; in return threads share
 * nothing and never wait, and the guard sees all that it must judge in one place. */
#ifndef AMPKIT_CPU_MATMUL_PARTITION_H
#define AMPKIT_CPU_MATMUL_PARTITION_H

#include "cpu/matmul/kernel_set.h"

typedef struct matmul_partition {
    int64_t rows, cols;   /* of a patch; those at the edges may be smaller */
    int64_t down, across; /* patches in one result */
    int64_t patches;      /* in the whole batch */
    int64_t patches_per_task;
} matmul_partition;

matmul_partition matmul_partition_for(const matmul_product *product, int64_t batch,
                                      const matmul_kernel_set *kernels, int32_t threads);

#endif
