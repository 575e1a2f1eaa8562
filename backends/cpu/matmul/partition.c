#include "cpu/matmul/partition.h"

#include <math.h>

enum {
    /* The side of the largest square patch, which bounds a thread's scratch memory. It shrinks
     * once the threads' patches together would exceed MAX_TOTAL_AREA. */
    MAX_SIDE = 1024,
    MIN_MAX_SIDE = 256,
    MAX_TOTAL_AREA = 1 << 22,
    /* In multiply-adds: packing one element, and the least that is worth waking a thread for. */
    PACKING_COST = 24,
    MIN_TASK_COST = 1 << 19,
    /* Storing an element of the result costs as much as this many steps of its sum. */
    STORING_COST = 16
};

static double patch_cost(int64_t rows, int64_t cols, int64_t depth)
{
    return (double)rows * (double)cols * ((double)depth + STORING_COST) +
           PACKING_COST * ((double)rows + (double)cols) * (double)depth;
}

static int64_t max_side(int64_t threads)
{
    return (int64_t)fmin(MAX_SIDE, fmax(MIN_MAX_SIDE, sqrt(MAX_TOTAL_AREA / (double)threads)));
}

/* The size of each of `parts` nearly equal parts, in whole tiles. */
static int64_t part_size(int64_t length, int64_t parts, int64_t tile)
{
    return min_int(length, round_up(ceil_div(length, parts), tile));
}

/* Cuts the rows into `down` parts, and the columns into as few as keep every thread busy. */
static matmul_partition cut(const amp_matrix *out, int64_t batch, int64_t down,
                            const matmul_kernel_set *kernels, int64_t threads)
{
    matmul_partition result = {.rows = part_size(out->rows, down, kernels->tile_rows)};
    result.down = ceil_div(out->rows, result.rows);

    int64_t side = max_side(threads);
    int64_t max_cols = min_int(2 * side, side * side / ceil_div(out->rows, down));
    int64_t bands = batch * result.down;
    int64_t fewest = bands * ceil_div(out->cols, max_cols);
    result.cols = part_size(out->cols, round_up(fewest, threads) / bands, kernels->tile_cols);
    result.across = ceil_div(out->cols, result.cols);
    result.patches = bands * result.across;
    return result;
}

matmul_partition matmul_partition_for(const matmul_product *product, int64_t batch,
                                      const matmul_kernel_set *kernels, int32_t threads)
{
    const amp_matrix *out = &product->out;
    int64_t depth = product->a.cols;
    double total_cost = (double)batch * patch_cost(out->rows, out->cols, depth);
    int64_t useful = (int64_t)fmax(1, fmin(threads, total_cost / MIN_TASK_COST));

    matmul_partition best = {0};
    double best_time = INFINITY;
    int64_t fewest_down = ceil_div(out->rows, max_side(useful));
    for (int64_t down = fewest_down; down <= fewest_down * useful; down += fewest_down) {
        matmul_partition tried = cut(out, batch, down, kernels, useful);
        double time =
            (double)ceil_div(tried.patches, useful) * patch_cost(tried.rows, tried.cols, depth);
        if (time < best_time) {
            best = tried;
            best_time = time;
        }
    }
    best.patches_per_task = (int64_t)ceil(MIN_TASK_COST / patch_cost(best.rows, best.cols, depth));
    if (useful == 1)
        best.patches_per_task = best.patches;
    return best;
}
