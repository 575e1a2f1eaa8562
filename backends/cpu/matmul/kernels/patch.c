/* One thread's patch of the result: lays out its scratch memory and walks the depth. */
#include "cpu/matmul/fast/fast.h"
#include "cpu/matmul/kernel_set.h"
#include "cpu/matmul/kernels/exact.h"
#include "cpu/matmul/kernels/float64.h"
#include "cpu/matmul/kernels/matvec.h"

typedef struct workspace {
    patch_sums sums;
    exact_scratch exact;
    dots_scratch dots;
    accuracy_guard guard;
} workspace;

static workspace workspace_take(arena *scratch, matmul_method method, int64_t rows, int64_t cols)
{
    workspace space = {.sums = sums_take(scratch, rows, cols)};
    /* A block that goes to the exact kernel needs nothing else, so it reuses the rest. */
    arena for_exact = *scratch;
#if HAS_FAST_KERNEL
    if (method == METHOD_FAST) {
        space.guard = guard_take(scratch, rows, cols);
        for_exact = *scratch;
        guard_take_for_blocks(&space.guard, scratch, rows, cols);
    }
#endif
    if (method != METHOD_EXACT)
        space.dots = dots_take(scratch);
    if (method != METHOD_DOTS)
        space.exact = exact_take(&for_exact, rows, cols);
    scratch->used = max_int(scratch->used, for_exact.used);
    return space;
}

static int64_t scratch_bytes(matmul_method method, int64_t rows, int64_t cols)
{
    if (method == METHOD_FLOAT64)
        return sizeof(float64_scratch);
    arena counter = {0};
    workspace_take(&counter, method, rows, cols);
    return counter.used;
}

static void add_block_as_dots(workspace *space, const amp_matrix *a, const amp_matrix *b)
{
    dots_side rows = {.lines = *a, .sums_stride = space->sums.stride};
    dots_side cols = {.lines = matrix_transposed(*b), .sums_stride = 1};
    bool few_rows = a->rows <= b->cols;
    sums_start(&space->sums);
    dots_add_block(space->sums.data, &space->dots, few_rows ? &rows : &cols,
                   few_rows ? &cols : &rows);
    if (space->sums.last_block)
        sums_store_all(&space->sums);
}

/* Returns the multiply-adds that the guard refused. */
static int64_t add_block(matmul_method method, workspace *space, const amp_matrix *a,
                         const amp_matrix *b)
{
#if HAS_FAST_KERNEL
    if (method == METHOD_FAST && guard_block(&space->guard, a, b))
        return fast_add_block(&space->sums, &space->guard, &space->dots);
#endif
    if (method == METHOD_DOTS)
        add_block_as_dots(space, a, b);
    else
        exact_add_block(&space->sums, &space->exact, a, b);
    return method == METHOD_FAST ? a->rows * a->cols * b->cols : 0;
}

/* Blocks are of nearly equal depth, since a shallow last one would be mostly overhead. */
static int64_t block_depth(int64_t depth)
{
    if (depth <= BLOCK_DEPTH)
        return BLOCK_DEPTH;
    return round_up(ceil_div(depth, ceil_div(depth, BLOCK_DEPTH)), DEPTH_STEP);
}

static int64_t multiply(matmul_method method, const matmul_product *product, void *scratch)
{
    if (method == METHOD_FLOAT64) {
        float64_multiply(product, scratch);
        return 0;
    }
    workspace space =
        workspace_take(&(arena){.base = scratch}, method, product->out.rows, product->out.cols);
    sums_begin(&space.sums, product);
    if (method == METHOD_DOTS && matvec_suits(product)) {
        matvec_multiply(&space.sums, &space.dots);
        return 0;
    }

    int64_t depth = product->a.cols, step = block_depth(depth), refused = 0;
    for (int64_t k = 0; !space.sums.last_block; k += step) {
        amp_matrix a = matrix_cols(product->a, k, step), b = matrix_rows(product->b, k, step);
        space.sums.last_block = k + step >= depth;
        refused += add_block(method, &space, &a, &b);
        space.sums.started = true;
    }
    return refused;
}

const matmul_kernel_set SIMD_NAME(matmul_kernels) = {.tile_rows = TILE_ROWS,
                                                     .tile_cols = TILE_COLS,
                                                     .has_fast = HAS_FAST_KERNEL,
                                                     .scratch_bytes = scratch_bytes,
                                                     .multiply = multiply,
                                                     .round = sums_round};
