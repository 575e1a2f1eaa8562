#include "cpu/matmul/kernels/profile.h"

#include "base/parallel.h"
#include "cpu/matmul/kernels/upcast.h"

enum { RUNS_AT_ONCE = 4, MIN_PART_LINES = 32, TASK_PLACES = 32, PREFETCH_RUNS = 2 * RUNS_AT_ONCE };

typedef struct profile_job {
    float *squares;
    const amp_matrix *lines;
    amp_dtype rounding;
    float (*parts)[MAX_SLAB_DEPTH];
    int64_t part_lines;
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

static void some_lines_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const profile_job *job = context;
    amp_matrix some = matrix_rows(*job->lines, task * job->part_lines, job->part_lines);
    memset(job->parts[task], 0, round_up(some.cols, VF_LANES) * sizeof(float));
    WITH_READER(some.dtype, job->rounding, sum_down_cols, job->parts[task], some);
}

static void some_places_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const profile_job *job = context;
    amp_matrix some = matrix_rows(matrix_transposed(*job->lines), task * TASK_PLACES, TASK_PLACES);
    WITH_READER(some.dtype, job->rounding, sum_along_rows, job->squares + task * TASK_PLACES, some);
}

/* Either way, a task reads memory in the order in which it is stored. */
static void profile_lines(float *squares, const amp_matrix *lines, amp_dtype rounding,
                          float parts[PROFILE_PARTS][MAX_SLAB_DEPTH], int32_t threads)
{
    profile_job job = {
        squares, lines, rounding, parts,
        max_int(MIN_PART_LINES, round_up(ceil_div(lines->rows, PROFILE_PARTS), RUNS_AT_ONCE))};
    if (lines->row_stride == 1) {
        parallel_for(ceil_div(lines->cols, TASK_PLACES), threads, some_places_task, &job);
        return;
    }
    int64_t count = ceil_div(lines->rows, job.part_lines);
    parallel_for(count, threads, some_lines_task, &job);
    for (int64_t k = 0; k < lines->cols; k += VF_LANES) {
        vf sum = vf_splat(0);
        for (int64_t part = 0; part < count; part++)
            sum = vf_add(sum, vf_load(parts[part] + k));
        vf_store(squares + k, sum);
    }
}

void profile_slab(slab_profiles *profiles, const matmul_block *first, bool with_a, int32_t threads)
{
    const matmul_block *last = first->end - 1;
    amp_dtype rounding = first->problem->autocast_dtype;
    amp_matrix a = first->band, b = first->b;
    a.cols = b.cols = last->first_k - first->first_k + last->b.cols;
    profile_lines(profiles->b, &b, rounding, profiles->parts, threads);
    if (with_a)
        profile_lines(profiles->a, &a, rounding, profiles->parts, threads);
}
