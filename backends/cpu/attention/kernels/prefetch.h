/* Prefetching the next KV head's operands while this one's matmuls run.
 *
 * A head's rows are short and lie far apart, so the hardware does not predict them, and with a few
 * hundred tokens waiting for them would take a fifth of the time. Asking for all at once stalls as
 * long, so the microkernel asks for a few before each tile. */
#ifndef AMPKIT_CPU_ATTENTION_PREFETCH_H
#define AMPKIT_CPU_ATTENTION_PREFETCH_H

#include "cpu/attention/kernels/grid.h"

#define prefetcher_for SIMD_NAME(attention_prefetcher_for)
#define prefetch_rows SIMD_NAME(attention_prefetch_rows)

/* One that is zeroed fetches nothing. */
typedef struct prefetcher {
    attention_task next;
    int64_t matrices_left;
    amp_matrix rest; /* of the current matrix */
} prefetcher;

prefetcher prefetcher_for(const attention_task *task);
void prefetch_rows(prefetcher *self, int64_t count);

#endif
