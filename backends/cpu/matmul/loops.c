/* The matmul's whole loop nest:
 *
 *     for each matrix of the batch                   in parallel, if they are small
 *       for each slab of b's columns
 *         for each band of rows                      only one, unless K takes several slabs
 *           for each slab along K
 *             pack the slab                          in parallel if large; it stays in L3
 *             for each strip of rows                 in parallel
 *               pack the strip                       it stays in this thread's L2 cache
 *               for each tile, down and then across
 *                 for each block: multiply, and fall back to fp32 where the engine asks
 *                 store the tile, after the last slab along K
 *             threads with no strip left take columns of tiles from the others
 */
#include "cpu/matmul/loops.h"

#include "base/error.h"
#include "base/parallel.h"
#include "cpu/matmul/epilogue.h"
#include "cpu/matmul/fallback.h"
#include "cpu/matmul/packed.h"
#include "cpu/matmul/slab.h"
#include "cpu/memory.h"

#include <sched.h>
#include <string.h>

enum { TILE_SUMS = PANEL_LINES * TILE_COLS };

/* A thread's strip of `a`, block after block. */
typedef struct strip {
    /* Columns of tiles. Any thread may take one. */
    _Alignas(CACHE_LINE) _Atomic int64_t untaken;
    _Atomic int64_t unfinished;
    int64_t row, col, rows, cols; /* its task, in the band and the slab */
    char *panels;
    int64_t block_bytes;
    fallback_panels fallback[MAX_SLAB_BLOCKS];
} strip;

/* What is the same for every matrix of the batch. */
typedef struct batch_job {
    const matmul_problem *problem;
    const matmul_kernels *kernels;
    const matmul_engine *engine;
    slab_plan slabs;
    task_plan tasks;
    char *scratch;
    int64_t scratch_bytes; /* of a matrix_job */
    _Atomic uint64_t fell_back;
} batch_job;

/* One matrix, and the threads that work on it. */
typedef struct matrix_job {
    batch_job *batch;
    matmul_problem problem;
    int64_t index, share;
    matmul_slab slab;
    int64_t first_row, rows, cols; /* the band, and the slab's width */
    int64_t tasks_across, task_end;
    _Atomic int64_t tasks_taken, tasks_packed;
    /* Scratch memory. */
    char *slab_memory;
    pack_scratch packing;
    fallback_panels fallback[MAX_SLAB_BLOCKS];
    float *kept_sums; /* the band's tiles, if K takes several slabs */
    strip *strips;    /* for each thread */
} matrix_job;

/* ---- Scratch memory ---- */

static strip strip_take(arena *scratch, const batch_job *batch)
{
    const slab_plan *slabs = &batch->slabs;
    strip taken = {.block_bytes = batch->tasks.rows / PANEL_LINES * slabs->a_panel_bytes};
    taken.panels = arena_take(scratch, slabs->blocks, taken.block_bytes);
    for (int64_t i = 0; i < slabs->blocks && batch->engine->kind == ENGINE_FAST; i++)
        taken.fallback[i] = fallback_take(scratch, batch->tasks.rows, slabs->block_k);
    return taken;
}

static void job_take(matrix_job *job, arena *scratch)
{
    const batch_job *batch = job->batch;
    const slab_plan *slabs = &batch->slabs;
    const task_plan *tasks = &batch->tasks;
    job->strips = ARENA_TAKE(scratch, strip, tasks->threads);
    job->packing = pack_scratch_take(scratch, batch->engine, slabs, tasks->threads);
    for (int32_t i = 0; i < tasks->threads; i++) {
        strip taken = strip_take(scratch, batch);
        if (job->strips)
            job->strips[i] = taken;
    }
    if (!batch->problem->packed_b)
        job->slab_memory = arena_take(scratch, 1, slabs->bytes);
    if (slabs->down > 1)
        job->kept_sums =
            ARENA_TAKE(scratch, float,
                       round_up(tasks->band_rows, PANEL_LINES) * round_up(slabs->cols, TILE_COLS));
    /* Last, since it is seldom touched. */
    for (int64_t i = 0; i < slabs->blocks && batch->engine->kind == ENGINE_FAST; i++)
        job->fallback[i] = fallback_take(scratch, slabs->cols, slabs->block_k);
}

/* ---- A task ---- */

/* Prefetches the cache lines of the result that a tile will store, so that they arrive while it is
 * summed. */
static void prefetch_result(const amp_matrix *out, const matmul_sums *sums)
{
    if (out->col_stride != 1)
        return;
    int64_t bytes = float_bytes(out->dtype);
    const char *row = matrix_at(out, sums->row, sums->col);
    for (int64_t i = 0; i < sums->rows; i++) {
        const char *first = row + i * out->row_stride * bytes;
        for (int64_t offset = 0; offset < sums->cols * bytes; offset += CACHE_LINE)
            __builtin_prefetch(first + offset, 1, 2);
    }
}

/* `panel` is the place in the strip of the tile's panel of `a`. */
static void add_blocks(const matrix_job *job, strip *own, int64_t panel, matmul_tile *tile)
{
    for (int64_t i = 0; i < job->slab.count; i++) {
        const matmul_block *block = tile->block = &job->slab.blocks[i];
        tile->a = own->panels + i * own->block_bytes + panel * block->a_panel_bytes;
        tile->b = block->b_panels + tile->col / PANEL_LINES * block->b_panel_bytes;
        tile->has_sums = block->first_k > 0;
        tile_fallback left = job->slab.engine->multiply(tile);
        if (left.rows | left.cols)
            atomic_fetch_add_explicit(&job->batch->fell_back,
                                      fallback_multiply(tile, left, &own->fallback[i], panel),
                                      memory_order_relaxed);
    }
}

/* `row` is in the band, and `col` in the slab. */
static void run_tile(const matrix_job *job, strip *own, int64_t panel, int64_t row, int64_t col)
{
    const slab_plan *slabs = job->slab.plan;
    _Alignas(CACHE_LINE) float brief[TILE_SUMS];
    matmul_sums sums = {.data = brief,
                        .stride = TILE_COLS,
                        .row = job->first_row + row,
                        .col = job->slab.across * slabs->cols + col,
                        .rows = min_int(PANEL_LINES, job->rows - row),
                        .cols = min_int(TILE_COLS, job->cols - col)};
    if (job->kept_sums)
        sums.data = job->kept_sums + row * round_up(job->cols, TILE_COLS) + col * PANEL_LINES;
    if (job->slab.count == 0) /* K is 0 */
        memset(brief, 0, sizeof brief);
    bool is_last = job->slab.down == slabs->down - 1;
    if (is_last)
        prefetch_result(&job->problem.out, &sums);
    add_blocks(job, own, panel,
               &(matmul_tile){.row = sums.row,
                              .col = col,
                              .rows = sums.rows,
                              .panels = ceil_div(sums.cols, PANEL_LINES),
                              .sums = sums.data});
    if (is_last)
        job->batch->kernels->store(&job->problem, &sums);
}

static void pack_strip(const matrix_job *job, int64_t task, int64_t worker)
{
    const task_plan *tasks = &job->batch->tasks;
    const matmul_slab *slab = &job->slab;
    strip *own = &job->strips[worker];
    own->row = task / job->tasks_across * tasks->rows;
    own->col = task % job->tasks_across * tasks->cols;
    own->rows = min_int(tasks->rows, job->rows - own->row);
    own->cols = min_int(tasks->cols, job->cols - own->col);
    for (int64_t i = 0; i < slab->count; i++) {
        fallback_reset(&own->fallback[i]);
        slab->engine->pack_a(own->panels + i * own->block_bytes,
                             matrix_rows(slab->blocks[i].a, job->first_row + own->row, own->rows),
                             &slab->blocks[i],
                             job->packing.staging + worker * job->packing.staging_floats);
    }
    atomic_store_explicit(&own->untaken, ceil_div(own->cols, TILE_COLS), memory_order_relaxed);
    atomic_store_explicit(&own->unfinished, ceil_div(own->cols, TILE_COLS), memory_order_relaxed);
}

static void run_epilogue(const matrix_job *job, const strip *done)
{
    int64_t col = job->slab.across * job->slab.plan->cols + done->col;
    epilogue_run(job->problem.epilogue,
                 &(epilogue_part){{job->index, job->first_row + done->row, col},
                                  {1, done->rows, done->cols}});
}

/* Takes columns of tiles until the strip has none left. */
static void run_strip(const matrix_job *job, strip *from)
{
    bool has_epilogue = job->problem.epilogue && job->slab.down == job->slab.plan->down - 1;
    while (atomic_load_explicit(&from->untaken, memory_order_relaxed) > 0) {
        int64_t left = atomic_fetch_sub_explicit(&from->untaken, 1, memory_order_relaxed);
        if (left <= 0)
            return;
        int64_t col = from->col + (ceil_div(from->cols, TILE_COLS) - left) * TILE_COLS;
        for (int64_t i = 0; i < from->rows; i += PANEL_LINES)
            run_tile(job, from, i / PANEL_LINES, from->row + i, col);
        if (has_epilogue && atomic_fetch_sub(&from->unfinished, 1) == 1)
            run_epilogue(job, from);
    }
}

/* Strips seldom divide evenly, and cores differ in speed, so all threads share the last ones. */
static void share_last_strips(matrix_job *job, int32_t worker)
{
    /* After this no strip is overwritten. */
    while (atomic_load(&job->tasks_packed) < job->task_end)
        sched_yield();
    for (int32_t i = 1, threads = job->batch->tasks.threads; i < threads; i++)
        run_strip(job, &job->strips[(worker + i) % threads]);
}

/* It numbers the tasks itself: OpenMP may hand them out in any order, and a thread must not wait
 * for a strip that nobody has taken. */
static void run_task(void *context, int64_t index, int32_t worker)
{
    (void)index;
    matrix_job *job = context;
    int64_t task = atomic_fetch_add(&job->tasks_taken, 1);
    if (task >= job->task_end) {
        share_last_strips(job, worker);
        return;
    }
    pack_strip(job, task, worker);
    atomic_fetch_add(&job->tasks_packed, 1);
    run_strip(job, &job->strips[worker]);
}

/* ---- A matrix ---- */

static void run_slab(matrix_job *job)
{
    const task_plan *tasks = &job->batch->tasks;
    const amp_packed_matrix *packed = job->problem.packed_b;
    matmul_slab *slab = &job->slab;
    slab_locate(slab, &job->problem, packed ? packed_slab(packed, slab) : job->slab_memory);
    for (int64_t i = 0; i < slab->count; i++) {
        slab->blocks[i].band = matrix_rows(slab->blocks[i].a, job->first_row, job->rows);
        slab->blocks[i].fallback = &job->fallback[i];
        fallback_reset(&job->fallback[i]);
    }
    if (!packed)
        slab_pack(slab, &job->packing, tasks->threads);
    job->tasks_across = ceil_div(job->cols, tasks->cols);
    int64_t count = ceil_div(job->rows, tasks->rows) * job->tasks_across;
    int64_t first = count * job->share / tasks->shares;
    job->task_end = count * (job->share + 1) / tasks->shares;
    atomic_store_explicit(&job->tasks_taken, first, memory_order_relaxed);
    atomic_store_explicit(&job->tasks_packed, first, memory_order_relaxed);
    /* Even threads that find no strip can take columns. */
    int32_t sharers = tasks->threads > 1 && tasks->cols > TILE_COLS ? tasks->threads : 0;
    parallel_for(job->task_end - first + sharers, tasks->threads, run_task, job);
}

static void run_matrix(matrix_job *job)
{
    const slab_plan *slabs = &job->batch->slabs;
    const amp_matrix *out = &job->problem.out;
    int64_t band_rows = job->batch->tasks.band_rows;
    for (job->slab.across = 0; job->slab.across < slabs->across; job->slab.across++) {
        job->cols = min_int(slabs->cols, out->cols - job->slab.across * slabs->cols);
        for (job->first_row = 0; job->first_row < out->rows; job->first_row += band_rows) {
            job->rows = min_int(band_rows, out->rows - job->first_row);
            for (job->slab.down = 0; job->slab.down < slabs->down; job->slab.down++)
                run_slab(job);
        }
    }
}

/* ---- The batch ---- */

static void run_matrices(batch_job *batch, int64_t first, int64_t end, int64_t share,
                         int64_t worker)
{
    matrix_job job = {.batch = batch,
                      .share = share,
                      .problem = *batch->problem,
                      .slab = {.engine = batch->engine, .plan = &batch->slabs}};
    job_take(&job, &(arena){.base = batch->scratch + worker * batch->scratch_bytes});
    for (job.index = first; job.index < end; job.index++) {
        problem_advance(&job.problem, job.index == first ? first : 1);
        run_matrix(&job);
    }
}

static void run_matrices_task(void *context, int64_t task, int32_t worker)
{
    batch_job *batch = context;
    const task_plan *tasks = &batch->tasks;
    int64_t first = task / tasks->shares * tasks->matrices;
    run_matrices(batch, first, min_int(first + tasks->matrices, batch->problem->batch),
                 task % tasks->shares, worker);
}

amp_status loops_run(const matmul_engine *engine, const matmul_problem *problem,
                     uint64_t *fell_back)
{
    int32_t threads = amp_get_num_threads();
    batch_job batch = {.problem = problem,
                       .kernels = ISA_PICK(matmul_kernels),
                       .engine = engine,
                       .slabs = plan_slabs(engine, problem->b.rows, problem->b.cols)};
    batch.tasks = plan_tasks(problem, &batch.slabs, threads);
    arena counter = {0};
    job_take(&(matrix_job){.batch = &batch}, &counter);
    batch.scratch_bytes = counter.used;

    int64_t jobs = batch.tasks.matrices > 0
                       ? ceil_div(problem->batch, batch.tasks.matrices) * batch.tasks.shares
                       : 1;
    pool_block *scratch = cpu_scratch_acquire((jobs > 1 ? threads : 1) * batch.scratch_bytes);
    if (!scratch)
        return error_last();
    batch.scratch = scratch->handle;
    if (jobs > 1)
        parallel_for(jobs, threads, run_matrices_task, &batch);
    else
        run_matrices(&batch, 0, problem->batch, 0, 0);
    cpu_scratch_release(scratch);
    *fell_back = batch.fell_back;
    return AMP_OK;
}
