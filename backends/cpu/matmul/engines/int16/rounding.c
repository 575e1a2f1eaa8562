/* Rounds scaled lines to codes, and in the same pass finds their bounds and probes. */
#include "cpu/matmul/engines/int16/quantizer.h"

#include <math.h>

/* In mean magnitudes. It gives the tightest bounds on real operands. */
#define CLIP_LEVEL 1.25F

/* What rounding finds out for the accuracy check. */
typedef enum findings { FIND_NOTHING, FIND_BOUNDS, FIND_BOUNDS_AND_PROBES } findings;

/* VF_LANES lines as they are rounded. `factor` turns values into codes, and is 0 in the lanes that
 * are not quantized. */
typedef struct rounding {
    lanes lines;
    const float *dither;
    float *pairs;
    vf factor, clip;
    vf clipped, clipped_squares; /* sums of the magnitudes, once they are clipped */
} rounding;

/* A magnitude with a K index in its low bits, so that a maximum finds both. */
static ALWAYS_INLINE vf with_index(vf magnitude, uint32_t kept_bits, int64_t k_index)
{
    return (vf)(((vu)magnitude & ~(uint32_t)(PROBE_SPAN - 1 - kept_bits)) | (uint32_t)k_index);
}

/* Rounds K_STEP elements from `first` on, and returns the largest with its index among them. */
static ALWAYS_INLINE vf round_step(findings wanted, rounding *self, int64_t first)
{
    vf largest = vf_splat(0), clipped[2] = {0}, squares[2] = {0};
    vi codes[2];
    UNROLLED
    for (int64_t i = 0; i < K_STEP; i++) {
        vf value = lanes_at(self->lines, first + i);
        /* Lines get different dither, so that their errors differ too; but a row that must not
         * depend on its position gets every row's. */
        const float *dither = self->dither + first + i;
        vf offset = wanted == FIND_BOUNDS_AND_PROBES ? vf_splat(*dither)
                                                     : vf_load(dither + self->lines.first);
        codes[i % 2] = vi_from_float(vf_mul_add(value, self->factor, offset));
        if (i % 2 == 1)
            vf_store(self->pairs + (first + i) / 2 * PANEL_LINES,
                     vf_pair_low_halves(codes[0], codes[1]));
        vf size = vf_min(vf_abs(value), self->clip);
        clipped[i % 2] = i < 2 ? size : vf_add(clipped[i % 2], size);
        squares[i % 2] = vf_mul_add(size, size, squares[i % 2]);
        if (wanted == FIND_BOUNDS_AND_PROBES)
            largest = vf_max(largest, with_index(vf_abs(value), 0, i));
    }
    if (wanted >= FIND_BOUNDS) {
        self->clipped = vf_add(self->clipped, vf_add(clipped[0], clipped[1]));
        self->clipped_squares = vf_add(self->clipped_squares, vf_add(squares[0], squares[1]));
    }
    return largest;
}

static ALWAYS_INLINE void store_probes(row_probes *probes, const rounding *self, int64_t span_start,
                                       vf largest)
{
    vu k_index = ((vu)largest & (PROBE_SPAN - 1)) + (uint32_t)span_start;
    /* Less 1, so that it is never rounded up. */
    vf over = vf_mul_add(vf_sub(largest, self->clip), self->factor, vf_splat(-1));
    vu excess = (vu)vi_from_float(vf_max(over, vf_splat(0))) << (k_index & 1) * 16;
    vu offsets = k_index / 2 * PAIR_ROW_BYTES;
    memcpy(probes->sizes + self->lines.first, &excess, sizeof excess);
    memcpy(probes->offsets + self->lines.first, &offsets, sizeof offsets);
}

static ALWAYS_INLINE void round_lines(findings wanted, rounding *self, int64_t k_size,
                                      row_extras *extras)
{
    for (int64_t span = 0; span < k_size; span += PROBE_SPAN) {
        vf largest = vf_splat(0);
        for (int64_t k = span; k < min_int(span + PROBE_SPAN, k_size); k += K_STEP)
            largest =
                vf_max(largest, with_index(round_step(wanted, self, k), K_STEP - 1, k - span));
        if (wanted == FIND_BOUNDS_AND_PROBES)
            store_probes(&extras->probes[span / PROBE_SPAN], self, span, largest);
    }
}

static ALWAYS_INLINE void store_bounds(int16_panel *panel, const rounding *self, vf squares,
                                       int64_t k_size)
{
    vf mean = vf_div(self->clipped, vf_splat(sqrtf((float)k_size)));
    /* The margin covers what these sums lost to fp32's rounding. */
    vf spread = vf_sqrt(vf_sub_mul(vf_mul(self->clipped_squares, vf_splat(1.001F)), mean, mean));
    vf_store(panel->norms + self->lines.first, vf_mul(vf_sqrt(squares), self->factor));
    vf_store(panel->means + self->lines.first, vf_mul(mean, self->factor));
    vf_store(panel->spreads + self->lines.first, vf_mul(spread, self->factor));
}

void store_codes(const quantizer *self, int16_panel *panel, row_extras *extras, lanes lines,
                 const line_sizes *sizes, vf factor)
{
    rounding state = {.lines = lines,
                      .dither = self->balance->dither[self->is_a],
                      .pairs = (float *)(panel + 1) + lines.first,
                      .factor = factor,
                      .clip =
                          vf_mul(sizes->magnitudes, vf_splat(CLIP_LEVEL / (float)self->k_size))};
    if (!self->needs_bounds) {
        round_lines(FIND_NOTHING, &state, self->k_size, NULL);
        return;
    }
    if (extras)
        round_lines(FIND_BOUNDS_AND_PROBES, &state, self->k_size, extras);
    else
        round_lines(FIND_BOUNDS, &state, self->k_size, NULL);
    store_bounds(panel, &state, sizes->squares, self->k_size);
}
