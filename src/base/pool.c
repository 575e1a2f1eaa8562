#include "base/pool.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/thread.h"

#include <inttypes.h>

#define MIB ((int64_t)1 << 20)
#define MAX_BLOCK_BYTES ((int64_t)1 << 60)

enum { SMALLEST_BLOCK_BYTES = 64 };
enum { BY_SIZE, BY_AGE };

static int64_t cache_limit = -1; /* as the user set it */

__attribute__((constructor)) static void read_cache_limit(void)
{
    const char *text = getenv("AMPKIT_CACHE_MB");
    char *end = NULL;
    long long megabytes = text ? strtoll(text, &end, 10) : -1;
    if (megabytes >= 0 && end != text && *end == '\0')
        cache_limit = min_int(megabytes, MAX_BLOCK_BYTES / MIB) * MIB;
}

static int64_t limit_of(const pool *self)
{
    if (cache_limit >= 0)
        return cache_limit;
    return self->is_device_memory ? MAX_BLOCK_BYTES : 4096 * MIB;
}

/* Eight sizes to each power of two, so that at most an eighth is wasted. With no cache,
 * sizes are exact, which lets memory checkers see overruns. */
static int64_t capacity_for(int64_t bytes)
{
    if (cache_limit == 0)
        return max_int(bytes, 1);
    bytes = max_int(bytes, SMALLEST_BLOCK_BYTES);
    int octave = 63 - __builtin_clzll((uint64_t)bytes);
    return round_up(bytes, (int64_t)1 << (octave - 3));
}

static pool_queue *size_queue(pool *self, int64_t capacity)
{
    int octave = 63 - __builtin_clzll((uint64_t)max_int(capacity, SMALLEST_BLOCK_BYTES));
    return &self->by_size[(int64_t)octave * 8 + (capacity >> (octave - 3) & 7)];
}

static void enqueue(pool_queue *queue, pool_block *block, int kind)
{
    block->links[kind] = (pool_links){.older = queue->newest};
    *(queue->newest ? &queue->newest->links[kind].newer : &queue->oldest) = block;
    queue->newest = block;
}

static void dequeue(pool_queue *queue, const pool_block *block, int kind)
{
    pool_links links = block->links[kind];
    *(links.newer ? &links.newer->links[kind].older : &queue->newest) = links.older;
    *(links.older ? &links.older->links[kind].newer : &queue->oldest) = links.newer;
}

static void take_from_cache(pool *self, const pool_block *block)
{
    dequeue(size_queue(self, block->capacity), block, BY_SIZE);
    dequeue(&self->by_age, block, BY_AGE);
    self->bytes_cached -= block->capacity;
}

static void note_use(pool *self, pool_block *block, int64_t bytes)
{
    block->bytes = bytes;
    self->bytes_in_use += bytes;
    self->capacity_in_use += block->capacity;
    self->peak_bytes_in_use = max_int(self->peak_bytes_in_use, self->bytes_in_use);
    self->high_water = max_int(self->high_water, self->bytes_in_use);
}

static void free_block(pool *self, pool_block *block)
{
    self->deallocate(self->owner, block->handle);
    free(block);
}

/* Frees the oldest blocks until no more than `kept` bytes are cached. */
static void trim(pool *self, int64_t kept)
{
    for (;;) {
        global_lock();
        pool_block *block = self->bytes_cached > kept ? self->by_age.oldest : NULL;
        /* The analyser misses that the oldest block has no older one, and so leaves the queue. */
        if (block)
            take_from_cache(self, block); // NOLINT(clang-analyzer-unix.Malloc)
        global_unlock();
        if (!block)
            return;
        free_block(self, block);
    }
}

/* A cached block fits only one size, so a step that uses many sizes needs far more than its peak.
 * With a lower limit, a device would synchronize for each freed block at every step. */
static int64_t most_to_hold(const pool *self, int64_t peak)
{
    return (self->is_device_memory ? 4 * peak : peak + peak / 4) + 32 * MIB;
}

/* Rounding up may be what passes a driver's largest allocation, or the room that is left. So the
 * last try is of the exact size, and only its error stands. */
static pool_block *allocate_block(pool *self, int64_t capacity, int64_t bytes)
{
    pool_block *block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    error_state before = *error_thread_state();
    block->capacity = capacity;
    block->handle = self->allocate(self->owner, (size_t)capacity);
    if (!block->handle) {
        trim(self, 0);
        block->handle = self->allocate(self->owner, (size_t)capacity);
    }
    if (!block->handle && bytes > SMALLEST_BLOCK_BYTES && bytes < capacity) {
        *error_thread_state() = before;
        block->capacity = bytes;
        block->handle = self->allocate(self->owner, (size_t)bytes);
    }
    if (block->handle)
        return block;
    free(block);
    return NULL;
}

static pool_block *find_cached(pool *self, int64_t capacity)
{
    const pool_queue *queue = size_queue(self, capacity);
    while (self->is_scratch && !queue->newest && queue + 1 < self->by_size + POOL_SIZE_CLASSES)
        queue++;
    return queue->newest;
}

pool_block *pool_acquire(pool *self, int64_t bytes, const char *place)
{
    int64_t capacity = capacity_for(min_int(bytes, MAX_BLOCK_BYTES));
    global_lock();
    pool_block *block = find_cached(self, capacity);
    if (block) {
        take_from_cache(self, block);
        note_use(self, block, bytes);
    }
    int64_t in_use = self->bytes_in_use;
    int64_t peak = max_int(self->high_water, in_use + min_int(bytes, MAX_BLOCK_BYTES));
    int64_t room_for_cache = most_to_hold(self, peak) - self->capacity_in_use - capacity;
    global_unlock();
    if (block)
        return block;

    trim(self, self->is_scratch ? 0 : max_int(room_for_cache, 0));
    uint64_t errors_before = error_thread_state()->serial;
    block = bytes <= MAX_BLOCK_BYTES ? allocate_block(self, capacity, bytes) : NULL;
    if (!block && error_thread_state()->serial != errors_before)
        return NULL; /* the allocator has named a cause other than a lack of room */
    if (!block)
        return FAIL_NULL(AMP_ERR_MEMORY,
                         "out of memory on %s: cannot allocate %" PRId64
                         " bytes beside the %" PRId64 " in use",
                         place, bytes, in_use);
    global_lock();
    note_use(self, block, bytes);
    global_unlock();
    return block;
}

void pool_release(pool *self, pool_block *block)
{
    if (!block)
        return;
    bool cached = block->capacity <= limit_of(self);
    global_lock();
    self->bytes_in_use -= block->bytes;
    self->capacity_in_use -= block->capacity;
    if (cached) {
        enqueue(size_queue(self, block->capacity), block, BY_SIZE);
        enqueue(&self->by_age, block, BY_AGE);
        self->bytes_cached += block->capacity;
    }
    bool over_limit = self->bytes_cached > limit_of(self);
    global_unlock();
    if (!cached)
        free_block(self, block);
    else if (over_limit)
        trim(self, limit_of(self));
}

void pool_empty_cache(pool *self)
{
    trim(self, 0);
    global_lock();
    self->high_water = self->bytes_in_use;
    global_unlock();
}
