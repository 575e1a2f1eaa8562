/* How a matmul is partitioned for a tiled engine. */
#ifndef AMPKIT_CPU_MATMUL_PLAN_H
#define AMPKIT_CPU_MATMUL_PLAN_H

#include "cpu/matmul/engine.h"

/* A *slab* is as much of `b` as is packed at once: some blocks of some columns. Slabs follow from
 * b's shape alone, so a result's bits depend on neither the threads nor the rows of `a`. */
typedef struct slab_plan {
    int64_t block_k, blocks, cols; /* those at the edges may be smaller */
    int64_t down, across;          /* slabs in `b` */
    int64_t a_panel_bytes, b_panel_bytes;
    int64_t bytes; /* of a slab: its blocks' states, and then their panels */
} slab_plan;

/* A task multiplies a *strip* of rows by some of a slab's columns. */
typedef struct task_plan {
    int32_t threads; /* on one matrix */
    int64_t rows, cols;
    /* Where K takes several slabs, sums are kept between them for so many rows at a time. */
    int64_t band_rows;
    /* If no threads work together on a slab: how many matrices make a task. Else 0. */
    int64_t matrices;
    /* Above 1, so many threads each pack a small slab for themselves, and take a share of its
     * tasks. They then never wait for one another, or read from another core's cache. */
    int32_t shares;
} task_plan;

slab_plan plan_slabs(const matmul_engine *engine, int64_t k_size, int64_t cols);
task_plan plan_tasks(const matmul_problem *problem, const slab_plan *slabs, int32_t threads);

/* `threads`, or 1 if so many multiply-adds are not worth waking the others for. */
int32_t plan_threads(double work, int32_t threads);

#endif
