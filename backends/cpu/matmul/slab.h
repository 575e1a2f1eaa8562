/* Packing a slab of `b`, which all threads then share. */
#ifndef AMPKIT_CPU_MATMUL_SLAB_H
#define AMPKIT_CPU_MATMUL_SLAB_H

#include "cpu/matmul/arena.h"
#include "cpu/matmul/plan.h"

typedef struct matmul_slab {
    const matmul_engine *engine;
    const slab_plan *plan;
    int64_t down, across; /* which slab it is */
    int64_t count;
    matmul_block blocks[MAX_SLAB_BLOCKS];
} matmul_slab;

/* What packing needs for a while. */
typedef struct pack_scratch {
    void *prepare;
    float *staging; /* `staging_floats` for each thread */
    int64_t staging_floats;
} pack_scratch;

pack_scratch pack_scratch_take(arena *scratch, const matmul_engine *engine, const slab_plan *plan,
                               int32_t threads);

/* Sets the blocks of the slab that `down` and `across` name, which lies in `memory`. */
void slab_locate(matmul_slab *slab, const matmul_problem *problem, char *memory);

void slab_pack(const matmul_slab *slab, const pack_scratch *scratch, int32_t threads);

#endif
