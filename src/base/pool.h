/* A caching allocator over any kind of memory. Fresh memory costs a page fault per page,
 * about as much as a pass over it, so freed blocks are kept for reuse.
 *
 * In use and cached together stay within 1.25 times the peak use (4 times for device memory) plus
 * 32 MiB, and the cache alone within AMPKIT_CACHE_MB (4096 for host memory). Threads may share a
 * pool. */
#ifndef AMPKIT_BASE_POOL_H
#define AMPKIT_BASE_POOL_H

#include <ampkit/core.h>

enum { POOL_SIZE_CLASSES = 64 * 8 };

typedef struct pool_block pool_block;

typedef struct pool_links {
    pool_block *newer, *older;
} pool_links;

typedef struct pool_queue {
    pool_block *newest, *oldest;
} pool_queue;

struct pool_block {
    void *handle;
    int64_t bytes; /* as requested */
    int64_t capacity;
    pool_links links[2]; /* among the cached blocks of its size, and among all of them */
};

/* Set the first five fields and zero the rest. */
typedef struct pool {
    void *(*allocate)(void *owner, size_t bytes);
    void (*deallocate)(void *owner, void *handle);
    void *owner;
    bool is_device_memory; /* freeing it synchronizes, so cache all that a step uses */
    bool is_scratch; /* blocks are held briefly, so a larger one serves, and replaces the smaller */
    int64_t bytes_in_use, peak_bytes_in_use, bytes_cached;
    int64_t capacity_in_use;
    int64_t high_water; /* the peak since the cache was last emptied */
    pool_queue by_size[POOL_SIZE_CLASSES], by_age;
} pool;

/* NULL, with AMP_ERR_MEMORY, if there is no room even with the cache emptied. `place`
 * names the memory in that message. */
pool_block *pool_acquire(pool *self, int64_t bytes, const char *place);

/* NULL is ignored. */
void pool_release(pool *self, pool_block *block);

void pool_empty_cache(pool *self);

#endif
