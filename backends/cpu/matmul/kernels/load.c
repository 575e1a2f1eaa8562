#include "cpu/matmul/kernels/load.h"

#include "cpu/matmul/kernels/upcast.h"

#if defined(SIMD_HAS_INTEGERS)
#include "cpu/simd/integers.h"
#endif

/* Element (i, j) lies at data[i * row_stride + j / PANEL_LINES * panel_stride + j % PANEL_LINES].
 */
typedef struct destination {
    float *data;
    int64_t row_stride, panel_stride;
    bool is_padded; /* a row's last vector may be stored whole, and gets zeros */
} destination;

static ALWAYS_INLINE float *place(const destination *dst, uint64_t row, uint64_t col)
{
    return dst->data + row * dst->row_stride + col / PANEL_LINES * dst->panel_stride +
           col % PANEL_LINES;
}

static ALWAYS_INLINE void store_some(const destination *dst, float *to, vf values, int64_t count)
{
    if (count == VF_LANES || dst->is_padded)
        vf_store(to, values);
    else
        vf_store_bytes(to, values, count * (int64_t)sizeof *to);
}

static ALWAYS_INLINE void copy_by_rows(reader from, destination dst, const amp_matrix *src)
{
    int64_t bytes = float_bytes(from.stored), rows = src->rows, cols = src->cols;
    int64_t row_step = src->row_stride * bytes, col_step = src->col_stride * bytes;
    int64_t dense_cols = src->col_stride == 1 ? cols : 0;
    const char *first = src->data;
    for (int64_t row = 0; row < rows; row++) {
        const char *run = first + row * row_step;
        float *to = place(&dst, row, 0);
        int64_t col = 0;
        for (; col + PANEL_LINES <= dense_cols; col += PANEL_LINES, to += dst.panel_stride) {
            prefetch(run, PREFETCH_ROWS * row_step + col * bytes);
            UNROLLED
            for (int64_t j = 0; j < PANEL_LINES; j += VF_LANES)
                vf_store(to + j, upcast_vector(from, run + (col + j) * bytes));
        }
        for (; col < cols; col += VF_LANES) {
            int64_t count = min_int(VF_LANES, cols - col);
            prefetch(run,
                     4 * PREFETCH_ROWS * row_step + col * col_step); /* short rows go by fast */
            store_some(&dst, place(&dst, row, col),
                       col + VF_LANES <= dense_cols
                           ? upcast_vector(from, run + col * bytes)
                           : upcast_some(from, run + col * col_step, col_step, count),
                       count);
        }
    }
}

/* Transposes VF_LANES elements of each of VF_LANES runs. */
static ALWAYS_INLINE void transpose_square(reader from, float *to, int64_t to_stride,
                                           const char *runs, int64_t step)
{
    uintptr_t run = (uintptr_t)runs;
    vf square[VF_LANES];
    UNROLLED
    for (int64_t i = 0; i < VF_LANES; i++)
        square[i] = upcast_vector(from, next_run(&run, step));
    vf_transpose(square);
    UNROLLED
    for (int64_t i = 0; i < VF_LANES; i++)
        vf_store(to + i * to_stride, square[i]);
}

#if defined(SIMD_HAS_INTEGERS)
/* Twice as many bfloat16 elements into a panel, moved in pairs for half the shuffles. */
static ALWAYS_INLINE void transpose_pairs(float *to, const char *runs, int64_t step)
{
    uintptr_t run = (uintptr_t)runs;
    vf square[VF_LANES];
    UNROLLED
    for (int64_t i = 0; i < VF_LANES; i++)
        memcpy(&square[i], next_run(&run, step), sizeof(vf));
    vf_transpose(square);
    UNROLLED
    for (int64_t i = 0; i < VF_LANES; i++) {
        vf_store(to + 2 * i * PANEL_LINES, vf_first_bf16(square[i]));
        vf_store(to + (2 * i + 1) * PANEL_LINES, vf_second_bf16(square[i]));
    }
}
#endif

/* Up to VF_LANES elements of up to VF_LANES runs. */
static ALWAYS_INLINE void transpose_edge(reader from, const destination *dst, float *to,
                                         const char *runs, int64_t step, int64_t length,
                                         int64_t count)
{
    vf square[VF_LANES];
    for (int64_t i = 0; i < VF_LANES; i++) {
        if (i >= count)
            square[i] = vf_splat(0);
        else if (length == VF_LANES)
            square[i] = upcast_vector(from, runs + i * step);
        else
            square[i] = upcast_some(from, runs + i * step, float_bytes(from.stored), length);
    }
    vf_transpose(square);
    for (int64_t i = 0; i < min_int(length, VF_LANES); i++)
        store_some(dst, to + i * dst->row_stride, square[i], count);
}

/* For a source whose columns are dense runs. */
static ALWAYS_INLINE void copy_by_cols(reader from, destination dst, const amp_matrix *src)
{
    int64_t bytes = float_bytes(from.stored), step = src->col_stride * bytes, rows = src->rows;
    for (int64_t col = 0; col < src->cols; col += VF_LANES) {
        const char *runs = (const char *)src->data + col * step;
        int64_t count = min_int(VF_LANES, src->cols - col), row = 0;
        int64_t whole_rows = count == VF_LANES ? rows : 0;
#if defined(SIMD_HAS_INTEGERS)
        bool by_pairs = from.stored == AMP_BFLOAT16 && dst.row_stride == PANEL_LINES;
        for (; by_pairs && row + 2 * VF_LANES <= whole_rows; row += 2 * VF_LANES)
            transpose_pairs(place(&dst, row, col), runs + row * bytes, step);
#endif
        for (; row + VF_LANES <= whole_rows; row += VF_LANES)
            transpose_square(from, place(&dst, row, col), dst.row_stride, runs + row * bytes, step);
        for (; row < rows; row += VF_LANES)
            transpose_edge(from, &dst, place(&dst, row, col), runs + row * bytes, step,
                           min_int(VF_LANES, rows - row), count);
    }
}

static void load_by_rows(const destination *dst, const amp_matrix *src, amp_dtype rounding)
{
    WITH_READER(src->dtype, rounding, copy_by_rows, *dst, src);
}

static void load_by_cols(const destination *dst, const amp_matrix *src, amp_dtype rounding)
{
    WITH_READER(src->dtype, rounding, copy_by_cols, *dst, src);
}

static void load(const destination *dst, const amp_matrix *src, amp_dtype rounding)
{
    if (src->rows == 0 || src->cols == 0)
        return;
    if (src->row_stride == 1 && src->col_stride != 1 && src->rows > 1)
        load_by_cols(dst, src, rounding);
    else
        load_by_rows(dst, src, rounding);
}

void load_rounded_rows(float *dst, int64_t stride, const amp_matrix *src, amp_dtype rounding)
{
    load(&(destination){dst, stride, PANEL_LINES, false}, src, rounding);
}

void load_panels(float *dst, int64_t stride, const amp_matrix *lines, amp_dtype rounding)
{
    int64_t k_size = lines->cols, padded = padded_k(k_size);
    for (int64_t first = 0; first < lines->rows; first += PANEL_LINES) {
        int64_t unset = lines->rows - first > PANEL_LINES - VF_LANES ? k_size : 0;
        if (unset < padded)
            memset(dst + first / PANEL_LINES * stride + unset * PANEL_LINES, 0,
                   (padded - unset) * PANEL_LINES * sizeof *dst);
    }
    amp_matrix by_k = matrix_transposed(*lines);
    load(&(destination){dst, PANEL_LINES, stride, true}, &by_k, rounding);
}

void load_each_panel(char *packed, int64_t packed_bytes, const amp_matrix *lines,
                     amp_dtype rounding, float *staging, panel_converter convert,
                     const void *context)
{
    /* One panel stays in the L1 cache, and more are worth it only to read longer runs. */
    int64_t at_once = lines->col_stride == 1 ? PANEL_LINES : STAGED_LINES;
    int64_t stride = staged_k(lines->cols) * PANEL_LINES;
    for (int64_t first = 0; first < lines->rows; first += at_once) {
        amp_matrix some = matrix_rows(*lines, first, at_once);
        load_panels(staging, stride, &some, rounding);
        for (int64_t i = 0; i * PANEL_LINES < some.rows; i++, packed += packed_bytes)
            convert(packed, staging + i * stride, context);
    }
}
