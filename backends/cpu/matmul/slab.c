#include "cpu/matmul/slab.h"

#include "base/parallel.h"

/* Fewer are packed sooner than other threads wake. */
enum { MIN_SHARED_ELEMENTS = 1 << 15 };

typedef struct pack_job {
    const matmul_slab *slab;
    const pack_scratch *scratch;
} pack_job;

pack_scratch pack_scratch_take(arena *scratch, const matmul_engine *engine, const slab_plan *plan,
                               int32_t threads)
{
    pack_scratch taken = {.staging_floats = STAGED_LINES * staged_k(plan->block_k)};
    taken.prepare = arena_take(scratch, 1, engine->prepare_bytes);
    taken.staging = ARENA_TAKE(scratch, float, threads *taken.staging_floats);
    return taken;
}

void slab_locate(matmul_slab *slab, const matmul_problem *problem, char *memory)
{
    const slab_plan *plan = slab->plan;
    int64_t k = slab->down * plan->blocks * plan->block_k;
    int64_t panels_bytes = ceil_div(plan->cols, PANEL_LINES) * plan->b_panel_bytes;
    char *panels = memory + plan->blocks * slab->engine->state_bytes;
    amp_matrix b =
        matrix_rows(matrix_transposed(problem->b), slab->across * plan->cols, plan->cols);
    for (slab->count = 0; slab->count < plan->blocks && k < b.cols; k += plan->block_k) {
        int64_t i = slab->count++;
        matmul_block *block = &slab->blocks[i];
        block->problem = problem;
        block->a = matrix_cols(problem->a, k, plan->block_k);
        block->b = matrix_cols(b, k, plan->block_k);
        block->first_k = k;
        block->state = memory + i * slab->engine->state_bytes;
        block->b_panels = panels + i * panels_bytes;
        block->a_panel_bytes = plan->a_panel_bytes;
        block->b_panel_bytes = plan->b_panel_bytes;
    }
    for (int64_t i = 0; i < slab->count; i++) {
        slab->blocks[i].first = slab->blocks;
        slab->blocks[i].end = slab->blocks + slab->count;
    }
}

static void pack_task(void *context, int64_t task, int32_t worker)
{
    const pack_job *job = context;
    const matmul_slab *slab = job->slab;
    float *staging = job->scratch->staging + worker * job->scratch->staging_floats;
    int64_t first = task / slab->count * STAGED_LINES;
    const matmul_block *block = &slab->blocks[task % slab->count];
    slab->engine->pack_b(block->b_panels + first / PANEL_LINES * block->b_panel_bytes,
                         matrix_rows(block->b, first, STAGED_LINES), block, staging);
}

void slab_pack(const matmul_slab *slab, const pack_scratch *scratch, int32_t threads)
{
    if (slab->count == 0)
        return;
    const amp_matrix *b = &slab->blocks[0].b;
    if (slab->engine->prepare)
        slab->engine->prepare(slab->blocks, slab->count, scratch->prepare, threads);
    parallel_for(slab->count * ceil_div(b->rows, STAGED_LINES),
                 b->rows * b->cols < MIN_SHARED_ELEMENTS ? 1 : threads, pack_task,
                 &(pack_job){slab, scratch});
}
