#include "cpu/matmul/plan.h"

#include <math.h>

enum {
    /* A strip and a tile's panels of `b` stay in the L2 cache, and a slab in the L3. */
    MAX_LINE_BYTES = MAX_SLAB_BLOCKS * MAX_BLOCK_K * 2,
    MAX_STRIP_BYTES = 288 << 10,
    MAX_STRIP_ROWS = 128,
    MAX_SLAB_BYTES = 5 << 20,
    MAX_SLAB_COLS = 8192,
    MAX_KEPT_SUMS = 3 << 20,
    /* Above this, a slab for each thread would take too much memory. */
    MAX_PRIVATE_SLAB_BYTES = 1 << 20,
    /* Up to this, `b` is packed sooner than it is fetched from another core. */
    MAX_REPACKED_ELEMENTS = 1 << 15,
    /* In multiply-adds: packing an element, fetching a packed one from the L3 cache, storing one
     * of the result, setting up a matrix, and the least that is worth waking a thread for. */
    PACK_COST = 24,
    FETCH_COST = 6,
    STORE_COST = 16,
    MATRIX_COST = 1 << 13,
    MIN_TASK_COST = 1 << 19,
    MAX_STATIC_COST = 1 << 25, /* beyond it, fixed shares would wait too long for a slow core */
    MAX_TASKS_PER_THREAD = 4
};

/* The size of each of `parts` nearly equal parts, in whole units. */
static int64_t part_size(int64_t length, int64_t parts, int64_t unit)
{
    return round_up(ceil_div(length, parts), unit);
}

/* The same for as few parts as keep within `most`. A small last part would be mostly overhead. */
static int64_t even_size(int64_t length, int64_t most, int64_t unit)
{
    return part_size(length, ceil_div(length, most), unit);
}

slab_plan plan_slabs(const matmul_engine *engine, int64_t k_size, int64_t cols)
{
    slab_plan plan = {.block_k = even_size(max_int(k_size, 1), MAX_BLOCK_K, STAGED_K_STEP)};
    plan.block_k = min_int(plan.block_k, max_int(k_size, 1));
    int64_t block_bytes = plan.block_k * engine->element_bytes;
    int64_t blocks = ceil_div(max_int(k_size, 1), plan.block_k);
    plan.blocks = even_size(blocks, min_int(MAX_SLAB_BLOCKS, MAX_LINE_BYTES / block_bytes), 1);
    plan.down = ceil_div(blocks, plan.blocks);

    int64_t most_cols = min_int(MAX_SLAB_COLS, MAX_SLAB_BYTES / (plan.blocks * block_bytes));
    plan.cols = min_int(cols, even_size(cols, most_cols, TILE_COLS));
    plan.across = ceil_div(cols, plan.cols);

    plan.a_panel_bytes = panel_bytes(engine, engine->a_header_bytes, plan.block_k);
    plan.b_panel_bytes = panel_bytes(engine, engine->b_header_bytes, plan.block_k);
    plan.bytes =
        plan.blocks * (engine->state_bytes + ceil_div(plan.cols, PANEL_LINES) * plan.b_panel_bytes);
    return plan;
}

static double task_cost(int64_t rows, int64_t cols, int64_t k_size)
{
    return (double)rows * (double)cols * (double)(k_size + STORE_COST) +
           (double)(PACK_COST * rows + FETCH_COST * cols) * (double)k_size;
}

int32_t plan_threads(double work, int32_t threads)
{
    return work < 2 * MIN_TASK_COST ? 1 : threads;
}

/* Among many cores some are slower or busy, and all wait for the last task. This share of a task
 * is added to a plan's time, so that smaller tasks win where they cost little more in all. */
#define STRAGGLER_SHARE 0.125

static double slab_time(const task_plan *plan, const slab_plan *slabs, int64_t rows, int64_t cols)
{
    int64_t tasks = ceil_div(plan->band_rows, rows) * ceil_div(slabs->cols, cols);
    double turns =
        (double)ceil_div(tasks, plan->threads) + (plan->threads > 2 ? STRAGGLER_SHARE : 0);
    return turns * task_cost(rows, cols, slabs->blocks * slabs->block_k);
}

/* Cuts a band into the strips and the columns that finish soonest. */
static void choose_tasks(task_plan *plan, const slab_plan *slabs)
{
    int64_t most_rows = MAX_STRIP_BYTES / (slabs->blocks * slabs->a_panel_bytes) * PANEL_LINES;
    int64_t fewest = ceil_div(plan->band_rows, min_int(MAX_STRIP_ROWS, most_rows));
    int64_t most_turns = plan->threads > 2 ? MAX_TASKS_PER_THREAD : 1, rows = 0;
    double best_time = INFINITY;
    plan->rows = PANEL_LINES;
    plan->cols = TILE_COLS;
    for (int64_t down = fewest; down < fewest + plan->threads && rows != PANEL_LINES; down++) {
        int64_t previous = rows;
        rows = part_size(plan->band_rows, down, PANEL_LINES);
        int64_t strips = ceil_div(plan->band_rows, rows);
        for (int64_t turns = 1; turns <= most_turns && rows != previous; turns++) {
            int64_t cols =
                part_size(slabs->cols, ceil_div(turns * plan->threads, strips), TILE_COLS);
            double time = slab_time(plan, slabs, rows, cols);
            if (time < best_time) {
                best_time = time;
                plan->rows = rows;
                plan->cols = cols;
            }
        }
    }
}

task_plan plan_tasks(const matmul_problem *problem, const slab_plan *slabs, int32_t threads)
{
    int64_t rows = problem->out.rows, batch = problem->batch;
    double cost = task_cost(rows, problem->out.cols, problem->a.cols) + MATRIX_COST;
    task_plan plan = {.threads = plan_threads(cost, threads), .band_rows = rows, .shares = 1};
    if (slabs->down > 1)
        plan.band_rows = min_int(rows, even_size(rows, MAX_KEPT_SUMS / slabs->cols, PANEL_LINES));

    bool shares_evenly = batch >= 4 * (int64_t)threads || batch % threads == 0;
    if (plan.threads == 1 || (shares_evenly && slabs->bytes <= MAX_PRIVATE_SLAB_BYTES)) {
        plan.threads = 1;
        plan.matrices = (int64_t)ceil(MIN_TASK_COST / cost);
    }
    choose_tasks(&plan, slabs);
    if (plan.threads > 1 && cost <= MAX_STATIC_COST &&
        problem->a.cols * problem->out.cols <= MAX_REPACKED_ELEMENTS) {
        int64_t tasks = ceil_div(plan.band_rows, plan.rows) * ceil_div(slabs->cols, plan.cols);
        plan.shares = (int32_t)min_int(plan.threads, tasks);
        plan.threads = 1;
        plan.matrices = 1;
    }
    return plan;
}
