/* The CPU's fused attention. */
#ifndef AMPKIT_CPU_ATTENTION_H
#define AMPKIT_CPU_ATTENTION_H

#include <ampkit/backend.h>

amp_status cpu_attention(amp_backend_device device, const amp_attention_launch *launch);
amp_status cpu_attention_backward(amp_backend_device device, const amp_attention_launch *launch);

/* One thread's work: some queries of one matrix of the stack. */
typedef struct attention_task {
    const amp_attention_launch *launch;
    int64_t head, first_query, end_query;
    void *scratch;
} attention_task;

/* What kernels/ provides, once per instruction set. Backward takes all of a head's queries. */
typedef struct attention_kernels {
    int64_t (*scratch_bytes)(const amp_attention_launch *launch); /* a multiple of 64 */
    void (*forward)(const attention_task *task);
    void (*backward)(const attention_task *task);
} attention_kernels;

extern const attention_kernels attention_kernels_scalar, attention_kernels_neon,
    attention_kernels_avx2, attention_kernels_avx512;

#endif
