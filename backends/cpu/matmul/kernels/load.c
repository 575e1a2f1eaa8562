#include "cpu/matmul/kernels/load.h"

#include "formats/half.h"

#include <string.h>

/* A block's rows lie too far apart for the hardware to see the next one coming. */
enum { PREFETCH_ROWS = 16 };

typedef struct destination {
    float *data;
    int64_t row_stride, panel_stride;
} destination;

static ALWAYS_INLINE float *place(destination dst, uint64_t row, uint64_t col)
{
    return dst.data + row * dst.row_stride + col / TILE_COLS * dst.panel_stride + col % TILE_COLS;
}

static ALWAYS_INLINE vf widen_vector(const char *src, amp_dtype dtype)
{
    switch (dtype) {
    case AMP_BFLOAT16: return vf_load_bf16((const uint16_t *)src);
    case AMP_FLOAT16: return vf_load_f16((const uint16_t *)src);
    default: return vf_load((const float *)src);
    }
}

static ALWAYS_INLINE void widen_element(float *dst, const char *src, amp_dtype dtype)
{
    switch (dtype) {
    case AMP_BFLOAT16: *dst = bf16_to_float(*(const uint16_t *)src); break;
    case AMP_FLOAT16: *dst = f16_to_float(*(const uint16_t *)src); break;
    default: memcpy(dst, src, sizeof *dst);
    }
}

/* Any strides, from the given row and column on. */
static ALWAYS_INLINE void load_elements(destination dst, amp_matrix src, int64_t first_row,
                                        int64_t first_col)
{
    for (int64_t row = first_row; row < src.rows && first_col < src.cols; row++)
        for (int64_t col = first_col; col < src.cols; col++)
            widen_element(place(dst, row, col), matrix_at(&src, row, col), src.dtype);
}

static ALWAYS_INLINE void load_along_rows(destination dst, amp_matrix src)
{
    int64_t bytes = element_bytes(src.dtype);
    int64_t whole_cols = src.cols - src.cols % TILE_COLS;
    for (int64_t row = 0; row < src.rows; row++) {
        const char *from = matrix_at(&src, row, 0);
        const char *ahead = matrix_at(&src, min_int(row + PREFETCH_ROWS / 2, src.rows - 1), 0);
        float *to = place(dst, row, 0);
        for (int64_t col = 0; col < whole_cols; col += TILE_COLS, to += dst.panel_stride) {
            UNROLLED
            for (int64_t j = 0; j < TILE_COLS; j += VF_LANES) {
                if (j * bytes % CACHE_LINE == 0)
                    __builtin_prefetch(ahead + (col + j) * bytes);
                vf_store(to + j, widen_vector(from + (col + j) * bytes, src.dtype));
            }
        }
    }
    load_elements(dst, src, 0, whole_cols);
}

static ALWAYS_INLINE void load_along_cols(destination dst, amp_matrix src)
{
    int64_t bytes = element_bytes(src.dtype), step = src.col_stride * bytes;
    int64_t whole_rows = src.rows - src.rows % VF_LANES;
    int64_t whole_cols = src.cols - src.cols % VF_LANES;
    for (int64_t col = 0; col < whole_cols; col += VF_LANES) {
        const char *from = matrix_at(&src, 0, col);
        const char *ahead = matrix_at(&src, 0, min_int(col + PREFETCH_ROWS, whole_cols - VF_LANES));
        for (int64_t row = 0; row < whole_rows; row += VF_LANES) {
            vf square[VF_LANES];
            UNROLLED
            for (int64_t j = 0; j < VF_LANES; j++) {
                __builtin_prefetch(ahead + j * step + row * bytes, 0, 2);
                square[j] = widen_vector(from + j * step + row * bytes, src.dtype);
            }
            vf_transpose(square);
            float *to = place(dst, row, col);
            UNROLLED
            for (int64_t i = 0; i < VF_LANES; i++)
                vf_store(to + i * dst.row_stride, square[i]);
        }
    }
    load_elements(dst, src, 0, whole_cols);
    src.cols = whole_cols;
    load_elements(dst, src, whole_rows, 0);
}

/* `dtype` is a constant, so that each type gets loops of its own. */
static ALWAYS_INLINE void load_as(amp_dtype dtype, destination dst, amp_matrix src)
{
    src.dtype = dtype;
    if (src.col_stride == 1)
        load_along_rows(dst, src);
    else if (src.row_stride == 1)
        load_along_cols(dst, src);
    else
        load_elements(dst, src, 0, 0);
}

static void load(destination dst, const amp_matrix *src)
{
    if (src->rows == 0 || src->cols == 0)
        return;
    switch (src->dtype) {
    case AMP_BFLOAT16: load_as(AMP_BFLOAT16, dst, *src); break;
    case AMP_FLOAT16: load_as(AMP_FLOAT16, dst, *src); break;
    default: load_as(AMP_FLOAT32, dst, *src);
    }
}

void load_rows(float *dst, int64_t stride, const amp_matrix *src)
{
    load((destination){dst, stride, TILE_COLS}, src);
}

void load_lines(float *dst, const amp_matrix *src, int64_t multiple)
{
    int64_t padded = round_up(src->cols, DEPTH_STEP);
    for (int64_t row = 0; row < src->rows && padded > src->cols; row++)
        memset(dst + row * LINE_STRIDE + padded - DEPTH_STEP, 0, DEPTH_STEP * sizeof *dst);
    for (int64_t row = src->rows; row % multiple != 0; row++)
        memset(dst + row * LINE_STRIDE, 0, padded * sizeof *dst);
    load_rows(dst, LINE_STRIDE, src);
}

void load_panels(float *dst, const amp_matrix *src)
{
    int64_t panel_size = src->rows * TILE_COLS;
    if (src->cols % TILE_COLS != 0)
        memset(dst + src->cols / TILE_COLS * panel_size, 0, panel_size * sizeof *dst);
    load((destination){dst, TILE_COLS, panel_size}, src);
}
