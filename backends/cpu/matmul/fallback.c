#include "cpu/matmul/fallback.h"

#include <sched.h>

enum { NOT_PACKED, BEING_PACKED, PACKED };

static const matmul_engine *fp32(void)
{
    return ISA_PICK(matmul_kernels)->fallback;
}

fallback_panels fallback_take(arena *scratch, int64_t lines, int64_t k_size)
{
    fallback_panels panels = {.panel_bytes = panel_bytes(fp32(), fp32()->b_header_bytes, k_size),
                              .count = ceil_div(lines, PANEL_LINES)};
    panels.states = ARENA_TAKE(scratch, _Atomic char, panels.count);
    panels.data = arena_take(scratch, panels.count, panels.panel_bytes);
    return panels;
}

void fallback_reset(fallback_panels *panels)
{
    for (int64_t i = 0; i < panels->count; i++)
        atomic_store_explicit(&panels->states[i], NOT_PACKED, memory_order_relaxed);
}

/* Panel `index`, and any more that `lines` fill. The first thread to ask packs them. */
static const char *pack_once(fallback_panels *panels, int64_t index, amp_matrix lines,
                             const matmul_block *block)
{
    _Atomic char *state = &panels->states[index];
    char *first = panels->data + index * panels->panel_bytes, expected = NOT_PACKED;
    if (atomic_load_explicit(state, memory_order_acquire) == PACKED)
        return first;
    if (atomic_compare_exchange_strong(state, &expected, BEING_PACKED)) {
        matmul_block own = *block;
        own.b_panel_bytes = panels->panel_bytes;
        fp32()->pack_b(first, lines, &own, NULL);
        atomic_store_explicit(state, PACKED, memory_order_release);
    }
    while (atomic_load_explicit(state, memory_order_acquire) != PACKED)
        sched_yield();
    return first;
}

const char *fallback_b(const matmul_tile *tile)
{
    const matmul_block *block = tile->block;
    return pack_once(block->fallback, tile->col / PANEL_LINES,
                     matrix_rows(block->b, tile->col, TILE_COLS), block);
}

int64_t fallback_multiply(const matmul_tile *tile, tile_fallback left, fallback_panels *a_panels,
                          int64_t index)
{
    matmul_block block = *tile->block;
    block.b_panel_bytes = block.fallback->panel_bytes;
    matmul_tile wide = *tile;
    wide.block = &block;
    wide.has_sums = true;
    wide.a = pack_once(a_panels, index, matrix_rows(block.a, tile->row, PANEL_LINES), &block);
    wide.b = fallback_b(tile);
    ISA_PICK(matmul_kernels)->multiply_fallback(&wide, left);

    int64_t elements = 0;
    for (int64_t i = 0; i < tile->panels; i++) {
        int64_t rows = __builtin_popcount(mask_of(left.rows, i));
        elements += rows * min_int(PANEL_LINES, block.b.rows - tile->col - i * PANEL_LINES) +
                    (tile->rows - rows) * __builtin_popcount(mask_of(left.cols, i));
    }
    return elements * block.b.cols;
}
