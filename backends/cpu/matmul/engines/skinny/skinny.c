/* Some rows times a weight that is column-major, as in one short query or a batch of decoding.
 * Reading the weight and multiplying take about as long, so they must overlap: a few columns at a
 * time are rounded into the L1 cache while later ones are prefetched. Products and sums are fp32.
 */
#include "base/error.h"
#include "base/parallel.h"
#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/store.h"
#include "cpu/matmul/kernels/upcast.h"
#include "cpu/matmul/plan.h"
#include "cpu/memory.h"

enum {
    MAX_ROWS = 40,
    MIN_COLS = 128,
    MIN_K = 128, /* below which adding up a sum's lanes costs too much */
    DOT_ROWS = 4,
    DOT_COLS = VF_LANES >= 16 ? 6 : 3,
    CHUNK_K = 768,
    MAX_A_BYTES = 768 << 10, /* `a` is read again for every few columns, from the L2 cache */
    PREFETCH_COLS = 24,
    TASKS_PER_THREAD = 2
};

typedef struct skinny_job {
    const matmul_problem *problem;
    const float *a; /* rounded, with zeros up to whole vectors and to a multiple of DOT_ROWS */
    int64_t a_stride, task_cols;
} skinny_job;

typedef struct skinny_buffers {
    _Alignas(CACHE_LINE) float b[DOT_COLS][CHUNK_K + PANEL_LINES];
    float sums[MAX_ROWS][TILE_COLS];
    const char *next; /* with `ahead`, what to prefetch next */
    int64_t ahead, prefetch_step;
} skinny_buffers;

/* Adds the dot products of DOT_ROWS rows and the staged columns to the sums at (row, col). */
static void add_dots(skinny_buffers *own, const float *a, int64_t a_stride, int64_t k_size,
                     int64_t row, int64_t col)
{
    vf sums[DOT_ROWS][DOT_COLS], b[DOT_COLS];
    int64_t ahead = own->ahead, step = own->prefetch_step;
    UNROLLED
    for (int64_t i = 0; i < DOT_ROWS; i++) {
        UNROLLED
        for (int64_t j = 0; j < DOT_COLS; j++)
            sums[i][j] = vf_splat(0);
    }
#pragma GCC unroll 1
    for (int64_t k = 0; k < k_size; k += VF_LANES, ahead += step) {
        prefetch(own->next, ahead);
        UNROLLED
        for (int64_t j = 0; j < DOT_COLS; j++)
            b[j] = vf_load(&own->b[j][k]);
        UNROLLED
        for (int64_t i = 0; i < DOT_ROWS; i++) {
            vf values = vf_load(a + i * a_stride + k);
            UNROLLED
            for (int64_t j = 0; j < DOT_COLS; j++)
                sums[i][j] = vf_mul_add(values, b[j], sums[i][j]);
        }
    }
    own->ahead = ahead;
    UNROLLED
    for (int64_t i = 0; i < DOT_ROWS; i++) {
        UNROLLED
        for (int64_t j = 0; j < DOT_COLS; j++)
            own->sums[row + i][col + j] += vf_sum_lanes(sums[i][j]);
    }
}

/* Zeros stand in for missing columns, and for the end of the last vector. */
static void stage(skinny_buffers *own, const amp_matrix *lines, amp_dtype rounding)
{
    int64_t end = round_up(lines->cols, VF_LANES);
    for (int64_t j = 0; j < DOT_COLS; j++) {
        int64_t set = j < lines->rows ? lines->cols : 0;
        if (set < end)
            memset(&own->b[j][set], 0, (end - set) * sizeof(float));
    }
    load_rounded_rows(own->b[0], sizeof own->b[0] / sizeof(float), lines, rounding);
}

/* `lines` are up to DOT_COLS columns of `b`, which start at `col` of the tile. */
static void multiply_cols(const skinny_job *job, skinny_buffers *own, amp_matrix lines, int64_t col)
{
    const matmul_problem *p = job->problem;
    own->next = lines.data;
    own->ahead = PREFETCH_COLS * lines.row_stride * float_bytes(lines.dtype);
    for (int64_t k = 0; k < lines.cols; k += CHUNK_K) {
        amp_matrix chunk = matrix_cols(lines, k, CHUNK_K);
        stage(own, &chunk, p->autocast_dtype);
        for (int64_t row = 0; row < p->a.rows; row += DOT_ROWS)
            add_dots(own, job->a + row * job->a_stride + k, job->a_stride, chunk.cols, row, col);
    }
}

static void run_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const skinny_job *job = context;
    const matmul_problem *p = job->problem;
    const int64_t rows = p->a.rows, end = min_int(p->b.cols, (task + 1) * job->task_cols);
    skinny_buffers own;
    own.prefetch_step = DOT_COLS * VF_LANES * float_bytes(p->b.dtype) / ceil_div(rows, DOT_ROWS);
    for (int64_t first = task * job->task_cols; first < end; first += TILE_COLS) {
        amp_matrix lines = matrix_transposed(matrix_cols(p->b, first, TILE_COLS));
        memset(own.sums, 0, round_up(rows, DOT_ROWS) * sizeof own.sums[0]);
        for (int64_t col = 0; col < lines.rows; col += DOT_COLS)
            multiply_cols(job, &own, matrix_rows(lines, col, DOT_COLS), col);
        for (int64_t row = 0; row < rows; row += PANEL_LINES)
            store_sums(p, &(matmul_sums){own.sums[row], TILE_COLS, row, first,
                                         min_int(PANEL_LINES, rows - row), lines.rows});
    }
}

/* The gap spreads the rows over the cache's sets. */
static int64_t a_stride(const matmul_problem *p)
{
    return round_up(p->a.cols, PANEL_LINES) + PANEL_LINES;
}

static int64_t a_bytes(const matmul_problem *p)
{
    return round_up(p->a.rows, DOT_ROWS) * a_stride(p) * (int64_t)sizeof(float);
}

static amp_status run(const matmul_problem *p)
{
    pool_block *a = cpu_scratch_acquire(a_bytes(p));
    if (!a)
        return error_last();
    memset(a->handle, 0, a_bytes(p));
    load_rounded_rows(a->handle, a_stride(p), &p->a, p->autocast_dtype);
    int32_t threads = plan_threads(problem_work(p), amp_get_num_threads());
    int64_t task_cols = round_up(ceil_div(p->b.cols, threads * TASKS_PER_THREAD), TILE_COLS);
    skinny_job job = {p, a->handle, a_stride(p), task_cols};
    parallel_for(ceil_div(p->b.cols, task_cols), threads, run_task, &job);
    cpu_scratch_release(a);
    return AMP_OK;
}

static bool accepts(const matmul_problem *p)
{
    return p->batch == 1 && p->a.rows > DOT_ROWS && p->a.rows <= MAX_ROWS && p->b.row_stride == 1 &&
           p->b.cols >= MIN_COLS && p->a.cols >= MIN_K && a_bytes(p) <= MAX_A_BYTES;
}

const matmul_engine SIMD_NAME(skinny_engine) = {
    .name = "skinny", .kind = ENGINE_EXACT, .accepts = accepts, .run = run};
