/* Runs a tiled engine. */
#ifndef AMPKIT_CPU_MATMUL_LOOPS_H
#define AMPKIT_CPU_MATMUL_LOOPS_H

#include "cpu/matmul/engine.h"

/* Sets `fell_back` to the multiply-adds that fell back to fp32. Fails only when memory runs out,
 * and has then written nothing. */
amp_status loops_run(const matmul_engine *engine, const matmul_problem *problem,
                     uint64_t *fell_back);

#endif
