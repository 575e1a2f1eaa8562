#include "cpu/attention/kernels/multiply.h"

#include "cpu/simd/attention_ops.h"

/* A tile's sums, one row of b and one element of a fill the registers. */
#if defined(SIMD_AVX2)
enum { MICRO_ROWS = 6, MICRO_VECTORS = 2 };
#else
enum { MICRO_ROWS = 6, MICRO_VECTORS = 4 };
#endif

/* One row is prefetched for this many of a tile's sums, which keeps up from 128 tokens on. */
enum { SUMS_PER_PREFETCH = 64 };

/* ---- Packing ---- */

packed pack_k_across(bool bf16_pairs, grid room, grid src, int64_t rows, int64_t cols)
{
#if defined(SIMD_HAS_BF16_PAIRS)
    if (bf16_pairs) {
        for (int64_t row = 0; row < rows; row++) {
            const float *from = grid_at(src, row, 0);
            float *to = grid_at(room, row, 0);
            for (int64_t col = 0; col < cols; col += 2 * VF_LANES) {
                vf second = col + VF_LANES < cols ? vf_load(from + col + VF_LANES) : vf_splat(0);
                vf_store(to + col / 2, vf_pair_neighbours(vf_load(from + col), second));
            }
            if (cols % 2 != 0)
                ((uint16_t *)to)[cols] = 0;
        }
        return (packed){room.data, room.stride, 1, true};
    }
#endif
    (void)bf16_pairs, (void)room, (void)rows, (void)cols;
    return (packed){src.data, src.stride, 1, false};
}

packed pack_k_down(bool bf16_pairs, grid room, grid src, int64_t rows, int64_t cols)
{
#if defined(SIMD_HAS_BF16_PAIRS)
    if (bf16_pairs) {
        for (int64_t row = 0; row < rows; row += 2) {
            for (int64_t col = 0; col < cols; col += VF_LANES) {
                vf second = row + 1 < rows ? vf_load(grid_at(src, row + 1, col)) : vf_splat(0);
                vf_store(grid_at(room, row / 2, col),
                         vf_pair_lanes(vf_load(grid_at(src, row, col)), second));
            }
        }
        return (packed){room.data, 1, room.stride, true};
    }
#endif
    (void)bf16_pairs, (void)room, (void)rows, (void)cols;
    return (packed){src.data, 1, src.stride, false};
}

/* ---- The microkernel ---- */

typedef struct inner_matmul {
    prefetcher *ahead;
    grid c;
    packed a, b;
    int64_t words; /* along K */
    bool accumulates;
    float scale;
    const float *decay;
} inner_matmul;

static ALWAYS_INLINE vf dot_add(bool bf16_pairs, vf a, vf b, vf sum)
{
#if defined(SIMD_HAS_BF16_PAIRS)
    if (bf16_pairs)
        return vf_dot_add_bf16(a, b, sum);
#endif
    (void)bf16_pairs;
    return vf_mul_add(a, b, sum);
}

static ALWAYS_INLINE void store_tile(const inner_matmul *self, int64_t row, int64_t col,
                                     vf sums[MICRO_ROWS][MICRO_VECTORS], int rows, int vectors)
{
    const inner_matmul how = *self; /* a copy, which no store can change */
    UNROLLED
    for (int i = 0; i < rows; i++) {
        float *c = grid_at(how.c, row + i, col);
        vf factor = vf_splat(how.decay ? how.decay[row + i] : how.scale);
        UNROLLED
        for (int j = 0; j < vectors; j++, c += VF_LANES)
            vf_store(c, how.accumulates ? vf_mul_add(vf_load(c), factor, sums[i][j])
                                        : vf_mul(sums[i][j], factor));
    }
}

/* The last three are constants, so that the sums stay in registers. */
static ALWAYS_INLINE void multiply_tile(const inner_matmul *self, int64_t row, int64_t col,
                                        int rows, int vectors, bool bf16_pairs)
{
    if (self->ahead->matrices_left > 0 || self->ahead->rest.rows > 0)
        prefetch_rows(self->ahead, ceil_div(rows * vectors * VF_LANES, SUMS_PER_PREFETCH));
    vf sums[MICRO_ROWS][MICRO_VECTORS], b_row[MICRO_VECTORS];
    UNROLLED
    for (int i = 0; i < rows; i++) {
        UNROLLED
        for (int j = 0; j < vectors; j++)
            sums[i][j] = vf_splat(0);
    }
    const float *a = self->a.data + row * self->a.i_stride, *b = self->b.data + col;
    for (int64_t k = self->words; k > 0; k--, a += self->a.k_stride, b += self->b.k_stride) {
        UNROLLED
        for (int j = 0; j < vectors; j++)
            b_row[j] = vf_load(b + j * VF_LANES);
        UNROLLED
        for (int i = 0; i < rows; i++) {
            vf element = vf_splat(a[i * self->a.i_stride]);
            UNROLLED
            for (int j = 0; j < vectors; j++)
                sums[i][j] = dot_add(bf16_pairs, element, b_row[j], sums[i][j]);
        }
    }
    store_tile(self, row, col, sums, rows, vectors);
}

/* All rows of some columns, whose part of b stays in the first-level cache meanwhile. */
static ALWAYS_INLINE void multiply_panel(const inner_matmul *self, int64_t m, int64_t col,
                                         int vectors, bool bf16_pairs)
{
    int64_t row = 0;
    /* Four rows still hide the latency of a multiply-add, so 8 are better as 4 + 4 than 6 + 2. */
    for (; m - row >= MICRO_ROWS && m - row != 8; row += MICRO_ROWS)
        multiply_tile(self, row, col, MICRO_ROWS, vectors, bf16_pairs);
    for (; m - row >= 4; row += 4)
        multiply_tile(self, row, col, 4, vectors, bf16_pairs);
    if (m - row == 3)
        multiply_tile(self, row, col, 3, vectors, bf16_pairs);
    else if (m - row == 2)
        multiply_tile(self, row, col, 2, vectors, bf16_pairs);
    else if (m - row == 1)
        multiply_tile(self, row, col, 1, vectors, bf16_pairs);
}

static ALWAYS_INLINE void multiply_as(const inner_matmul *self, extent size, bool bf16_pairs)
{
    for (int64_t col = 0; col < size.n; col += MICRO_VECTORS * VF_LANES) {
        int64_t vectors = ceil_div(size.n - col, VF_LANES);
        if (vectors >= MICRO_VECTORS)
            multiply_panel(self, size.m, col, MICRO_VECTORS, bf16_pairs);
        else if (vectors == 1)
            multiply_panel(self, size.m, col, 1, bf16_pairs);
        else if (vectors == 2)
            multiply_panel(self, size.m, col, 2, bf16_pairs);
        else
            multiply_panel(self, size.m, col, MICRO_VECTORS - 1, bf16_pairs);
    }
}

static void multiply(inner_matmul self, extent size)
{
#if defined(SIMD_HAS_BF16_PAIRS)
    if (self.a.bf16_pairs) {
        self.words = ceil_div(size.k, 2);
        multiply_as(&self, size, true);
        return;
    }
#endif
    self.words = size.k;
    multiply_as(&self, size, false);
}

void set_matmul(prefetcher *ahead, grid c, packed a, packed b, extent size, float scale)
{
    multiply((inner_matmul){ahead, c, a, b, .scale = scale}, size);
}

void add_matmul(prefetcher *ahead, grid c, packed a, packed b, extent size, const float *decay)
{
    multiply((inner_matmul){ahead, c, a, b, .accumulates = true, .scale = 1, .decay = decay}, size);
}
