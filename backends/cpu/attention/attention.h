/* The CPU's fused attention. */
#ifndef AMPKIT_CPU_ATTENTION_H
#define AMPKIT_CPU_ATTENTION_H

#include "cpu/isa.h"

#include <ampkit/backend.h>

/* They serve both attention and general_attention. Forward's statistics may be absent. */
amp_status cpu_attention(amp_backend_device host, const amp_attention_launch *launch);
amp_status cpu_attention_backward(amp_backend_device host, const amp_attention_launch *launch);

/* A launch, and how it is run. A *head* is a matrix of the stack, and a *KV head* one of k and v.
 * The queries of a KV head's group are split into *blocks*, which are distributed over its
 * *slices*. */
typedef struct attention_plan {
    amp_attention_launch launch; /* its group is at least 1 */
    const int64_t *first_key;    /* of each query; or NULL */
    int64_t heads, blocks, slices;
    bool bf16_pairs; /* the matmuls run on bfloat16 dot instructions */
} attention_plan;

/* One thread's work: a slice of a KV head. */
typedef struct attention_task {
    const attention_plan *plan;
    int64_t kv_head, slice;
    bool next_head_follows; /* on the same thread */
    void *scratch;
    void *sums; /* backward's: those of all the KV head's slices, one after another */
} attention_task;

typedef struct attention_pass {
    int64_t (*count_blocks)(const amp_attention_launch *launch); /* of one KV head */
    int64_t (*scratch_bytes)(const attention_plan *plan);        /* a multiple of 64 */
    void (*run)(const attention_task *task);
    /* Backward only. Each slice keeps fp32 sums for the gradients of k and v. Once all have run,
     * finish() adds those up and stores them, for the slice's share of the keys. */
    int64_t (*sums_bytes)(const attention_plan *plan);
    void (*finish)(const attention_task *task);
} attention_pass;

/* kernels/ provides these once per instruction set. Decode is forward for a few queries. */
ISA_DECLARE(attention_pass, attention_forward);
ISA_DECLARE(attention_pass, attention_backward);
ISA_DECLARE(attention_pass, attention_decode);

enum { DECODE_MAX_QUERIES = 4 };

#endif
