#include "core/faulty_heap.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

static _Atomic int64_t successes_left, failures_left, failed, live_blocks;

void heap_fail_after(int64_t successes, int64_t failures)
{
    successes_left = successes;
    failures_left = failures;
    failed = 0;
}

bool heap_stop_failing(void)
{
    failures_left = 0;
    return failed > 0;
}

int64_t heap_live_blocks(void)
{
    return live_blocks;
}

static bool should_fail(void)
{
    if (failures_left == 0 || successes_left-- > 0)
        return false;
    failures_left--;
    failed++;
    return true;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

/* The linker chooses the symbols' names, which C reserves. */
void *real_malloc(size_t bytes) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t bytes) __asm__("__real_calloc");
void *real_realloc(void *block, size_t bytes) __asm__("__real_realloc");
int real_memalign(void **block, size_t alignment, size_t bytes) __asm__("__real_posix_memalign");
void real_free(void *block) __asm__("__real_free");
void *wrap_malloc(size_t bytes) __asm__("__wrap_malloc");
void *wrap_calloc(size_t count, size_t bytes) __asm__("__wrap_calloc");
void *wrap_realloc(void *block, size_t bytes) __asm__("__wrap_realloc");
int wrap_memalign(void **block, size_t alignment, size_t bytes) __asm__("__wrap_posix_memalign");
void wrap_free(void *block) __asm__("__wrap_free");

void *wrap_malloc(size_t bytes)
{
    return should_fail() ? NULL : counted(real_malloc(bytes));
}

void *wrap_calloc(size_t count, size_t bytes)
{
    return should_fail() ? NULL : counted(real_calloc(count, bytes));
}

void *wrap_realloc(void *block, size_t bytes)
{
    if (!block)
        return wrap_malloc(bytes);
    return should_fail() ? NULL : real_realloc(block, bytes);
}

int wrap_memalign(void **block, size_t alignment, size_t bytes)
{
    int status = should_fail() ? ENOMEM : real_memalign(block, alignment, bytes);
    live_blocks += status == 0;
    return status;
}

void wrap_free(void *block)
{
    live_blocks -= block != NULL;
    real_free(block);
}
