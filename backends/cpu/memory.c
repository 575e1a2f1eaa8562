#include "cpu/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#define CACHE_LINE ((size_t)64)
#define HUGE_PAGE ((size_t)2 << 20)

void *cpu_allocate(size_t bytes)
{
    bool huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    /* Only advice. It saves page faults, and TLB misses when a matrix is read by columns. */
    if (huge)
        madvise(memory, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return memory;
}

static void *allocate_scratch(void *owner, size_t bytes)
{
    (void)owner;
    return cpu_allocate(bytes);
}

static void free_scratch(void *owner, void *handle)
{
    (void)owner;
    free(handle);
}

static pool scratch = {
    .allocate = allocate_scratch, .deallocate = free_scratch, .is_scratch = true};

pool_block *cpu_scratch_acquire(int64_t bytes)
{
    return pool_acquire(&scratch, bytes, "cpu (working memory)");
}

void cpu_scratch_release(pool_block *block)
{
    pool_release(&scratch, block);
}

void cpu_scratch_empty_cache(void)
{
    pool_empty_cache(&scratch);
}
