#include "cpu/matmul/kernels/profile.h"

#include "base/parallel.h"
#include "cpu/matmul/kernels/upcast.h"

enum { RUNS_AT_ONCE = 4, MIN_PART_LINES = 32, PREFETCH_RUNS = 2 * RUNS_AT_ONCE };
/* A task's extent along K. Where the threads need more tasks, it shrinks in these units. */
enum { TASK_K = 32, MIN_TASK_K = 8, MIN_PART_K = 64, TASKS_PER_THREAD = 2 };

/* One operand's share of the tasks. Either way, a task reads memory in the order of its storage. */
typedef struct profile_job {
    float *squares;
    float (*parts)[MAX_SLAB_K];
    amp_matrix lines;
    amp_dtype rounding;
    int64_t part_lines; /* 0 if tasks take some K indices of all lines, and so need no parts */
    int64_t part_count, task_k, tasks;
} profile_job;

/* A vector of row `row`, from `col` on; zeros past either edge. */
static ALWAYS_INLINE vf read_vector(reader from, const amp_matrix *src, int64_t row, int64_t col,
                                    bool is_inside)
{
    int64_t bytes = float_bytes(from.stored), step = src->row_stride * bytes;
    if (is_inside) {
        const char *first = (const char *)src->data + row * step + col * bytes;
        prefetch(first, PREFETCH_RUNS * step);
        return upcast_vector(from, first);
    }
    if (row >= src->rows)
        return vf_splat(0);
    return upcast_some(from, matrix_at(src, row, col), src->col_stride * bytes,
                       min_int(VF_LANES, src->cols - col));
}

static ALWAYS_INLINE void add_squares(reader from, vf sums[RUNS_AT_ONCE], bool in_one,
                                      const amp_matrix *src, int64_t row, int64_t col,
                                      bool is_inside)
{
    UNROLLED
    for (int64_t i = 0; i < RUNS_AT_ONCE; i++) {
        vf values = read_vector(from, src, row + i, col, is_inside);
        sums[in_one ? 0 : i] = vf_mul_add(values, values, sums[in_one ? 0 : i]);
    }
}

static ALWAYS_INLINE int64_t dense_cols(const amp_matrix *src, int64_t row)
{
    return src->col_stride == 1 && row + RUNS_AT_ONCE <= src->rows ? src->cols / VF_LANES * VF_LANES
                                                                   : 0;
}

/* Adds to `squares`, which is padded to whole vectors. */
static ALWAYS_INLINE void sum_down_cols(reader from, float *squares, amp_matrix src)
{
    for (int64_t row = 0; row < src.rows; row += RUNS_AT_ONCE) {
        int64_t col = 0;
        for (int64_t dense = dense_cols(&src, row); col < dense; col += VF_LANES) {
            vf sums[RUNS_AT_ONCE] = {vf_load(squares + col)};
            add_squares(from, sums, true, &src, row, col, true);
            vf_store(squares + col, sums[0]);
        }
        for (; col < src.cols; col += VF_LANES) {
            vf sums[RUNS_AT_ONCE] = {vf_load(squares + col)};
            add_squares(from, sums, true, &src, row, col, false);
            vf_store(squares + col, sums[0]);
        }
    }
}

/* Sets `squares`, which is padded to RUNS_AT_ONCE. */
static ALWAYS_INLINE void sum_along_rows(reader from, float *squares, amp_matrix src)
{
    for (int64_t row = 0; row < src.rows; row += RUNS_AT_ONCE) {
        vf sums[RUNS_AT_ONCE] = {vf_splat(0)};
        int64_t col = 0;
        for (int64_t dense = dense_cols(&src, row); col < dense; col += VF_LANES)
            add_squares(from, sums, false, &src, row, col, true);
        for (; col < src.cols; col += VF_LANES)
            add_squares(from, sums, false, &src, row, col, false);
        UNROLLED
        for (int64_t i = 0; i < RUNS_AT_ONCE; i++)
            squares[row + i] = vf_sum_lanes(sums[i]);
    }
}

static void sum_some_lines(const profile_job *job, int64_t task)
{
    int64_t part = task % job->part_count, first = task / job->part_count * job->task_k;
    amp_matrix some = matrix_cols(matrix_rows(job->lines, part * job->part_lines, job->part_lines),
                                  first, job->task_k);
    float *squares = job->parts[part] + first;
    memset(squares, 0, round_up(some.cols, VF_LANES) * sizeof(float));
    WITH_READER(some.dtype, job->rounding, sum_down_cols, squares, some);
}

static void sum_k_range(const profile_job *job, int64_t task)
{
    int64_t first = task * job->task_k;
    amp_matrix some = matrix_rows(matrix_transposed(job->lines), first, job->task_k);
    WITH_READER(some.dtype, job->rounding, sum_along_rows, job->squares + first, some);
}

/* The context is two jobs, which share one wait for the threads. */
static void run_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const profile_job *job = context;
    if (task >= job->tasks)
        task -= job++->tasks;
    if (job->part_lines)
        sum_some_lines(job, task);
    else
        sum_k_range(job, task);
}

static profile_job plan_job(operand_profile *profile, amp_matrix lines, const matmul_block *first,
                            int32_t threads)
{
    const matmul_block *last = first->end - 1;
    lines.cols = last->first_k - first->first_k + last->b.cols;
    profile_job job = {profile->squares, profile->parts, lines, first->problem->autocast_dtype,
                       .part_count = 1};
    int64_t wanted = threads > 1 ? (int64_t)TASKS_PER_THREAD * threads : 1;
    if (lines.row_stride == 1) {
        job.task_k = min_int(TASK_K, round_up(ceil_div(lines.cols, wanted), MIN_TASK_K));
    } else {
        job.part_lines =
            max_int(MIN_PART_LINES, round_up(ceil_div(lines.rows, PROFILE_PARTS), RUNS_AT_ONCE));
        job.part_count = ceil_div(lines.rows, job.part_lines);
        job.task_k = round_up(ceil_div(lines.cols, ceil_div(wanted, job.part_count)), MIN_PART_K);
    }
    job.tasks = job.part_count * ceil_div(lines.cols, job.task_k);
    return job;
}

static void add_parts(const profile_job *job)
{
    for (int64_t k = 0; k < job->lines.cols && job->part_lines; k += VF_LANES) {
        vf sum = vf_splat(0);
        for (int64_t part = 0; part < job->part_count; part++)
            sum = vf_add(sum, vf_load(job->parts[part] + k));
        vf_store(job->squares + k, sum);
    }
}

void profile_slab(slab_profiles *profiles, const matmul_block *first, bool with_a, int32_t threads)
{
    profile_job jobs[2] = {plan_job(&profiles->b, first->b, first, threads)};
    if (with_a)
        jobs[1] = plan_job(&profiles->a, first->band, first, threads);
    parallel_for(jobs[0].tasks + jobs[1].tasks, threads, run_task, jobs);
    add_parts(&jobs[0]);
    add_parts(&jobs[1]);
}
