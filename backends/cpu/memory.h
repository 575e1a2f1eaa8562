/* The CPU's large allocations. */
#ifndef AMPKIT_CPU_MEMORY_H
#define AMPKIT_CPU_MEMORY_H

#include "base/pool.h"

#include <ampkit/backend.h>

/* Aligned to 64 bytes, and backed by huge pages when large. NULL, with no error recorded,
 * on failure. free() frees it. */
void *cpu_allocate(size_t bytes);

/* Working memory for one kernel call, at `block->handle`, from a pool of its own.
 * NULL with AMP_ERR_MEMORY on failure. */
pool_block *cpu_scratch_acquire(int64_t bytes);
void cpu_scratch_release(pool_block *block);
void cpu_scratch_empty_cache(void);

static inline char *cpu_address(amp_buffer buffer)
{
    return buffer.handle ? (char *)buffer.handle + buffer.offset : NULL;
}

#endif
