/* Software prefetch, for access patterns that the processor would not predict. */
#ifndef AMPKIT_CPU_KERNELS_PREFETCH_H
#define AMPKIT_CPU_KERNELS_PREFETCH_H

#include <stdint.h>

enum { CACHE_LINE = 64 };

/* Into the second-level cache, since the first holds the kernel's temporaries. */
static inline void prefetch(const char *start, int64_t bytes)
{
    for (int64_t byte = 0; byte < bytes; byte += CACHE_LINE)
        __builtin_prefetch(start + byte, 0, 2);
}

#endif
