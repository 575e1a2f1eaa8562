#include "cpu/matmul/kernels/load.h"

#include "cpu/matmul/kernels/widen.h"

#include <string.h>

enum {
    /* A block's rows lie too far apart for the hardware to see the next one coming. */
    PREFETCH_ROWS = 16,
    /* A piece that is transposed: a cache line of floats one way, and a run worth reading. */
    PIECE_ROWS = 16,
    PIECE_COLS = 128
};

typedef struct destination {
    float *data;
    int64_t row_stride, panel_stride;
} destination;

static ALWAYS_INLINE float *place(destination dst, uint64_t row, uint64_t col)
{
    return dst.data + row * dst.row_stride + col / TILE_COLS * dst.panel_stride + col % TILE_COLS;
}

/* `dtype` is a constant, so that each type gets loops of its own. */
static ALWAYS_INLINE void widen_as(amp_dtype dtype, destination dst, const amp_matrix *src,
                                   int64_t rows_in_reach)
{
    int64_t bytes = float_bytes(dtype), rows = src->rows, cols = src->cols;
    int64_t row_step = src->row_stride * bytes, col_step = src->col_stride * bytes;
    int64_t vector_cols = src->col_stride == 1 ? cols - cols % VF_LANES : 0;
    const char *first = src->data;
    for (int64_t row = 0; row < rows; row++) {
        const char *from = first + row * row_step;
        const char *ahead =
            row + PREFETCH_ROWS < rows_in_reach ? from + PREFETCH_ROWS * row_step : from;
        float *to = place(dst, row, 0);
        int64_t col = 0;
        for (; col + TILE_COLS <= vector_cols; col += TILE_COLS, to += dst.panel_stride) {
            UNROLLED
            for (int64_t j = 0; j < TILE_COLS; j += VF_LANES) {
                if (j * bytes % CACHE_LINE == 0)
                    __builtin_prefetch(ahead + (col + j) * bytes, 0, 2);
                vf_store(to + j, widen_vector(from + (col + j) * bytes, dtype));
            }
        }
        for (; col < vector_cols; col += VF_LANES)
            vf_store(place(dst, row, col), widen_vector(from + col * bytes, dtype));
        for (; col < cols; col++)
            widen_element(place(dst, row, col), from + col * col_step, dtype);
    }
}

#define WIDEN_CASE(dtype)                                                                          \
    case dtype: widen_as(dtype, dst, src, rows_in_reach); break;

/* Reads row by row. The matrix goes on in memory up to `rows_in_reach`, for prefetching. */
static void widen(destination dst, const amp_matrix *src, int64_t rows_in_reach)
{
    switch (src->dtype) {
        WIDEN_CASE(AMP_BFLOAT16)
        WIDEN_CASE(AMP_FLOAT16)
        EACH_FLOAT8_DTYPE(WIDEN_CASE)
    default: widen_as(AMP_FLOAT32, dst, src, rows_in_reach);
    }
}

static ALWAYS_INLINE void transpose_square(float *to, int64_t to_stride, const float *from,
                                           int64_t from_stride)
{
    vf square[VF_LANES];
    UNROLLED
    for (int64_t i = 0; i < VF_LANES; i++)
        square[i] = vf_load(from + i * from_stride);
    vf_transpose(square);
    UNROLLED
    for (int64_t i = 0; i < VF_LANES; i++)
        vf_store(to + i * to_stride, square[i]);
}

/* dst [rows, cols] = the transpose of `src`, whose rows are `stride` apart. */
static ALWAYS_INLINE void transpose(destination dst, int64_t rows, int64_t cols, const float *src,
                                    int64_t stride)
{
    int64_t whole_rows = rows - rows % VF_LANES, whole_cols = cols - cols % VF_LANES;
    for (int64_t row = 0; row < whole_rows; row += VF_LANES)
        for (int64_t col = 0; col < whole_cols; col += VF_LANES)
            transpose_square(place(dst, row, col), dst.row_stride, src + col * stride + row,
                             stride);
    for (int64_t row = whole_cols < cols ? 0 : whole_rows; row < rows; row++)
        for (int64_t col = row < whole_rows ? whole_cols : 0; col < cols; col++)
            memcpy(place(dst, row, col), src + col * stride + row, sizeof *src);
}

/* Goes through a small buffer, so that each cache line of `src` is read once. Lines a power of
 * two apart, as a weight's are, would evict each other if they were read side by side. */
static void widen_by_cols(destination dst, const amp_matrix *src)
{
    _Alignas(CACHE_LINE) float buffer[PIECE_ROWS * PIECE_COLS];
    amp_matrix stored = matrix_transposed(*src);
    for (int64_t i = 0; i < stored.rows; i += PIECE_ROWS) {
        for (int64_t j = 0; j < stored.cols; j += PIECE_COLS) {
            amp_matrix piece = matrix_cols(matrix_rows(stored, i, PIECE_ROWS), j, PIECE_COLS);
            widen((destination){buffer, PIECE_COLS, TILE_COLS}, &piece, stored.rows - i);
            destination corner = {place(dst, j, i), dst.row_stride, dst.panel_stride};
            transpose(corner, piece.cols, piece.rows, buffer, PIECE_COLS);
        }
    }
}

static void load(destination dst, const amp_matrix *src)
{
    if (src->rows == 0 || src->cols == 0)
        return;
    if (src->row_stride == 1 && src->col_stride != 1 && src->rows >= VF_LANES)
        widen_by_cols(dst, src);
    else
        widen(dst, src, src->rows);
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

void load_panels_of_words(void *dst, const void *src, int64_t stride, int64_t lines, int64_t depth)
{
    for (int64_t line = 0; line < lines; line += TILE_COLS) {
        destination panel = {(float *)dst + line * depth, TILE_COLS, 0};
        if (lines - line < TILE_COLS)
            memset(panel.data, 0, depth * TILE_COLS * sizeof(float));
        transpose(panel, depth, min_int(TILE_COLS, lines - line),
                  (const float *)src + line * stride, stride);
    }
}
