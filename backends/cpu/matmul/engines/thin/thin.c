/* A few rows times a matrix, as in decoding. Memory bounds it, so the matrix is read once, in the
 * order in which it is stored, and never copied. Products and sums are fp32. */
#include "base/parallel.h"
#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/store.h"
#include "cpu/matmul/kernels/upcast.h"
#include "cpu/matmul/plan.h"

enum {
    MAX_ROWS = 4,
    STREAMS = VF_LANES >= 16 ? 4 : 3, /* runs of memory that are read side by side */
    CHUNK_K = 2048,
    CHUNK_COLS = 32 * TILE_COLS,
    /* Streaming an element from memory takes as long as this many multiply-adds. */
    STREAMING_COST = 12,
    PREFETCH_BYTES = 2048 /* in each stream */
};

/* Part of `a` in fp32, with zeros up to whole vectors and to the kernel's height; and sums. */
typedef struct thin_buffers {
    _Alignas(CACHE_LINE) float a[MAX_ROWS][CHUNK_K];
    float sums[MAX_ROWS][CHUNK_COLS];
} thin_buffers;

/* Dense runs of `b`, `step` bytes apart. */
typedef struct runs {
    const char *first;
    int64_t step, length;
    int64_t apart; /* in runs, from one stream to the next */
    int64_t ahead; /* from a place to one that is worth prefetching, in bytes */
} runs;

typedef struct thin_job {
    matmul_problem problem;
    int64_t task_cols, tasks_across;
} thin_job;

static ALWAYS_INLINE vf read_run(reader from, const runs *b, int64_t run, int64_t start, bool whole)
{
    int64_t bytes = float_bytes(from.stored);
    const char *src = b->first + run * b->step + start * bytes;
    if (!whole)
        return upcast_some(from, src, bytes, b->length - start);
    prefetch(src, b->ahead);
    return upcast_vector(from, src);
}

static ALWAYS_INLINE void dot_step(reader from, int64_t height, int64_t count,
                                   vf sums[MAX_ROWS][STREAMS], const thin_buffers *own,
                                   const runs *b, int64_t col, int64_t k, bool whole)
{
    UNROLLED
    for (int64_t j = 0; j < count; j++) {
        vf values = read_run(from, b, col + j * b->apart, k, whole);
        UNROLLED
        for (int64_t i = 0; i < height; i++)
            sums[i][j] = vf_mul_add(vf_load(&own->a[i][k]), values, sums[i][j]);
    }
}

/* Runs are columns: adds the dot products of one in each of `count` streams, from `col` on. */
static ALWAYS_INLINE void dot_runs(reader from, int64_t height, int64_t count, thin_buffers *own,
                                   const runs *b, int64_t col)
{
    vf sums[MAX_ROWS][STREAMS];
    UNROLLED
    for (int64_t i = 0; i < height * count; i++)
        sums[i / count][i % count] = vf_splat(0);
    int64_t k = 0;
    for (; k + VF_LANES <= b->length; k += VF_LANES)
        dot_step(from, height, count, sums, own, b, col, k, true);
    if (k < b->length)
        dot_step(from, height, count, sums, own, b, col, k, false);
    UNROLLED
    for (int64_t i = 0; i < height * count; i++)
        own->sums[i / count][col + i % count * b->apart] +=
            vf_sum_lanes(sums[i / count][i % count]);
}

static ALWAYS_INLINE void add_step(reader from, int64_t height, int64_t count,
                                   vf factors[MAX_ROWS][STREAMS], thin_buffers *own, const runs *b,
                                   int64_t k, int64_t col, bool whole)
{
    vf values[STREAMS];
    UNROLLED
    for (int64_t j = 0; j < count; j++)
        values[j] = read_run(from, b, k + j, col, whole);
    UNROLLED
    for (int64_t i = 0; i < height; i++) {
        vf sum = vf_load(&own->sums[i][col]);
        UNROLLED
        for (int64_t j = 0; j < count; j++)
            sum = vf_mul_add(factors[i][j], values[j], sum);
        vf_store(&own->sums[i][col], sum);
    }
}

/* Runs are rows: adds multiples of `count` of them, from `k` on. */
static ALWAYS_INLINE void add_runs(reader from, int64_t height, int64_t count, thin_buffers *own,
                                   const runs *b, int64_t k)
{
    vf factors[MAX_ROWS][STREAMS];
    UNROLLED
    for (int64_t i = 0; i < height * count; i++)
        factors[i / count][i % count] = vf_splat(own->a[i / count][k + i % count]);
    int64_t col = 0;
    for (; col + VF_LANES <= b->length; col += VF_LANES)
        add_step(from, height, count, factors, own, b, k, col, true);
    if (col < b->length)
        add_step(from, height, count, factors, own, b, k, col, false);
}

static ALWAYS_INLINE void multiply_runs(reader from, int64_t height, thin_buffers *own,
                                        const amp_matrix *b)
{
    bool by_cols = b->row_stride == 1;
    amp_matrix stored = by_cols ? matrix_transposed(*b) : *b;
    int64_t bytes = float_bytes(from.stored), i = 0;
    runs all = {stored.data, stored.row_stride * bytes, stored.cols, .apart = 1};
    int64_t runs_ahead = ceil_div(PREFETCH_BYTES, all.length * bytes);
    if (by_cols) {
        /* Each stream reads a part of its own from end to end, which the hardware can follow. */
        all.apart = stored.rows / STREAMS;
        all.ahead = runs_ahead * all.step;
        for (; i < all.apart; i++)
            dot_runs(from, height, STREAMS, own, &all, i);
        for (i *= STREAMS; i < stored.rows; i++)
            dot_runs(from, height, 1, own, &all, i);
        return;
    }
    all.ahead = round_up(2 * runs_ahead, STREAMS) * all.step;
    for (; i + STREAMS <= stored.rows; i += STREAMS)
        add_runs(from, height, STREAMS, own, &all, i);
    for (; i < stored.rows; i++)
        add_runs(from, height, 1, own, &all, i);
}

static void multiply_one_row(thin_buffers *own, const amp_matrix *b, amp_dtype rounding)
{
    WITH_READER(b->dtype, rounding, multiply_runs, 1, own, b);
}

static void multiply_few_rows(thin_buffers *own, const amp_matrix *b, amp_dtype rounding)
{
    WITH_READER(b->dtype, rounding, multiply_runs, MAX_ROWS, own, b);
}

static void run_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const thin_job *job = context;
    matmul_problem p = job->problem;
    problem_advance(&p, task / job->tasks_across);
    int64_t first = task % job->tasks_across * job->task_cols;
    int64_t height = p.a.rows == 1 ? 1 : MAX_ROWS;
    amp_matrix b = matrix_cols(p.b, first, job->task_cols);
    thin_buffers own;
    for (int64_t i = 0; i < height; i++)
        memset(own.sums[i], 0, round_up(b.cols, PANEL_LINES) * sizeof(float));
    for (int64_t k = 0; k < b.rows; k += CHUNK_K) {
        amp_matrix a = matrix_cols(p.a, k, CHUNK_K), part = matrix_rows(b, k, CHUNK_K);
        for (int64_t i = 0; i < height; i++) {
            int64_t set = i < a.rows ? a.cols : 0;
            memset(&own.a[i][set], 0, (round_up(a.cols, VF_LANES) - set) * sizeof(float));
        }
        load_rounded_rows(own.a[0], CHUNK_K, &a, p.autocast_dtype);
        (height == 1 ? multiply_one_row : multiply_few_rows)(&own, &part, p.autocast_dtype);
    }
    for (int64_t col = 0; col < b.cols; col += TILE_COLS)
        store_sums(&p, &(matmul_sums){&own.sums[0][col], CHUNK_COLS, 0, first + col, p.a.rows,
                                      min_int(TILE_COLS, b.cols - col)});
}

/* With its few lines as the rows of `a`. */
static matmul_problem oriented(const matmul_problem *problem)
{
    matmul_problem p = *problem;
    if (p.out.rows > p.out.cols)
        problem_transpose(&p);
    return p;
}

static amp_status run(const matmul_problem *problem)
{
    thin_job job = {.problem = oriented(problem)};
    const matmul_problem *p = &job.problem;
    double elements = (double)p->batch * (double)p->b.rows * (double)p->b.cols;
    int32_t threads = plan_threads(STREAMING_COST * elements, amp_get_num_threads());
    int64_t parts = round_up(ceil_div(p->b.cols, CHUNK_COLS), ceil_div(threads, p->batch));
    job.task_cols = round_up(ceil_div(p->b.cols, parts), PANEL_LINES);
    job.tasks_across = ceil_div(p->b.cols, job.task_cols);
    parallel_for(p->batch * job.tasks_across, threads, run_task, &job);
    return AMP_OK;
}

static bool accepts(const matmul_problem *problem)
{
    if (min_int(problem->out.rows, problem->out.cols) > MAX_ROWS)
        return false;
    amp_matrix b = oriented(problem).b;
    return b.row_stride == 1 ? b.rows >= 2 * PANEL_LINES
                             : b.col_stride == 1 && b.cols >= PANEL_LINES;
}

const matmul_engine SIMD_NAME(thin_engine) = {
    .name = "thin", .kind = ENGINE_EXACT, .accepts = accepts, .run = run};
