/* x86 multiplies unsigned bytes by signed ones. VNNI sums four such products into an int32.
 *
 * Without it, pairs of products come as int16. Extending each to int32 would leave int8 no faster
 * than int16, so they are added for a whole run first. The offset of a's codes makes those sums
 * wrap, but the quantizer ensures that the true ones fit. */
#include "cpu/matmul/engines/int8/kernel.h"

#include "cpu/simd/integers.h"

/* A vf's bits, as 16-bit integers that wrap. */
typedef uint16_t vh __attribute__((vector_size(sizeof(vf))));

/* The height of a panel's last rows. */
enum { LAST_ROWS = PANEL_LINES - (PANEL_LINES - 1) / KERNEL_ROWS * KERNEL_ROWS };

static inline vf splat_bits(uint32_t bits)
{
    return (vf)((vu){0} + bits);
}

/* ---- What the sums start from ---- */

/* As pairs of int16: the sums of the codes in the low halves of a run's words, and in the high. */
static inline vf sum_run(const int8_panel *b, int64_t first, int64_t count, int64_t lane)
{
    vf sums = vf_splat(0);
    for (int64_t word = first; word < min_int(first + RUN_WORDS, count); word++)
        sums = vf_dot_add_byte_pairs(splat_bits(0x01010101), vf_load(b->words[word] + lane), sums);
    return sums;
}

static void start_block(int8_panel *b, int64_t count)
{
    for (int64_t lane = 0; lane < PANEL_LINES; lane += VF_LANES) {
        vf start = vf_splat(0), minus_128 = splat_bits(0xFF80FF80);
        for (int64_t first = 0; first < count; first += RUN_WORDS)
            start = vf_dot_add_int16(sum_run(b, first, count, lane), minus_128, start);
        vf_store(b->starts[0] + lane, start);
    }
}

static void start_runs(int8_panel *b, int64_t count)
{
    for (int64_t lane = 0; lane < PANEL_LINES; lane += VF_LANES)
        for (int64_t first = 0; first < count; first += RUN_WORDS)
            vf_store(b->starts[first / RUN_WORDS] + lane,
                     (vf)(-((vh)sum_run(b, first, count, lane) << 7)));
}

/* ---- Multiplying ---- */

/* As much of a tile as the registers hold. The first two are constants. */
typedef struct tile_part {
    int64_t height, vectors;
    const matmul_tile *tile;
    int64_t row, panel;
} tile_part;

static ALWAYS_INLINE const int8_panel *panel_of(tile_part part, int64_t vector)
{
    return tile_b(part.tile, part.panel + vector / PANEL_VECTORS);
}

static ALWAYS_INLINE int64_t lane_of(int64_t vector)
{
    return vector % PANEL_VECTORS * VF_LANES;
}

/* Sums `count` words, from the start of a run on. */
static ALWAYS_INLINE void sum_words(tile_part part, kernel_step step, int64_t run, int64_t count,
                                    vf sums[KERNEL_ROWS][KERNEL_VECTORS])
{
    const float *b[KERNEL_VECTORS], *a = tile_a(part.tile)->words[run * RUN_WORDS] + part.row;
    UNROLLED
    for (int64_t j = 0; j < part.vectors; j++) {
        b[j] = panel_of(part, j)->words[run * RUN_WORDS] + lane_of(j);
        UNROLLED
        for (int64_t i = 0; i < part.height; i++)
            sums[i][j] = vf_load(panel_of(part, j)->starts[run] + lane_of(j));
    }
    int64_t at = 0;
#pragma GCC unroll 1
    do {
        vf b_words[KERNEL_VECTORS];
        UNROLLED
        for (int64_t j = 0; j < part.vectors; j++)
            b_words[j] = vf_load(b[j] + at);
        UNROLLED
        for (int64_t i = 0; i < part.height; i++) {
            vf a_word = vf_splat(a[at + i]);
            UNROLLED
            for (int64_t j = 0; j < part.vectors; j++)
                sums[i][j] = step(a_word, b_words[j], sums[i][j]);
        }
    } while ((at += PANEL_LINES) != count * PANEL_LINES);
}

static ALWAYS_INLINE void sum_in_runs(tile_part part, int64_t count,
                                      vf totals[KERNEL_ROWS][KERNEL_VECTORS])
{
    /* They stay in memory, where GCC would move some in and out of registers for every run. */
    __asm__("" : "+r"(totals));
    UNROLLED
    for (int64_t i = 0; i < part.height; i++) {
        UNROLLED
        for (int64_t j = 0; j < part.vectors; j++)
            totals[i][j] = vf_splat(0);
    }
    for (int64_t run = 0; run * RUN_WORDS < count; run++) {
        vf sums[KERNEL_ROWS][KERNEL_VECTORS];
        sum_words(part, vf_dot_add_byte_pairs, run, min_int(RUN_WORDS, count - run * RUN_WORDS),
                  sums);
        UNROLLED
        for (int64_t i = 0; i < part.height; i++) {
            UNROLLED
            for (int64_t j = 0; j < part.vectors; j++)
                totals[i][j] = vf_dot_add_int16(sums[i][j], splat_bits(0x00010001), totals[i][j]);
        }
    }
}

static ALWAYS_INLINE void multiply_part(bool has_vnni, tile_part part, kernel_target target)
{
    vf sums[KERNEL_ROWS][KERNEL_VECTORS];
    if (has_vnni)
        sum_words(part, vf_dot_add_bytes, 0, block_words(part.tile->block), sums);
    else
        sum_in_runs(part, block_words(part.tile->block), sums);
    const int8_panel *a = tile_a(part.tile), *b[KERNEL_VECTORS];
    UNROLLED
    for (int64_t j = 0; j < part.vectors; j++)
        b[j] = panel_of(part, j);
    target.sums += part.row * TILE_COLS + part.panel * PANEL_LINES;
    target.before += part.row * target.before_stride + part.panel * PANEL_LINES;
    UNROLLED
    for (int64_t i = 0; i < part.height; i++) {
        line_terms of_row = terms_of_row(a, part.row + i);
        UNROLLED
        for (int64_t j = 0; j < part.vectors; j++)
            add_code_sums(&target, i, j * VF_LANES, vi_to_float((vi)sums[i][j]), of_row,
                          terms_of_cols(b[j], lane_of(j)));
    }
}

static ALWAYS_INLINE void multiply_panels(bool has_vnni, int64_t count, const matmul_tile *tile,
                                          int64_t panel, kernel_target target)
{
    tile_part part = {KERNEL_ROWS, count * PANEL_VECTORS, tile, 0, panel};
    for (; part.row < tile->rows; part.row += KERNEL_ROWS) {
        if (LAST_ROWS == (int)KERNEL_ROWS || tile->rows - part.row > LAST_ROWS)
            multiply_part(has_vnni, part, target);
        else
            multiply_part(has_vnni, (tile_part){LAST_ROWS, part.vectors, tile, part.row, panel},
                          target);
    }
}

static ALWAYS_INLINE void multiply_tile(bool has_vnni, const matmul_tile *tile)
{
    kernel_target target = kernel_target_of(tile, whole_tile(tile));
    for (int64_t panel = 0; panel < tile->panels; panel += KERNEL_PANELS) {
        if (KERNEL_PANELS == 1 || tile->panels == 1)
            multiply_panels(has_vnni, 1, tile, panel, target);
        else if (tile->panels == 2)
            multiply_panels(has_vnni, min_int(2, KERNEL_PANELS), tile, panel, target);
        else
            multiply_panels(has_vnni, KERNEL_PANELS, tile, panel, target);
    }
}

static void multiply_with_vnni(const matmul_tile *tile)
{
    multiply_tile(true, tile);
}

static void multiply_in_runs(const matmul_tile *tile)
{
    multiply_tile(false, tile);
}

const int8_kernel *int8_kernel_in_use(void)
{
    static const int8_kernel vnni = {
        .is_a_unsigned = true, .finish_b = start_block, .multiply = multiply_with_vnni};
    static const int8_kernel plain = {.is_a_unsigned = true,
                                      .sums_in_int16 = true,
                                      .finish_b = start_runs,
                                      .multiply = multiply_in_runs};
    return isa_has_vnni() ? &vnni : &plain;
}
